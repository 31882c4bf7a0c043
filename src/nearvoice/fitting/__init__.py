"""Fitting by paired comparisons, and a digits-in-noise test of the benefit."""

lazy from .digit_test import DigitTest
lazy from .procedure import Fitting, SoundSearch

__all__ = ["DigitTest", "Fitting", "SoundSearch"]
