// The values in the report, as in fitting/report/page.py.
/** @import { Settings } from "../types.js" */
/** @import { ChartGrid, DigitResult, Ear, Profile, Thresholds } from "./types.js" */
import { config } from "../assets.js";
import { interpolateOverOctaves, interpolateThresholdDb, lookUpGainsDb } from "./gain-table.js";
import { classifyDigitResult, getEffectiveAudiogram, listSituations } from "./profile.js";
import { getLimitedEar, getStartVolume } from "./volume-policy.js";

/** @typedef {[hz: number, db: number][]} Curve */

const rules = config.report;

/** @param {number} value Rounds halves upwards, whatever the floating-point error. */
const round = (value) => Math.floor(value + 0.5 + 1e-6);
/** @param {number} value */
const formatNumber = (value) => `${Number(value.toPrecision(6))}`;
/** @param {number} value */
const formatSigned = (value) => `${value > 0 ? "+" : ""}${formatNumber(value).replace("-", "−")}`;
/** @type {(thresholds: Thresholds) => Curve} */
const toCurve = (thresholds) => Object.entries(thresholds).map(([hz, db]) => [Number(hz), db]);
/** @param {Thresholds} thresholds */
const formatThresholds = (thresholds) =>
  toCurve(thresholds)
    .map(([hz, db]) => `${formatNumber(db)} at ${hz}`)
    .join(", ");

/** @type {(curve: Curve, grid: ChartGrid) => { x: number, y: number }[]} */
const projectCurve = (curve, { range_hz, range_db, x_scale, y_scale }) =>
  curve
    .filter(([hz]) => hz >= range_hz[0] && hz <= range_hz[1])
    .map(([hz, db]) => ({
      x: round(x_scale[0] + x_scale[1] * Math.log2(hz)),
      y: round(y_scale[0] + y_scale[1] * Math.min(Math.max(db, range_db[0]), range_db[1])),
    }));

/**
 * Subtracts at each frequency of `subtrahend` that is within the range of `minuend`.
 * @type {(minuend: Thresholds, subtrahend: Thresholds) => Curve}
 */
function subtractCurves(minuend, subtrahend) {
  const frequenciesHz = Object.keys(minuend).map(Number);
  return toCurve(subtrahend)
    .filter(([hz]) => hz >= Math.min(...frequenciesHz) && hz <= Math.max(...frequenciesHz))
    .map(([hz, db]) => [hz, round(interpolateThresholdDb(minuend, hz) - db)]);
}

/** @param {Curve} differencesDb A later entry replaces an earlier one of the same frequency. */
function checkReferral(differencesDb) {
  const large = toCurve(Object.fromEntries(differencesDb)).filter(
    ([, db]) => db >= rules.repeated_difference_db,
  );
  const maxDb = Math.max(0, ...large.map(([, db]) => db));
  if (large.length < 2 && maxDb < rules.single_difference_db) return null;
  return { max_db: maxDb, frequencies: large.map(([hz]) => hz).join(", ") };
}

/** @type {(profile: Profile, ear: Ear, deliveredDb: number[]) => Record<string, unknown>} */
function describeEar(profile, ear, deliveredDb) {
  const { channel_hz, voices } = config.volume_policy;
  const air = profile.audiogram?.[ear] ?? {};
  const bone = profile.audiogram?.bone?.[ear] ?? {};
  const hasAir = Object.keys(air).length > 0;
  const channelGainsDb = lookUpGainsDb(voices[0], getEffectiveAudiogram(profile)?.[ear] ?? {});
  /** @type {Curve} */
  const prescribed = rules.gain_hz.map((hz) => [
    hz,
    round(interpolateOverOctaves(hz, channel_hz, channelGainsDb)),
  ]);
  /** @type {Curve} */
  const delivered = rules.gain_hz.map((hz, i) => [hz, round(deliveredDb[i])]);
  const totalShortfallDb = prescribed.reduce((sum, [, db], i) => sum + db - delivered[i][1], 0);
  const shortfallDb = round(totalShortfallDb / delivered.length);
  const limited = getLimitedEar(profile);
  const capped = prescribed.filter(([, db]) => hasAir && db >= rules.max_gain_db);
  return {
    air_text: formatThresholds(air),
    bone_text: formatThresholds(bone),
    air_points: projectCurve(toCurve(air), rules.audiogram_grid),
    bone_points: projectCurve(toCurve(bone), rules.audiogram_grid),
    prescribed_points: projectCurve(prescribed, rules.gain_grid),
    delivered_points: projectCurve(delivered, rules.gain_grid),
    prescribed_db: prescribed.map(([, db]) => formatSigned(db)),
    delivered_db: delivered.map(([, db]) => formatSigned(db)),
    air_bone_gap: checkReferral(subtractCurves(air, bone)),
    limited_db: limited?.ear === ear ? limited.shortfallDb : null,
    capped_frequencies: capped.map(([hz]) => hz).join(", "),
    shortfall_db: hasAir && shortfallDb >= rules.min_shortfall_db ? shortfallDb : null,
  };
}

/** @param {Settings} settings */
const describeSettings = ({ max_reduction_db, beta, focus, content }) => ({
  max_reduction_db: formatNumber(max_reduction_db),
  beta: formatNumber(beta),
  focus,
  content,
});

/** @type {(profile: Profile, name: string, settings: Settings) => Record<string, unknown>} */
function describeSituation(profile, name, settings) {
  const record = profile.fittings.findLast(({ situation }) => situation === name);
  const fitting = record && {
    ...describeSettings(record.result),
    date: record.date,
    answer_count: record.answers.length,
    is_changed: config.profile.fitted_fields.some(
      (field) => settings[field] !== record.result[field],
    ),
  };
  const isDefault =
    Object.hasOwn(config.situations, name) &&
    Object.entries(config.situations[name]).every(
      ([field, value]) => settings[/** @type {keyof Settings} */ (field)] === value,
    );
  return { ...describeSettings(settings), name, fitting: fitting ?? null, is_default: isDefault };
}

/** @param {DigitResult} result */
const describeDigitTest = (result) => ({
  ...describeSettings(result.settings),
  date: result.date,
  situation: result.situation ?? "",
  benefit:
    result.benefit &&
    Object.fromEntries(
      Object.entries(result.benefit).map(([field, db]) => [field, formatSigned(db)]),
    ),
  finding: rules.digit_findings[classifyDigitResult(result)],
});

/**
 * Returns the context for the template. `deliveredDb` has each ear's measured gains.
 * @type {(profile: Profile, deliveredDb: Record<Ear, number[]>, date: string) => Record<string, unknown>}
 */
export function computeReportValues(profile, deliveredDb, date) {
  const { left = {}, right = {} } = profile.audiogram ?? {};
  /** @type {Record<string, unknown>[]} */
  const ears = rules.ear_styles.map((style) => ({
    ...style,
    ...describeEar(profile, style.ear, deliveredDb[style.ear]),
  }));
  const differencesDb = [...subtractCurves(left, right), ...subtractCurves(right, left)];
  const asymmetry = checkReferral(differencesDb.map(([hz, db]) => [hz, Math.abs(db)]));
  const digitTests = profile.digit_tests.slice(-rules.max_digit_test_count);
  return {
    ...rules,
    name: profile.name,
    date,
    has_audiogram: profile.audiogram !== null,
    has_bone: ears.some((ear) => ear.bone_text),
    has_shortfall: ears.some((ear) => ear.shortfall_db),
    has_referral: asymmetry !== null || ears.some((ear) => ear.air_bone_gap),
    asymmetry,
    ears,
    preferred_sound: profile.preferred_sound === "plain" ? null : profile.preferred_sound,
    tone_db: formatSigned(profile.tone_db),
    balance_db: formatSigned(profile.balance_db),
    volume_db: formatSigned(getStartVolume(profile).volumeDb),
    auto_level: profile.auto_level,
    situations: [...listSituations(profile)].map((entry) => describeSituation(profile, ...entry)),
    has_digit_tests: digitTests.length > 0,
    digit_tests: digitTests.map(describeDigitTest),
    older_test_count: profile.digit_tests.length - digitTests.length,
  };
}
