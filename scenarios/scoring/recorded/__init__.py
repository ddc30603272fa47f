"""Scoring a pipeline on a recording (docs/recordings.md)."""
