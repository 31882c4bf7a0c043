"""The constants of profiles, audiograms and fittings, for the app."""

from typing import Any

from ..engine.limits import AUDIOGRAM_POINTS
from ..fitting import digit_trials, noise_reduction_prior, preference_model, prescription_prior
from ..fitting.report.rules import RULES
from ..hearing import audiogram, names, profile_schema, volume_policy
from ..hearing.audiogram_files import labels, vocabulary
from ..hearing.profile import Profile
from ..hearing.standard_audiograms import STANDARD_AUDIOGRAM_NAMES, get_thresholds
from .struct_layout import describe_structs


def build_hearing_config() -> dict[str, Any]:
    """Return the hearing and fitting part of config.json."""
    return {
        "audiogram": {
            "chart_hz": audiogram.CHART_HZ,
            "frequency_hz": audiogram.FREQUENCY_RANGE_HZ,
            "threshold_db": audiogram.THRESHOLD_RANGE_DB,
            "max_points": AUDIOGRAM_POINTS,
        },
        "profile": {
            "name": profile_schema.DEFAULT_NAME,
            "situation": profile_schema.DEFAULT_SITUATION,
            "name_length": names.MAX_NAME_LENGTH,
            "limit_mb": Profile.LIMIT_MB,
            "fitted_fields": profile_schema.FITTED_FIELDS,
        },
        "volume_policy": volume_policy.build_policy_table(),
        "report": RULES,
        "fitting": {
            "candidates": noise_reduction_prior.CANDIDATES.astype(float).round(2).tolist(),
            "choices": preference_model.CHOICES,
            "advised": noise_reduction_prior.RECOMMENDED_ANSWER_COUNT,
        },
        "sounds": {
            "thresholds": {name: get_thresholds(name) for name in STANDARD_AUDIOGRAM_NAMES},
            "advised": prescription_prior.RECOMMENDED_ANSWER_COUNT,
        },
        "digit_trials": digit_trials.TRIAL_COUNT,
        "vocabulary": {
            "tags": vocabulary.TAGS,
            "phrases": vocabulary.PHRASES,
            "ambiguous": sorted(vocabulary.AMBIGUOUS_IN_FREE_TEXT),
            "blank": sorted(vocabulary.NOT_MEASURED),
            "yes": sorted(vocabulary.YES),
            "no": sorted(vocabulary.NO),
            "no_response_db": labels.NO_RESPONSE_DB,
            "no_response_step_db": labels.NO_RESPONSE_STEP_DB,
        },
        "fitting_structs": describe_structs(
            preference_model=preference_model.PreferenceModel,
            trials=digit_trials.Trials,
            stimuli=digit_trials.Stimuli,
        ),
    }
