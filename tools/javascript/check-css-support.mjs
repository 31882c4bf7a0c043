// node check-css-support.mjs DIRECTORY: fails if a style sheet needs a newer browser than the
// manual names. Biome's Baseline rule knows years, and not these versions or parts of a value.
import fs from "node:fs";
import { createRequire } from "node:module";
import { parse, walk } from "css-tree";

const { css } = createRequire(import.meta.url)("@mdn/browser-compat-data");
const OLDEST_VERSIONS = {
  chrome: 111,
  chrome_android: 111,
  firefox: 119,
  safari: 16.4,
  safari_ios: 16.4,
};
// Without these, a browser uses its own cursor, print margins and page breaks.
const COSMETIC_FEATURES = [/^cursor/, /^@page$/, /^break-/];

/**
 * Returns the browsers that lack `feature`.
 * @param {any} feature An entry of browser-compat-data, or undefined.
 * @param {(prefix: string) => boolean} hasPrefixedForm
 */
function findLackingBrowsers(feature, hasPrefixedForm = () => false) {
  if (!feature?.__compat) return [];
  /** @type {(statement: any, version: number) => boolean} */
  const isSupported = ({ version_added, version_removed, flags, prefix }, version) =>
    Number(`${version_added}`.replace("≤", "")) <= version &&
    !(Number(version_removed) <= version) &&
    !flags &&
    (!prefix || hasPrefixedForm(prefix));
  return Object.entries(OLDEST_VERSIONS)
    .filter(([browser, version]) =>
      [feature.__compat.support[browser]].flat().every((entry) => !isSupported(entry, version)),
    )
    .map(([browser, version]) => `${browser} ${version}`);
}

/**
 * Returns the features that a syntax node uses, by name.
 * @param {import("css-tree").CssNode} node
 * @param {string | undefined} property The declaration that contains the node.
 * @returns {[name: string, feature: unknown][]}
 */
function listFeatures(node, property) {
  const values = css.properties[property ?? ""];
  switch (node.type) {
    case "Declaration":
      return [[node.property, css.properties[node.property]]];
    case "Identifier":
      return [[`${property}: ${node.name}`, values?.[node.name]]];
    case "Operator":
      return node.value.trim() === "/" ? [[`${property}: … / …`, values?.alt_text]] : [];
    case "Function":
      return [[`${node.name}()`, css.types[node.name] ?? css.types.color[node.name]]];
    case "PseudoClassSelector":
    case "PseudoElementSelector":
      return node.name.startsWith("-") ? [] : [[`:${node.name}`, css.selectors[node.name]]];
    case "NestingSelector":
      return [["&", css.selectors.nesting]];
    case "Atrule":
      return [[`@${node.name}`, css["at-rules"][node.name]]];
    default:
      return [];
  }
}

/** @param {string} path */
function checkStyleSheet(path) {
  /** @type {string[]} */
  const problems = [];
  walk(parse(fs.readFileSync(path, "utf8"), { positions: true }), function (node) {
    const siblings = this.block?.children.toArray() ?? [];
    const property = (node.type === "Declaration" ? node : this.declaration)?.property;
    /** @param {string} prefix */
    const hasPrefixedForm = (prefix) =>
      siblings.some(
        (other) => other.type === "Declaration" && other.property === prefix + property,
      );
    for (const [name, feature] of listFeatures(node, property)) {
      const browsers = findLackingBrowsers(feature, hasPrefixedForm);
      if (browsers.length === 0 || COSMETIC_FEATURES.some((pattern) => pattern.test(name)))
        continue;
      problems.push(`${path}:${node.loc?.start.line}: ${name} is not in ${browsers.join(", ")}`);
    }
  });
  return problems;
}

const problems = fs.globSync(`${process.argv[2]}/**/*.css`).flatMap(checkStyleSheet);
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
