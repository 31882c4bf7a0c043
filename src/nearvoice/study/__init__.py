"""Listening studies, from stimuli to report: the methods of paper 2, and paper 1's opinion test."""

from ..extras import require_extra

require_extra("study", "librosa", "pandas", "pesq", "sklearn")
