"""Making a recording from footage that other programs saved (docs/recordings.md)."""
