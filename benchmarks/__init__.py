"""Experiments that do not fit in a scenario. Each runs as `python -m benchmarks.NAME`."""
