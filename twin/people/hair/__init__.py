"""Scalp hair, brows, lashes and beards: maps of where they grow, and their strands."""
