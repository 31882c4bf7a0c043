// Band levels from bass to treble. An outline is the input, and its solid part the output.
/** @import { Meters } from "../nearvoice.js" */
import { createElement } from "../dom.js";
import { meterSubscribers } from "../store/sound.js";
import { state, subscribe } from "../store/state.js";

const DISPLAY_RANGE_DB = 48;
const MIN_FULL_SCALE_DB = -45;
const FULL_SCALE_DECAY_DB = 0.1; // at each update
const MIN_BAR_HEIGHT_PX = 6;

/** @type {(canvas: HTMLCanvasElement, meters: Meters, fullScaleDb: number) => void} */
function drawBars(canvas, { heardDb, keptDb }, fullScaleDb) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const style = getComputedStyle(canvas);
  const pitch = canvas.width / heardDb.length;
  /** @type {(index: number, levelDb: number, colourProperty: string) => void} */
  const traceBar = (index, levelDb, colourProperty) => {
    // A level of exactly 0 means that the meter has no value yet.
    const fraction = levelDb ? Math.max(1 + (levelDb - fullScaleDb) / DISPLAY_RANGE_DB, 0) : 0;
    const height = MIN_BAR_HEIGHT_PX + (canvas.height - 2 * MIN_BAR_HEIGHT_PX) * fraction;
    context.beginPath();
    context.rect((index + 0.2) * pitch, canvas.height - 2 - height, 0.6 * pitch, height);
    context.strokeStyle = style.getPropertyValue(colourProperty);
    context.fillStyle = context.strokeStyle;
    context.stroke();
  };
  context.clearRect(0, 0, canvas.width, canvas.height);
  context.lineWidth = 3;
  for (const [index, levelDb] of heardDb.entries()) {
    traceBar(index, levelDb, "--removed");
    traceBar(index, keptDb[index], "--accent");
    context.fill();
  }
}

export function createLevelBars() {
  const ariaLabel = "The sound from bass to treble: what you hear, and what was removed";
  const canvas = createElement("canvas", { width: 400, height: 88, role: "img", ariaLabel });
  let fullScaleDb = MIN_FULL_SCALE_DB;
  meterSubscribers.push((meters) => {
    if (!canvas.isConnected) return;
    const levelsDb = meters.heardDb.filter(Boolean);
    fullScaleDb = Math.max(fullScaleDb - FULL_SCALE_DECAY_DB, MIN_FULL_SCALE_DB, ...levelsDb);
    drawBars(canvas, meters, fullScaleDb);
  });
  subscribe(
    () => Boolean(state.sound),
    () => canvas.getContext("2d")?.clearRect(0, 0, canvas.width, canvas.height),
  );
  return canvas;
}
