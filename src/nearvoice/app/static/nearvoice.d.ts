/** The settings of one channel, with the names and ranges of Python's. A change fades in. */
export type StreamSettings = {
  /** No band is attenuated by more than this: 0 (off) to 60. */
  max_reduction_db?: number;
  /** Higher removes more noise, and more speech with it: 0.1 to 5. */
  beta?: number;
  mu?: number;
  nu?: number;
  /** "near" attenuates distant talkers and echo. "distant" keeps every voice and removes echo. */
  focus?: "all" | "near" | "distant";
  content?: "speech" | "television" | "music";
  estimator?: "neural" | "tracker" | "vad";
  rule?: "levelled" | "published" | "jmap";
  /** Automatic gain control, which brings every talker to one level. */
  auto_level?: boolean;
  /** -60 to 20. Until it is given, a node that amplifies for headphones plays at -16. */
  volume_db?: number;
  tone_db?: number;
  muted?: boolean;
};

/** The two further settings need the destination "headphones". */
export type Settings = StreamSettings & {
  balance_db?: number;
  /** Thresholds in dB HL, by frequency in Hz. */
  audiogram?: { left?: Record<string, number>; right?: Record<string, number> } | null;
};

/** "headphones" adds a fade-in, a ceiling of -9 dBFS and the feedback guard. "call" adds none. */
export type Destination = "headphones" | "call";

export type Meters = {
  /** The probability that someone is speaking. */
  speech: number;
  /** Band levels in dBFS from bass to treble, before and after noise reduction. */
  heardDb: number[];
  keptDb: number[];
  /** The feedback guard detected feedback. The node stays silent from then on. */
  howled: boolean;
  /** False until the node has processed its first block. */
  hasPlayed: boolean;
  /** For how long the input has been all zeros. */
  silentS: number;
  /** How many times the audio thread has fallen behind. */
  dropoutCount: number;
};

/** Its input is mixed to one channel. Its output has two, for the left and the right ear. */
export interface Enhancer extends AudioWorkletNode {
  readonly delayMs: number;
  /** Changes the given settings. If one is invalid, it throws and changes none. */
  set(settings: Settings): void;
  meters(): Promise<Meters>;
  /** Disconnects the node and stops its processing for good. */
  close(): void;
}

/** One channel of samples in ±1. */
export type Samples = Float32Array | Float64Array | number[];

export interface Stream {
  readonly latencySamples: number;
  readonly speechProbability: number;
  /** Changes the given settings. If one is invalid, it throws and changes none. */
  set(settings: StreamSettings): void;
  /** Takes a block of any length, and returns as many samples, `latencySamples` late. */
  process(samples: Samples): Float32Array;
}

/** The settings of each ready-made situation. */
export const situations: Record<
  "everyday" | "restaurant" | "lecture" | "television" | "music",
  StreamSettings
>;

/** Creates a Web Audio node. `destination` is "headphones" by default, and cannot be changed. */
export function createEnhancer(
  context: BaseAudioContext,
  settings?: Settings & { destination?: Destination },
): Promise<Enhancer>;

/** Creates a block processor that needs no Web Audio. It has no safeguards for headphones. */
export function createStream(sampleRate: number, settings?: StreamSettings): Promise<Stream>;

/** Returns `samples` with less noise, at the same length and aligned with them. */
export function enhance(
  samples: Samples,
  sampleRate: number,
  settings?: StreamSettings,
): Promise<Float32Array>;
