"""Lists of landmarks in their usual orders, by Eyeshine's names (docs/landmarks.md)."""

from eyeshine.hardware.face.landmarks import EYES, FIVE_POINTS


def _of(side: str, names: str) -> tuple[str, ...]:
    return tuple(f"{side}_{name}" for name in names.split())


def _across(left_half: str, *middle: str) -> tuple[str, ...]:
    """From the person's right to their left, given the left half from the middle outward."""
    return (*_of("right", left_half)[::-1], *middle, *_of("left", left_half))


# Numbers count from the middle of the face outward.
_UPPER_LID = "upper_lid_5 upper_lid_4 upper_lid upper_lid_2 upper_lid_1"
_LOWER_LID = "lower_lid_1 lower_lid_2 lower_lid lower_lid_4 lower_lid_5"
LID_CONTOURS = {
    eye: _of(side, f"eye_outer {_UPPER_LID} eye_inner {_LOWER_LID}")
    for eye, side in zip(EYES, ("right", "left"), strict=True)
}

_OUTLINE = _across(" ".join(f"outline_{number}" for number in range(1, 9)), "chin")
# Sagonas et al. 2013, "300 Faces in-the-Wild Challenge".
IBUG_68 = (
    *_OUTLINE,
    *_across("brow_1 brow_2 brow brow_4 brow_5"),
    *("nose_1", "nose_2", "nose_3", "nose_tip"),
    *_across("nose_base_1 nose_base_2", "nose_base"),
    *_of("right", "eye_outer upper_lid_4 upper_lid_2 eye_inner lower_lid_2 lower_lid_4"),
    *_of("left", "eye_inner upper_lid_2 upper_lid_4 eye_outer lower_lid_4 lower_lid_2"),
    *("mouth_right", *_across("upper_lip_1 upper_lip_2", "upper_lip"), "mouth_left"),
    *_across("lower_lip_1 lower_lip_2", "lower_lip")[::-1],
    *_across("upper_lip_inner_1 mouth_inner", "upper_lip_inner"),
    *_across("lower_lip_inner_1", "lower_lip_inner")[::-1],
)
CONTOUR_POINTS = (*IBUG_68, *LID_CONTOURS[EYES[0]], *LID_CONTOURS[EYES[1]])
CONTOUR_ROWS = (slice(0, 68), slice(68, 80), slice(80, 92))  # of those three

# A model puts the outline on the edge of the face as it is seen, which is no fixed point of the skin.
_FIXED = IBUG_68[len(_OUTLINE) :]
# fmt: off
_IN_FACE_MESH = (
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300,  # brows
    168, 197, 195, 4, 98, 97, 2, 326, 327,  # nose
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,  # eyes
    61, 39, 37, 0, 267, 269, 291, 321, 314, 17, 84, 91, 78, 82, 13, 312, 308, 317, 14, 87,  # lips
)
# fmt: on
_FACE_MESH = dict(zip(_FIXED, _IN_FACE_MESH, strict=True))
# By the length of a list: where it has each point that can be compared.
ORDERS: dict[int, dict[str, int]] = {
    5: {name: index for index, name in enumerate(FIVE_POINTS)},
    68: {name: IBUG_68.index(name) for name in _FIXED},
    468: _FACE_MESH,
    478: _FACE_MESH | dict(zip(EYES, (468, 473), strict=True)),
}
