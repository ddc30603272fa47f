"""Gaze zones and warnings, from tracked faces and the rig's zones alone (docs/events.md)."""
