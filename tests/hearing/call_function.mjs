// node call_function.mjs MODULE FUNCTION < argument-lists.json > results.json
import fs from "node:fs";
import { pathToFileURL } from "node:url";

/** JSON has no files or typed arrays, so tagged objects stand for them. */
const revive = (/** @type {string} */ _, /** @type {any} */ value) => {
  if (value?.$file) return new File([Buffer.from(value.base64, "base64")], value.$file);
  return value?.$float32 ? Float32Array.from(value.$float32) : value;
};
/** @type {(key: string, value: unknown) => unknown} */
const replace = (_, value) => (value instanceof Map ? [...value] : value);

const [path, name] = process.argv.slice(2);
const module = await import(pathToFileURL(path).href);
const results = [];
for (const argumentList of JSON.parse(fs.readFileSync(0, "utf8"), revive)) {
  try {
    results.push(await module[name](...argumentList));
  } catch (error) {
    if (error instanceof TypeError || error instanceof ReferenceError) throw error;
    results.push({ error: /** @type {Error} */ (error).message });
  }
}
process.stdout.write(JSON.stringify(results, replace));
