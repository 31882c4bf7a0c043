"""Files that ship in the package. `data/CREDITS.md` lists their sources."""

from pathlib import Path

DATA_DIRECTORY = Path(__file__).parent / "data"
APP_DIRECTORY = Path(__file__).parent / "app/static"
WEBUI_DIRECTORY = Path(__file__).parent / "webui/static"  # shared with the study page
SAMPLE = DATA_DIRECTORY / "sample.flac"  # a conversation in a room, held out from training
NOISY_SENTENCES = DATA_DIRECTORY / "noisy_sentences.flac"  # for simulations
SENTENCES = DATA_DIRECTORY / "sentences.flac"  # NOISY_SENTENCES without the noise
DIGITS = DATA_DIRECTORY / "digits.flac"
BABBLE = DATA_DIRECTORY / "babble.flac"


def get_weights_path(name: str) -> Path:
    """Return the path of the weights of the "network" or the "detector"."""
    return DATA_DIRECTORY / f"{name}.npz"
