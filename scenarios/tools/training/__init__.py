"""Renders training sets with the twin, and fits the pipeline's models to them."""
