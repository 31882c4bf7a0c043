"""The networks in PyTorch. `nearvoice.engine.nn` runs the same layers one hop at a time."""
