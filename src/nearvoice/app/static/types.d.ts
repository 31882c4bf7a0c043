// The types of config.json (app/assets.py) and of the documents in app/documents.py.
import type {
  Audiogram,
  DigitTrial,
  Ear,
  FittingCheckpoint,
  HearingConfig,
  PrescriptionAnswer,
  Profile,
} from "./hearing/types.js";
import type { Layout } from "./wasm/module.js";

export type Range = [number, number];

export type Settings = {
  beta: number;
  mu: number;
  nu: number;
  max_reduction_db: number;
  estimator: string;
  rule: string;
  focus: string;
  content: string;
};

export type Microphone = { id: string; label: string };
export type Device = {
  listener: string;
  situation: string;
  microphone: Microphone | null;
  guide_step: number | null;
};

export type Checkpoints = {
  FittingCheckpoint: FittingCheckpoint;
  PrescriptionCheckpoint: { seed: number; answers: PrescriptionAnswer[] };
  DigitTestCheckpoint: {
    seed: number;
    situation: string;
    settings: Settings;
    amplification: Pick<Profile, "audiogram" | "preferred_sound" | "tone_db" | "balance_db">;
    trials: DigitTrial[];
  };
  AudiogramCheckpoint: Record<Ear, Record<string, string>> & Pick<Audiogram, "bone">;
};
export type Documents = Checkpoints & { Profile: Profile; Device: Device };

/** Fields of the engine's `Controls` struct. */
export type Controls = { audiogram?: Audiogram | null } & Record<string, unknown>;

// biome-ignore lint/suspicious/noExplicitAny: each keyword of JSON Schema has its own type.
export type Schema = Record<string, any>;

export type Config = HearingConfig & {
  version: string;
  schemas: Record<string, Schema>;
  defaults: Settings;
  situations: Record<string, Settings>;
  ranges: Record<string, Range>;
  choices: Record<string, string[]>;
  presets: Record<string, Partial<Settings>>;
  strengths: [beta: number, reductionDb: number][];
  delay_ms: Record<number, number>;
  reference_level_dbfs: number;
  engine_structs: Record<string, Layout>;
  fitting_structs: Record<string, Layout>;
};

export type EngineAssets = {
  config: Config;
  wasm: ArrayBuffer | WebAssembly.Instance;
  weights: ArrayBuffer;
  tables: ArrayBuffer;
};
