/**
 * Sends a GET request or, with a `body`, a POST request in JSON. Throws an `Error` whose message
 * is meant for the listener.
 * @param {string} url
 * @param {object} [body]
 */
async function sendRequest(url, body) {
  const options = body && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(url, options).catch(() => null);
  if (!response) {
    throw new Error(
      "The study has stopped. Your earlier answers are safe. Ask for it to be started, then go on.",
    );
  }
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @type {(url: string, body?: object) => Promise<any>} */
export const requestJson = async (url, body) => (await sendRequest(url, body)).json();

/** @type {(context: AudioContext, url: string) => Promise<AudioBuffer>} */
export const requestAudio = async (context, url) =>
  context.decodeAudioData(await (await sendRequest(url)).arrayBuffer());
