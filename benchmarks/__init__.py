"""Benchmarks of nearvoice and its peers. See docs/benchmarks.md."""
