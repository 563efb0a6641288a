"""Atlas beside its peers, against one mock provider. `python -m benchmarks` runs it."""
