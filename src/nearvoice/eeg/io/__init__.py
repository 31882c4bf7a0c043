"""Readers of EEG recordings, their audio and their labels."""
