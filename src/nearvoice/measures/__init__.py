"""Measures of speech quality and intelligibility."""

from .coherence import Csii, csii

__all__ = ["Csii", "csii"]
