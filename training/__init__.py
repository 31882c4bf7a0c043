"""Trains the network that ships in the package. See docs/model.md."""
