// An audiogram as an audiologist draws it: crosses for the left ear, circles for the right.
/** @import { Audiogram } from "../hearing/types.js" */
import { config } from "../assets.js";
import { createElement, withErrorHandler } from "../dom.js";
import { subscribe } from "../store/state.js";

const {
  chart_hz,
  threshold_db: [MIN_DB, MAX_DB],
} = config.audiogram;
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const MARKER_PATHS = {
  left: "m-7-7l14 14m0-14l-14 14",
  right: "m-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0",
};

/** @param {number} hz */
const computeX = (hz) => 52 + 50 * Math.log2(hz / chart_hz[0]);
/** @param {number} levelDb */
const computeY = (levelDb) => 26 + (268 * (levelDb - MIN_DB)) / (MAX_DB - MIN_DB);
/** @type {(values: number[], getDistance: (value: number) => number) => number} */
const findNearest = (values, getDistance) =>
  values.reduce((a, b) => (getDistance(b) < getDistance(a) ? b : a));
/** @param {number} stepDb */
const listLevels = (stepDb) =>
  Array.from({ length: Math.floor((MAX_DB - MIN_DB) / stepDb) + 1 }, (_, i) => MIN_DB + i * stepDb);

/** @type {<Tag extends keyof SVGElementTagNameMap>(tag: Tag, attributes: object, text?: string) => SVGElementTagNameMap[Tag]} */
function createSvgElement(tag, attributes, text = "") {
  const node = document.createElementNS(SVG_NAMESPACE, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

const createGrid = () => [
  ...chart_hz.map((hz) =>
    createSvgElement("line", {
      x1: computeX(hz),
      x2: computeX(hz),
      y1: computeY(MIN_DB),
      y2: computeY(MAX_DB),
    }),
  ),
  ...chart_hz
    .filter((hz) => hz % 3)
    .map((hz) =>
      createSvgElement(
        "text",
        { x: computeX(hz), y: 16, "text-anchor": "middle" },
        hz < 1000 ? `${hz}` : `${hz / 1000}k`,
      ),
    ),
  ...listLevels(10).map((db) =>
    createSvgElement("line", { x1: 40, x2: 314, y1: computeY(db), y2: computeY(db) }),
  ),
  ...listLevels(20).map((db) =>
    createSvgElement("text", { x: 34, y: computeY(db) + 5, "text-anchor": "end" }, `${db}`),
  ),
];

/** @type {(audiogram: Audiogram, ear: "left" | "right") => SVGElement} */
function createCurve(audiogram, ear) {
  const points = Object.entries(audiogram[ear]).map(
    ([hz, db]) => `${computeX(Number(hz))} ${computeY(db)}`,
  );
  const line = points.map((point, i) => (i ? "L" : "M") + point);
  return createSvgElement("path", {
    class: ear,
    d: [...line, ...points.map((point) => `M${point}${MARKER_PATHS[ear]}`)].join(""),
  });
}

/** @type {(getAudiogram: () => Audiogram, onTap: (hz: number, levelDb: number) => void) => HTMLElement} */
export function createAudiogramChart(getAudiogram, onTap) {
  const chart = createSvgElement("svg", {
    viewBox: "0 0 320 300",
    role: "img",
    "aria-label": "Audiogram. The table holds the same values.",
  });
  const frame = createElement("div", { className: "chart" }, chart);
  subscribe(
    () => JSON.stringify(getAudiogram()),
    (json) => {
      const curves = [createCurve(getAudiogram(), "left"), createCurve(getAudiogram(), "right")];
      chart.replaceChildren(...createGrid(), ...curves);
      frame.dataset.meaning = json; // a second tap on a new mark would remove it
    },
  );
  frame.onclick = withErrorHandler(({ clientX, clientY }) => {
    const toChart = chart.getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toChart);
    onTap(
      findNearest(chart_hz, (hz) => Math.abs(computeX(hz) - x)),
      findNearest(listLevels(5), (db) => Math.abs(computeY(db) - y)),
    );
  });
  return frame;
}
