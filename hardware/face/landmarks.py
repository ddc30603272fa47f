"""The terms in which a result and its ground truth are both stated (docs/conventions.md)."""

from eyeshine.hardware.camera import Camera

EYES = ("right_eye", "left_eye")
LOWER_FACE = ("nose_tip", "mouth_right", "mouth_left")
FIVE_POINTS = (*EYES, *LOWER_FACE)

PUPIL_REACH_MM = 10.0  # from the eye's rotation centre to its entrance pupil
CORNEA_REACH_MM = 13.0  # and to the front of its cornea

FACE_CENTRE_MM = (0.0, 30.0, 25.0)  # in the head frame: the middle of a crop round a face in any pose

# The frontal view is this camera's image of a head at zero pose, 1.5 mm a pixel. Its "rig" is the head frame.
FRONTAL_CAMERA = Camera(
    width_px=112,
    height_px=136,
    fx_px=1000 / 1.5,
    fy_px=1000 / 1.5,
    cx_px=55.5,
    cy_px=46.0,
    translation_mm=(0.0, 0.0, 1000.0),
)


def mirrored_name(name: str) -> str:
    """Of the landmark that a mirror puts in its place."""
    return name.replace("left", "?").replace("right", "left").replace("?", "right")


def mirror_order(names: list[str]) -> list[int]:
    return [names.index(mirrored_name(name)) for name in names]
