// Records from Apple Health's export.xml. It can be gigabytes, so it is searched in chunks.
import { checkCellCount, createCell, createRecord } from "./records.js";

const CHUNK_BYTES = 2 ** 22;

/** @param {File} file Returns the text of each <Audiogram> element. */
async function findAudiograms(file) {
  const decoder = new TextDecoder();
  /** @type {string[]} */
  const audiograms = [];
  let text = "";
  for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) {
    const start = text.lastIndexOf("<Audiogram");
    const chunk = await file.slice(offset, offset + CHUNK_BYTES).arrayBuffer();
    text = text.slice(start >= 0 ? start : -100).slice(0, CHUNK_BYTES);
    text += decoder.decode(chunk, { stream: true });
    if (offset === 0 && !text.includes("<HealthData"))
      throw new Error("it is not from Apple Health");
    const parts = text.split("</Audiogram>");
    text = parts.pop() ?? "";
    audiograms.push(...parts.map((part) => part.slice(part.lastIndexOf("<Audiogram"))));
  }
  if (text.includes("<Audiogram") || !text.trimEnd().endsWith("</HealthData>")) {
    throw new Error("it is cut short");
  }
  return audiograms;
}

/** @param {File} file Returns the newest audiogram's records, and a note on each older one. */
export async function readAppleHealthRecords(file) {
  const audiograms = (await findAudiograms(file)).map((xml) => {
    const date = /startDate="([^"]*)"/.exec(xml)?.[1] ?? "";
    return { xml, date, time: Date.parse(date.replace(/ (\S+) ([+-]\d\d)/, "T$1$2:")) };
  });
  if (audiograms.length > 1 && audiograms.some(({ time }) => Number.isNaN(time))) {
    throw new Error("an audiogram in it has no date");
  }
  const newest = audiograms.sort((a, b) => a.time - b.time).pop();
  if (!newest) throw new Error("it holds no audiogram");
  checkCellCount(newest.xml.split("=").length);
  const records = [...newest.xml.matchAll(/<SensitivityPoint\b[^<>]*/g)].map(([tag], index) => {
    const cells = [...tag.matchAll(/\b(\w+)\s*=\s*(["'])(.*?)\2/g)]
      .filter(([, name]) => !name.includes("ClampingRange"))
      .map(([, name, , value]) => createCell(name, value));
    return createRecord(`point ${index + 1}`, { cells });
  });
  const notes = audiograms.map(({ date }) => `Set aside an older test, of ${date.slice(0, 10)}.`);
  return { records, notes };
}
