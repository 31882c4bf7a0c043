"""Filtering, artefact removal and feature extraction."""
