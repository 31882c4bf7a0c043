"""What kernels run on: struct layout, SIMD and math primitives, and the binary loader."""
