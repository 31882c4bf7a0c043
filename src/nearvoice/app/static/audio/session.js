// One AudioContext, from a source through the engine to the headphones.
// Any event that may have changed the output route is a fault, which ends the session.
/** @import { EngineNode } from "../engine-node.js" */
/** @import { Meters } from "../nearvoice.js" */
/** @import { Controls } from "../types.js" */
import { config } from "../assets.js";
import { createEngineNode } from "../engine-node.js";

const METER_INTERVAL_MS = 60;
// Both timeouts leave time to tell the listener within two seconds.
const STALL_TIMEOUT_MS = 1500;
const SILENCE_TIMEOUT_S = 1.2;
const STARTUP_TIMEOUT_MS = 10_000; // the audio thread compiles the engine first
const FALLBACK_SAMPLE_RATE = 48_000;
const ROUTE_CHANGED = "Your headphones or microphone changed. Check that your headphones are on.";

/**
 * @typedef {object} SessionCallbacks
 * @property {(message: string) => void} onFault
 * @property {(meters: Meters, isSilent: boolean) => void} onMeters
 * @property {(label: string) => void} onMicrophone
 */

export class Session {
  #abortController = new AbortController();
  /** Aborted when the session ends. */
  signal = this.#abortController.signal;
  /** The number of times that the engine's audio thread fell behind. */
  dropoutCount = 0;
  /** @type {EngineNode | undefined} */
  #node;
  #sentControlsJson = "";

  /**
   * @param {() => Controls} getControls
   * @param {SessionCallbacks} callbacks
   */
  constructor(getControls, callbacks) {
    if (!isSecureContext) throw new Error("This page needs an address that begins with https://.");
    this.getControls = getControls;
    this.callbacks = callbacks;
    this.context = createContext();
    this.#resume();
  }

  /** Opening a microphone may suspend the context. A failure to resume is detected as a stall. */
  #resume() {
    this.context.resume().catch(() => {});
  }

  end() {
    this.#abortController.abort();
    this.context.close();
    if (navigator.audioSession) navigator.audioSession.type = "auto";
  }

  /** @param {() => void} cleanUp Runs when the session ends, or now if it has ended. */
  onEnd(cleanUp) {
    if (this.signal.aborted) cleanUp();
    else this.signal.addEventListener("abort", cleanUp);
  }

  /** @type {(target: EventTarget | undefined, type: string, message: string) => void} */
  failOnEvent(target, type, message) {
    target?.addEventListener(type, () => this.callbacks.onFault(message), { signal: this.signal });
  }

  /** Sends the current controls to the engine, if they have changed. */
  updateControls() {
    if (!this.#node) return;
    const controls = this.getControls();
    const json = JSON.stringify(controls);
    if (json !== this.#sentControlsJson) this.#node.set(controls);
    this.#sentControlsJson = json;
  }

  /**
   * Returns a second engine for test signals, connected to the headphones. It applies the
   * prescription, volume and limiter alone, and leaves the main engine's state untouched.
   * @param {Controls} controls
   */
  openTestOutput(controls) {
    return this.#openEngine({ ...controls, test_signal: true });
  }

  /** @param {Controls} controls */
  async #openEngine(controls) {
    this.signal.throwIfAborted();
    const node = await createEngineNode(this.context, controls);
    this.signal.throwIfAborted();
    // Chromium dispatches this event with the type "error", so a listener would miss it.
    node.onprocessorerror = () => {
      if (!this.signal.aborted) this.callbacks.onFault("The sound failed, and was stopped.");
    };
    node.connect(this.context.destination);
    this.#resume();
    return node;
  }

  /** @param {AudioNode} input Plays through the engine until the session ends. */
  async play(input) {
    const { context, signal } = this;
    const node = await this.#openEngine(this.getControls());
    this.#node = node;
    this.updateControls(); // they may have changed during loading
    input.connect(node);

    this.failOnEvent(navigator.mediaDevices, "devicechange", ROUTE_CHANGED);
    this.failOnEvent(context, "sinkchange", ROUTE_CHANGED);
    const checkState = () => {
      if (context.state === "running") return;
      this.callbacks.onFault("Your device paused the sound. Keep this page open.");
    };
    context.addEventListener("statechange", checkState, { signal });
    this.#pollMeters(node);
  }

  /** @param {EngineNode} node */
  #pollMeters(node) {
    let lastClockS = this.context.currentTime;
    let deadlineMs = performance.now() + STARTUP_TIMEOUT_MS;
    let hasPlayed = false;
    const timer = setInterval(async () => {
      const { currentTime } = this.context;
      if (hasPlayed && currentTime !== lastClockS)
        deadlineMs = performance.now() + STALL_TIMEOUT_MS;
      lastClockS = currentTime;
      if (performance.now() > deadlineMs) return this.callbacks.onFault("The sound has frozen.");
      const meters = await node.meters();
      if (this.signal.aborted || !meters.hasPlayed) return;
      if (!hasPlayed) deadlineMs = performance.now() + STALL_TIMEOUT_MS;
      hasPlayed = true;
      this.#handleMeters(meters);
    }, METER_INTERVAL_MS);
    this.onEnd(() => clearInterval(timer));
  }

  /** @param {Meters} meters */
  #handleMeters(meters) {
    if (meters.howled) {
      this.callbacks.onFault(
        "The sound was howling, so it was stopped. Use headphones, and keep them away from the microphone.",
      );
      return;
    }
    this.dropoutCount = meters.dropoutCount;
    this.callbacks.onMeters(meters, meters.silentS > SILENCE_TIMEOUT_S);
  }
}

function createContext() {
  const context = new AudioContext({ latencyHint: "interactive" });
  if (context.sampleRate in config.delay_ms) return context;
  context.close();
  return new AudioContext({ latencyHint: "interactive", sampleRate: FALLBACK_SAMPLE_RATE });
}
