"""Where those of the iBUG 68 and the lids' contours lie that are not among Eyeshine's own landmarks."""

# On the left of the reference head: x and y in mm.
_LEFT_MM = {
    "outline_1": (15, 111),
    "outline_2": (30, 104),
    "outline_3": (44, 95),
    "outline_4": (56, 80),
    "outline_5": (63, 60),
    "outline_6": (68, 39),
    "outline_7": (71, 18),
    "outline_8": (70, -3),
    "brow_1": (11, -16),
    "brow_2": (22, -18.5),
    "brow_4": (45, -18),
    "brow_5": (54, -15),
    "nose_1": (0, 0),
    "nose_2": (0, 12),
    "nose_3": (0, 24),
    "nose_base_1": (6, 49.5),
    "nose_base_2": (13, 48),
    "upper_lid_1": (22.2, -0.8),
    "upper_lid_2": (26.7, -2.8),
    "upper_lid_4": (35.7, -3.4),
    "upper_lid_5": (40.2, -2.1),
    "lower_lid_1": (22.2, 5.3),
    "lower_lid_2": (26.7, 6.1),
    "lower_lid_4": (35.7, 6.6),
    "lower_lid_5": (40.2, 5.4),
    "upper_lip_1": (6, 64.5),
    "upper_lip_2": (16, 67),
    "lower_lip_1": (9, 83.5),
    "lower_lip_2": (18, 80),
    "upper_lip_inner_1": (8, 71.4),
    "lower_lip_inner_1": (8, 74.2),
    "mouth_inner": (22, 72),
}
CONTOUR_PLACES_MM: dict[str, tuple[float, float]] = {
    f"{side}_{name}" if x_mm else name: (sign * x_mm, y_mm)
    for name, (x_mm, y_mm) in _LEFT_MM.items()
    for side, sign in (("right", -1), ("left", 1))
}
