"""The wall, and the things that stand before it."""
