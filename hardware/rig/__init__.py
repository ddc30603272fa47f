"""A rig as plain data: its cameras, lights, pattern of exposures and drivers (docs/rigs.md)."""
