// Asks whether the chime comes from the headphones, before a microphone is played.
/** @import { Session } from "../audio/session.js" */
import { startChime } from "../audio/chime.js";
import { askQuestion } from "./dialogs.js";

const TITLE = "Are your headphones on?";
const FIRST_TEXT =
  "A quiet chime is playing. It must come from your headphones. A loudspeaker would howl.";
const ADVICE =
  "Check that your headphones are plugged in or connected. Then turn the phone's own volume up a little, with the buttons on its side.";

/**
 * @param {Session} session
 * @returns {Promise<boolean>} False on Cancel, or if the session ends.
 */
export async function confirmHeadphones(session) {
  const chime = await startChime(session, session.getControls());
  let text = FIRST_TEXT;
  while (!session.signal.aborted) {
    const answer = await askQuestion({
      title: TITLE,
      text,
      answers: { yes: ["I hear it in my headphones", "primary"], louder: ["I can't hear it"] },
      signal: session.signal,
    });
    if (answer !== "louder") {
      chime.stop();
      return answer === "yes";
    }
    text = `The chime is ${chime.canRaiseVolume() ? "louder now" : "as loud as it goes"}. ${ADVICE}`;
    chime.raiseVolume();
  }
  return false;
}
