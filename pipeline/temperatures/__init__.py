"""The temperatures of a face, from radiometric frames (docs/temperatures.md)."""
