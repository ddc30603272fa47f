"""How each person's eyes depart from centred ones. It limits any gaze tracker not calibrated for them."""

import numpy as np

from eyeshine.twin.people.eyes import CORNEA_RADIUS_MM, EyeBuild

# Toward the nose and up, from the optical axis. Sources are in docs/gaze.md.
VISUAL_AXIS_DEG, VISUAL_AXIS_SD_DEG = (5.0, 2.2), 1.5
PUPIL_OFFSET_MM, PUPIL_OFFSET_SD_MM = (0.27, 0.20), 0.1
# Wider than corneas vary, since it stands for the pupil's depth too: the Hirschberg ratio varies by 9.5 %.
CORNEA_RADIUS_SD_MM = 0.45
BETWEEN_EYES_CORRELATION = 0.8  # assumed


def draw_eye_builds(rng: np.random.Generator) -> list[EyeBuild]:
    """The right eye's and the left's, which are nearly mirror images."""
    both, *own = rng.normal(size=(3, 5)).clip(-3, 3)
    draws = np.sqrt(BETWEEN_EYES_CORRELATION) * both + np.sqrt(1 - BETWEEN_EYES_CORRELATION) * np.array(own)
    builds = []
    for draw, to_nose in zip(draws, (1, -1), strict=True):
        inward_deg, up_deg = VISUAL_AXIS_DEG + VISUAL_AXIS_SD_DEG * draw[:2]
        inward_mm, up_mm = PUPIL_OFFSET_MM + PUPIL_OFFSET_SD_MM * draw[2:4]
        builds.append(
            EyeBuild(
                optical_axis_deg=(-to_nose * inward_deg, up_deg),
                pupil_offset_mm=(to_nose * inward_mm, -up_mm),
                cornea_radius_mm=CORNEA_RADIUS_MM + CORNEA_RADIUS_SD_MM * both[4],
            )
        )
    return builds
