"""A user's own system, given as a command or as a directory of its outputs."""

import shlex
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

from nearvoice import InputError
from nearvoice.measures.alignment import align_signals

from .pair_directory import index_recordings, read_mono

COMMAND_TIMEOUT_S = 600
MAX_ERROR_LENGTH = 500


def run_command(command, item):
    """Run `command` on `item.noisy`, and return its aligned output.

    Parameters
    ----------
    command : list of str
        The argument vector. `{input}` becomes the path of a 16-bit WAV file, and `{output}` the
        path of the WAV file that the command must write.
    item : Item

    Raises
    ------
    InputError
        If the command fails, times out or writes no output.
    """
    with tempfile.TemporaryDirectory() as directory:
        input_path = Path(directory, "input.wav")
        output_path = Path(directory, "output.wav")
        soundfile.write(input_path, item.noisy.clip(-1, 1), item.sample_rate, "PCM_16")
        arguments = [
            argument.replace("{input}", str(input_path)).replace("{output}", str(output_path))
            for argument in command
        ]
        context = f"`{shlex.join(command)}` on {item.name}"
        try:
            result = subprocess.run(
                arguments, stdin=subprocess.DEVNULL, capture_output=True, timeout=COMMAND_TIMEOUT_S
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"{context} timed out after {COMMAND_TIMEOUT_S} s") from None
        if result.returncode != 0:
            message = result.stderr.decode(errors="replace").strip()[-MAX_ERROR_LENGTH:]
            raise InputError(f"{context} exited with status {result.returncode}: {message}")
        if not output_path.exists():
            raise InputError(f"{context} did not write {{output}}")
        return _read_aligned(output_path, item, context)


def read_output(directory, item):
    """Return the aligned recording in `directory` that has `item`'s name, or raise `InputError`."""
    path = index_recordings(directory).get(item.name)
    if path is None:
        raise InputError(f"{directory} has no output named {item.name}")
    return _read_aligned(path, item, path)


def _read_aligned(path, item, context):
    """Give a recording the sample rate, start and length of `item.noisy`."""
    output = soxr.resample(*read_mono(path), item.sample_rate)
    try:
        delay_s = align_signals(item.noisy, output, item.sample_rate).delay_s
    except InputError as error:
        raise InputError(f"{context}: {error}") from None
    delay_length = round(delay_s * item.sample_rate)
    shifted = np.pad(output[max(delay_length, 0) :], (max(-delay_length, 0), len(item.noisy)))
    return shifted[: len(item.noisy)]
