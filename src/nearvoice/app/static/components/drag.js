// Recognises a horizontal drag of a slider's knob, and tells it from a scroll.

const KNOB_WIDTH_PX = 40; // as in app.css
const HIT_RADIUS_PX = 32;
const START_THRESHOLD_PX = 10;
const MAX_VERTICAL_DRIFT_PX = 28;

/**
 * @param {HTMLElement} track
 * @param {object} handlers
 * @param {() => number} handlers.getFraction The knob's position, from 0 to 1.
 * @param {(fraction: number) => void} handlers.onMove
 * @param {() => void} handlers.onCommit The pointer was released after a drag.
 * @param {() => void} handlers.onCancel The drag turned vertical, or the browser took the pointer.
 */
export function observeDrags(track, { getFraction, onMove, onCommit, onCancel }) {
  /** @type {{ pointerId: number, x: number, y: number, fraction: number, hasStarted: boolean } | null} */
  let drag = null;
  const getTravelPx = () => track.clientWidth - KNOB_WIDTH_PX;

  /** @type {(event: PointerEvent, onEnd: () => void) => void} */
  function endDrag({ pointerId }, onEnd) {
    if (drag?.pointerId !== pointerId) return;
    const { hasStarted } = drag;
    drag = null;
    if (hasStarted) onEnd();
  }

  track.onpointerdown = ({ pointerId, clientX, clientY }) => {
    const fraction = getFraction();
    const knobX = track.getBoundingClientRect().left + KNOB_WIDTH_PX / 2 + fraction * getTravelPx();
    if (drag || Math.abs(clientX - knobX) > HIT_RADIUS_PX) return;
    drag = { pointerId, x: clientX, y: clientY, fraction, hasStarted: false };
    track.setPointerCapture(pointerId);
  };
  track.onpointermove = (event) => {
    if (drag?.pointerId !== event.pointerId) return;
    const deltaX = event.clientX - drag.x;
    const driftPx = Math.abs(event.clientY - drag.y);
    if (driftPx > (drag.hasStarted ? MAX_VERTICAL_DRIFT_PX : START_THRESHOLD_PX)) {
      endDrag(event, onCancel);
    } else if (drag.hasStarted) {
      onMove(drag.fraction + deltaX / getTravelPx());
    } else if (Math.abs(deltaX) > Math.max(START_THRESHOLD_PX, 2 * driftPx)) {
      drag = { ...drag, x: event.clientX, hasStarted: true };
    }
  };
  track.onpointerup = (event) => endDrag(event, onCommit);
  track.onlostpointercapture = (event) => endDrag(event, onCancel);
}
