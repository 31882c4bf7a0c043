"""Options that several commands share, and the option groups that configure the engine."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..engine.limits import BALANCE_RANGE_DB, TONE_RANGE_DB
from ..errors import InputError
from ..hearing.standard_audiograms import STANDARD_AUDIOGRAM_NAMES
from ..settings import CHOICES, PRESETS, RANGES, SITUATIONS, STRENGTHS, Settings
from .command import reject_options
from .terminal import print_status
lazy from ..hearing.audiogram import Audiogram
lazy from ..hearing.profile import Profile
lazy from ..hearing.profile_schema import AMPLIFICATION_FIELDS, DEFAULT_NAME
lazy from ..processing.options import Options

HEARING_PANEL = "Amplification"
RESEARCH_PANEL = "For researchers"
_DEFAULT_SETTINGS = Settings()


def _define_numeric_option(name: str, description: str, panel: str | None = None) -> Any:
    minimum, maximum = RANGES[name]
    default = getattr(_DEFAULT_SETTINGS, name)
    help_text = f"{description} {minimum:g} to {maximum:g}; default {default:g}."
    return Option(help=help_text, rich_help_panel=panel)


def _define_choice_option(name: str, description: str) -> Any:
    default = getattr(_DEFAULT_SETTINGS, name)
    help_text = f"{description}: {', '.join(CHOICES[name])}; default {default}."
    return Option(help=help_text, rich_help_panel=RESEARCH_PANEL)


Strength = Annotated[
    int | None,
    Option(
        help=f"How much noise is removed: 0 (off) to {len(STRENGTHS) - 1}; "
        f"default {_DEFAULT_SETTINGS.strength}."
    ),
]
Focus = Annotated[
    str | None,
    Option(
        help="all keeps every voice (the default); near turns down distant talkers and echo; "
        "distant keeps every voice and removes the echo."
    ),
]
Content = Annotated[
    str | None,
    Option(
        help="speech (the default); television keeps music and effects at a steady, lower level; "
        "music turns automatic levelling off."
    ),
]
Beta = Annotated[
    float | None, _define_numeric_option("beta", "The trade-off β: higher removes more noise.")
]
MaxReduction = Annotated[
    float | None, _define_numeric_option("max_reduction_db", "The maximum attenuation of noise.")
]
Mu = Annotated[float | None, _define_numeric_option("mu", "μ of the speech model.", RESEARCH_PANEL)]
Nu = Annotated[float | None, _define_numeric_option("nu", "ν of the speech model.", RESEARCH_PANEL)]
Estimator = Annotated[str | None, _define_choice_option("estimator", "The SNR estimator")]
Rule = Annotated[str | None, _define_choice_option("rule", "The gain rule")]
Preset = Annotated[
    str | None,
    Option(help=f"The paper's μ and ν for {', '.join(PRESETS)}.", rich_help_panel=RESEARCH_PANEL),
]
ModelFile = Annotated[
    Path | None,
    Option(
        "--model",
        help="A weights file from `python -m training.train`, in place of the bundled weights.",
        rich_help_panel=RESEARCH_PANEL,
    ),
]
AutoLevel = Annotated[bool, Option(help="Bring quiet talkers up, and loud ones down.")]
ProfileName = Annotated[
    str | None, Option("--profile", help="Start from this profile: a name or a file.")
]
Situation = Annotated[
    str | None,
    Option(help=f"{', '.join(SITUATIONS)}, or one of the profile's own."),
]
AudiogramFile = Annotated[
    Path | None,
    Option(
        "--audiogram",
        help="Amplify for this audiogram: a table, JSON or Apple Health's export.",
        rich_help_panel=HEARING_PANEL,
    ),
]
Listener = Annotated[
    str | None,
    Option(help="Whose audiogram, if the file holds several.", rich_help_panel=HEARING_PANEL),
]
PreferredSound = Annotated[
    str | None,
    Option(
        help=f"With no audiogram, a standard sound: {', '.join(STANDARD_AUDIOGRAM_NAMES)}.",
        rich_help_panel=HEARING_PANEL,
    ),
]
Tone = Annotated[
    float | None,
    Option(
        "--tone-db",
        help="From {:g} (duller) to {:g} (brighter).".format(*TONE_RANGE_DB),
        rich_help_panel=HEARING_PANEL,
    ),
]
Balance = Annotated[
    float | None,
    Option(
        "--balance-db",
        help="From {:g} (left) to {:g} (right).".format(*BALANCE_RANGE_DB),
        rich_help_panel=HEARING_PANEL,
    ),
]
Headphones = Annotated[
    str | None, Option("--output", help="The headphones: a number or part of a name.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")]
OpenBrowser = Annotated[bool, Option("--open/--no-open", help="Open the page in a browser.")]


class TableFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


@dataclass(frozen=True)
class SettingsArguments:
    """The options that override fields of `Settings`. None leaves a field unchanged."""

    strength: Strength = None
    focus: Focus = None
    content: Content = None
    beta: Beta = None
    max_reduction_db: MaxReduction = None
    mu: Mu = None
    nu: Nu = None
    preset: Preset = None
    rule: Rule = None
    estimator: Estimator = None

    def apply_to(self, settings: Settings) -> Settings:
        """Return `settings` with these overrides. A single field overrides a strength or preset."""
        if self.beta is not None and self.max_reduction_db is not None:
            reject_options("--strength", reason="with both --beta and --max-reduction-db")
        if self.mu is not None and self.nu is not None:
            reject_options("--preset", reason="with both --mu and --nu")
        if self.strength is not None:
            settings = settings.with_strength(self.strength)
        if self.preset is not None:
            settings = settings.with_preset(self.preset)
        overrides = _drop_none(
            focus=self.focus,
            content=self.content,
            beta=self.beta,
            max_reduction_db=self.max_reduction_db,
            mu=self.mu,
            nu=self.nu,
            rule=self.rule,
            estimator=self.estimator,
        )
        return settings.replace(**overrides)


@dataclass(frozen=True)
class AmplificationArguments:
    """The options that override a profile's amplification. None leaves a field unchanged."""

    audiogram: AudiogramFile = None
    listener: Listener = None
    preferred_sound: PreferredSound = None
    tone_db: Tone = None
    balance_db: Balance = None

    def resolve(self, profile: Profile) -> dict[str, Any]:
        """Return the `AMPLIFICATION_FIELDS` of `profile` with these overrides, validated.

        The keys are both attributes of `Profile` and keywords of `Options`.
        """
        fields = {name: getattr(profile, name) for name in AMPLIFICATION_FIELDS}
        fields |= _drop_none(
            preferred_sound=self.preferred_sound, tone_db=self.tone_db, balance_db=self.balance_db
        )
        if self.audiogram is None:
            reject_options("--listener", reason="without --audiogram")
        else:
            fields["audiogram"] = read_audiogram(self.audiogram, self.listener)
        Options(**fields)  # validates the fields
        if fields["audiogram"] and self.preferred_sound is not None:
            raise InputError(
                "--preferred-sound is for a listener with no audiogram, and there is one"
            )
        return fields


@dataclass(frozen=True, kw_only=True)
class EngineArguments:
    """The options of a command that runs the engine."""

    situation: Situation = None
    profile: ProfileName = None
    amplification: AmplificationArguments
    settings: SettingsArguments
    model: ModelFile = None

    def load_profile(self) -> Profile:
        """Return --profile; for --situation alone, the default profile; otherwise a new one."""
        if self.profile is None and self.situation is None:
            return Profile()
        return Profile.load(self.profile or DEFAULT_NAME)

    def build_options(self, profile: Profile, *, auto_level: bool) -> Options:
        """Return the engine's options: those of `profile`, with these overrides."""
        settings = self.settings.apply_to(profile.settings_for(self.situation))
        if settings.estimator != "neural":
            reject_options("--focus", "--model", reason=f"with the {settings.estimator} estimator")
        if settings.rule == "jmap":
            reject_options("--beta", "--mu", "--nu", "--preset", reason="with the jmap rule")
        if settings.content == "music" and auto_level:
            reject_options("--auto-level", reason="on music")
        amplification = self.amplification.resolve(profile)
        return Options(settings, auto_level=auto_level, model=self.model, **amplification)


def read_audiogram(path: Path, listener: str | None) -> Audiogram:
    """Load an audiogram and print its thresholds, so that a wrong file is noticed before use."""
    audiogram, notes = Audiogram.load_with_notes(path, listener)
    print_status("\n  ".join([f"Read {path}:", *audiogram.format_lines(), *notes]))
    return audiogram


def _drop_none(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
