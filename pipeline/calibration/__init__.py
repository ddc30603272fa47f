"""Calibration from views of a board of circles (Zhou et al., sections 3.A and 3.B)."""
