"""Sphinx configuration. Build the site with: tools/run sphinx-build -W docs build/site"""

import tempfile
from pathlib import Path

import soundfile

import nearvoice as nv
from nearvoice import bundled

project = "nearvoice"
release = nv.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
default_role = "literal"
html_theme = "furo"
html_title = "nearvoice"
html_show_copyright = False

# The audio examples are generated at each build, so that they match the current engine.
_audio_directory = tempfile.TemporaryDirectory()
html_extra_path = [_audio_directory.name]
_noisy, _sample_rate = soundfile.read(bundled.SAMPLE)
soundfile.write(Path(_audio_directory.name, "before.wav"), _noisy, _sample_rate)
for _focus in ("all", "near"):
    _enhanced = nv.enhance(_noisy, _sample_rate, nv.Settings(focus=_focus))
    soundfile.write(Path(_audio_directory.name, f"{_focus}.wav"), _enhanced, _sample_rate)
