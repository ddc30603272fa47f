"""Calibration from views of a board (for circles, after Zhou et al., sections 3.A and 3.B)."""
