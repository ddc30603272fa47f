"""How each person's eyes depart from centred ones. It limits any gaze tracker not calibrated for them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.geometry import Transform
from eyeshine.twin.people.eyes import CORNEA_RADIUS_MM, Eye, EyeBuild, eyeball
from eyeshine.twin.people.person import Person, Posed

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


class PersonWithOwnEyes(Person):
    @cached_property
    def eye_builds(self) -> list[EyeBuild]:
        return draw_eye_builds(self.traits.rng("eye builds"))

    def posed(self, time_s: float, rig_from_head: Transform, rig_from_body: Transform) -> Posed:
        posed = super().posed(time_s, rig_from_head, rig_from_body)
        parts = list(posed.parts)
        centred = [(i, part.material) for i, part in enumerate(parts) if isinstance(part.material, Eye)]
        for (index, eye), build in zip(centred, self.eye_builds, strict=True):
            parts[index] = eyeball(eye.optics, eye.rig_from_socket, eye.socket_from_gaze, build)
        pupils_mm = [part.material.pupil_centre_mm for part in parts if isinstance(part.material, Eye)]
        landmarks_mm = posed.landmarks_mm | dict(zip(EYES, pupils_mm, strict=True))
        return replace(posed, parts=parts, landmarks_mm=landmarks_mm)
