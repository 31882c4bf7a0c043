// Names of listeners and situations, compared as hearing/names.py compares them.

/** @param {string} name Returns a key that ignores case, Unicode form and spacing. */
const normaliseName = (name) =>
  name
    .replace(/\p{Cf}/gu, "")
    .normalize("NFKC")
    .toUpperCase()
    .toLowerCase()
    .replace(/\s+/g, " ")
    .trim();

/**
 * Returns the member of `names` that equals `text`, or else the first with the same key.
 * @param {Iterable<string>} names
 * @param {string} text
 */
export function findName(names, text) {
  const candidates = [...names];
  if (candidates.includes(text)) return text;
  return candidates.find((name) => normaliseName(name) === normaliseName(text));
}
