"""The Python API of the engine: speech enhancement and speech detection."""
