"""Labelled recordings: loading from tables and BIDS directories, and simulation."""
