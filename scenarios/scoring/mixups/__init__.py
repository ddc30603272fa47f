"""Tells which mix-up of conventions would explain a pipeline's errors. Nothing is corrected."""
