// The types of the documents that Python defines, and of hearing_config.py's part of config.json.
import type { Settings } from "../types.js";

export type Choice = "a" | "b" | "same";
export type Ear = "left" | "right";
/** dB HL by frequency in Hz. */
export type Thresholds = Record<string, number>;
export type Audiogram = Record<Ear, Thresholds> & { bone?: Partial<Record<Ear, Thresholds>> };

export type Answer = { a: Settings; b: Settings; choice: Choice };
export type FittingRecord = {
  situation: string;
  date: string;
  answers: Answer[];
  result: Settings;
};
export type PrescriptionAnswer = { a: string; b: string; choice: Choice };

export type DigitTrial = { reduces_noise: boolean; snr_db: number; spoken: string; typed: string };
export type Benefit = { estimate_db: number; low_db: number; high_db: number };
export type DigitResult = {
  date: string;
  settings: Settings;
  trials: DigitTrial[];
  benefit: Benefit | null;
  situation: string | null;
};

/** The fields that determine the level of speech. */
export type Amplification = { audiogram?: Audiogram | null; auto_level?: boolean };
export type VolumeReference = { volume_db: number; speech_levels_db: number[] };
export type StartVolume = {
  volumeDb: number;
  reason: "initial" | "capped" | "lowered" | "switched" | null;
};

export type Profile = {
  name: string;
  situations: Record<string, Settings>;
  audiogram: Audiogram | null;
  preferred_sound: string | null;
  tone_db: number;
  balance_db: number;
  auto_level: boolean;
  volume_db: number | null;
  volume_reference: VolumeReference | null;
  fittings: FittingRecord[];
  digit_tests: DigitResult[];
};

export type StimulusReference = { kind: "sample" | "room" | "file"; name: string; sha256: string };
export type FittingCheckpoint = {
  situation: string | null;
  recording: StimulusReference | null;
  /** Set only by the command line. */
  focus: string | null;
  seed: number;
  start: Settings;
  answers: Answer[];
};

/** The next pair to compare, and the best candidate so far. */
export type Proposal<Candidate> = {
  a: Candidate;
  b: Candidate;
  best: Candidate;
  hasPreference: boolean;
  confidence: number;
};

export type VoiceGainTable = { power_fractions: number[]; gains_db: number[][] };

export type ChartGrid = Record<"range_hz" | "range_db" | "x_scale" | "y_scale", [number, number]>;

export type HearingConfig = {
  /** The entries of fitting/report/rules.py that JavaScript reads. The template reads the rest. */
  report: {
    repeated_difference_db: number;
    single_difference_db: number;
    min_shortfall_db: number;
    max_gain_db: number;
    max_digit_test_count: number;
    too_easy_fraction: number;
    digit_findings: Record<string, string>;
    gain_hz: number[];
    speech_dbfs: number;
    sample_rate: number;
    settling_s: number;
    frame_length: number;
    ear_styles: { ear: Ear }[];
    audiogram_grid: ChartGrid;
    gain_grid: ChartGrid;
  };
  audiogram: {
    chart_hz: number[];
    frequency_hz: [number, number];
    threshold_db: [number, number];
    max_points: number;
  };
  profile: {
    name: string;
    situation: string;
    name_length: number;
    limit_mb: number;
    fitted_fields: (keyof Settings)[];
  };
  volume_policy: {
    initial_db: number;
    max_start_db: number;
    min_db: number;
    tolerance_db: number;
    headroom_db: number;
    max_attenuation_db: number;
    min_reported_shortfall_db: number;
    talker_levels_db: number[];
    channel_hz: number[];
    losses_db: number[];
    voices: VoiceGainTable[];
  };
  fitting: {
    candidates: [beta: number, reductionDb: number][];
    choices: Choice[];
    advised: number;
  };
  sounds: { thresholds: Record<string, Thresholds>; advised: number };
  digit_trials: number;
  vocabulary: {
    tags: Record<string, string[]>;
    phrases: Record<string, string>;
    ambiguous: string[];
    blank: string[];
    yes: string[];
    no: string[];
    no_response_db: number;
    no_response_step_db: number;
  };
};
