/** @param {string} isoDate A local date as YYYY-MM-DD. Any other text is returned unchanged. */
export function formatDate(isoDate) {
  const date = new Date(`${isoDate}T12:00`); // with a time, it is parsed in the local zone
  if (Number.isNaN(date.getTime())) return isoDate;
  return date.toLocaleDateString(undefined, { dateStyle: "long" });
}
