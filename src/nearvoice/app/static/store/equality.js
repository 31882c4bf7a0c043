/** @type {(a: any, b: any) => boolean} Compares JSON values, ignoring the order of keys. */
export function isDeepEqual(a, b) {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => isDeepEqual(a[key], b[key]));
}
