"""Drivers for the real rig. They were written from documentation and have met only stand-ins."""
