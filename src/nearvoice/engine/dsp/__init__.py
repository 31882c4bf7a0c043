"""Signal-processing kernels, one stage per module."""
