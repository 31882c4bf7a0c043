"""Real-time kernels. `compiler/` builds them for each platform and for WebAssembly."""
