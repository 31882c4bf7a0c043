"""Classifiers, their training, and the stored detector."""
