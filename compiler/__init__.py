"""Compiles the kernels ahead of time with Numba, LLVM and Zig. It is not installed."""
