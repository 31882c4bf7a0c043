// The audiologist's report. Style it with report.css.
/** @import { Profile } from "./types.js" */
import { config, fetchBytes } from "../assets.js";
import { measureDeliveredGainsDb } from "./delivered-gain.js";
import { formatLocalDate } from "./profile.js";
import { computeReportValues } from "./report-values.js";
import { renderTemplate } from "./template.js";

/**
 * Returns the report, dated today. Measuring the delivered gain takes a second or two.
 * @param {Profile} profile
 * @returns {Promise<HTMLElement>}
 */
export async function createReport(profile) {
  const [template, recording] = await Promise.all(
    ["hearing/report.mustache", "sentences.flac"].map(fetchBytes),
  );
  const speech = await new OfflineAudioContext(1, 1, config.report.sample_rate).decodeAudioData(
    recording,
  );
  const deliveredDb = await measureDeliveredGainsDb(profile, speech.getChannelData(0));
  const values = computeReportValues(profile, deliveredDb, formatLocalDate());
  const html = renderTemplate(new TextDecoder().decode(template), values);
  const { body } = new DOMParser().parseFromString(html, "text/html");
  return document.adoptNode(/** @type {HTMLElement} */ (body.firstElementChild));
}
