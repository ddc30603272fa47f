"""Calibration of sensors, and from views of a board (for circles, after Zhou et al., 3.A and 3.B)."""
