// Records from JSON: nested objects, lists of objects, parallel lists and pairs.
/** @import { FileRecord } from "./records.js" */
import { quote } from "./labels.js";
import { checkCellCount, classifyTitle, createCell, createRecord } from "./records.js";

/** @typedef {[key: string, values: unknown[]]} Column */

/** @type {(value: unknown) => value is object} */
const isContainer = (value) => typeof value === "object" && value !== null;
/**
 * @param {unknown} value
 * @returns {value is unknown[]}
 */
const isFlatList = (value) => Array.isArray(value) && !value.some(isContainer);
/** @type {(key: string, value: unknown) => import("./records.js").Cell} */
const createScalarCell = (key, value) => createCell(key, `${value}`.trim());
/** @type {(keys: string[], last: string) => string} */
const formatLocation = (keys, last) => [...keys, last].map((key) => key.slice(0, 60)).join(" ");

/** @type {(node: object, identifier: string) => boolean} */
const hasIdentifier = (node, identifier) =>
  Object.entries(node).some(
    ([key, value]) => value === identifier && classifyTitle(key) === "subject",
  );

/** In each method, `parent` holds the enclosing objects' cells and keys. */
class Flattener {
  /** @type {FileRecord[]} */
  records = [];
  cellCount = 0;

  /** @type {(node: unknown, parent: FileRecord, axis?: Column) => void} */
  visit(node, parent, axis) {
    this.countCells(parent);
    if (Array.isArray(node)) this.visitList(node, parent, axis);
    else if (isContainer(node) && Object.keys(node).length > 0)
      this.visitObject(node, parent, axis);
  }

  /** @type {(items: unknown[], parent: FileRecord, axis?: Column) => void} */
  visitList(items, parent, axis) {
    for (const [index, item] of items.entries()) {
      let node = isContainer(item) ? item : { "": item };
      if (isFlatList(item) && item.length === 2) node = { frequency: item[0], threshold: item[1] };
      this.visit(
        node,
        { ...parent, location: formatLocation(parent.keys, `item ${index + 1}`) },
        axis,
      );
    }
  }

  /** @type {(node: object, parent: FileRecord, inheritedAxis?: Column) => void} */
  visitObject(node, parent, inheritedAxis) {
    const fields = Object.entries(node);
    /** @type {Column[]} */
    const lists = fields.filter(([, value]) => isFlatList(value) && value.length > 0);
    const children = fields.filter(
      ([, value]) => isContainer(value) && !(isFlatList(value) && value.length > 0),
    );
    const axes = lists.filter(([key]) => classifyTitle(key) === "frequency");
    if (axes.length > 1) throw new Error("it has two lists of frequencies");
    const axis = axes[0] ?? inheritedAxis;
    /** @param {Column} list */
    const isColumn = ([key, values]) =>
      axis !== undefined && (values.length === axis[1].length || classifyTitle(key) === "level");
    const otherLists = lists.filter((list) => list !== axis);
    const columns = otherLists.filter(isColumn);
    const cells = [
      ...fields.filter(([, value]) => !isContainer(value)),
      ...otherLists
        .filter((list) => !isColumn(list))
        .map(([key, values]) => [key, values.map(String).join(" ")]),
    ].map(([key, value]) => createScalarCell(key, value));
    const shared = [...parent.cells, ...cells.filter(({ role }) => role !== "level")];
    if (cells.some(({ role }) => role === "level") || children.length + columns.length === 0) {
      this.addRecord({ ...parent, cells: [...parent.cells, ...cells] });
    }
    if (columns.length > 0) this.addRows([axis, ...columns], { ...parent, cells: shared });
    for (const [key, child] of children) {
      const scope = hasIdentifier(child, key)
        ? { cells: [...shared, createCell("listener", key)], keys: parent.keys }
        : { cells: shared, keys: [...parent.keys, key] };
      this.visit(child, createRecord(formatLocation(parent.keys, key), scope), axis);
    }
  }

  /** @type {(columns: Column[], parent: FileRecord) => void} */
  addRows(columns, parent) {
    const [[axisKey, frequencies]] = columns;
    if (columns.some(([, values]) => values.length !== frequencies.length)) {
      throw new Error(`a list differs in length from ${quote(axisKey)}`);
    }
    for (const index of frequencies.keys()) {
      const cells = columns.map(([key, values]) => createScalarCell(key, values[index]));
      const location = formatLocation(parent.keys, `item ${index + 1}`);
      this.addRecord({ ...parent, location, cells: [...parent.cells, ...cells] });
    }
  }

  /** @param {FileRecord} record */
  addRecord(record) {
    this.countCells(record);
    this.records.push(record);
  }

  /** @param {FileRecord} record */
  countCells({ cells, keys }) {
    this.cellCount += 1 + cells.length + keys.length;
    checkCellCount(this.cellCount);
  }
}

/** @param {string} text */
export function readJsonRecords(text) {
  let tree;
  try {
    tree = JSON.parse(text);
  } catch {
    throw new Error("it is not valid JSON");
  }
  const countKeys = (/** @type {string} */ json) => json.match(/"\s*:/g)?.length ?? 0;
  if (tree?.format === "nearvoice profile") {
    tree = { name: tree.name ?? null, audiogram: tree.audiogram ?? null };
  } else {
    checkCellCount(text.split(/[,[{]/).length);
    if (countKeys(text) !== countKeys(JSON.stringify(tree))) {
      throw new Error("a key stands twice in one object");
    }
  }
  const flattener = new Flattener();
  flattener.visit(tree, createRecord("the top level"));
  return flattener.records;
}
