"""A capture with its truth and its result, in the same form whether it is the twin's or a recording's."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.description import Rig
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.report.overlays import Overlays, Points, found_overlays, joined, true_overlays
from eyeshine.scenarios.scoring.pose import match
from eyeshine.scenarios.scoring.rig_faults import true_faults
from eyeshine.twin.truth.faces import FaceTruth, in_frames
from eyeshine.twin.world import World


@dataclass(frozen=True, eq=False)
class Subject:
    pose: Transform | None  # the true one, if it is known
    face: Face | None  # the result that counts for this person
    landmarks_px: dict[str, Points] = field(default_factory=dict)  # the true ones, by frame
    visible_shares: dict[str, float] = field(default_factory=dict)  # of the landmarks, by camera
    frontal: np.ndarray | None = None  # the true view


@dataclass(frozen=True, eq=False)
class Observation:
    capture: Capture
    method: str  # fused, paper or a user's module:factory
    believed: Calibration
    cameras: Calibration  # the true ones, as far as they are known
    subjects: list[Subject]
    false_faces: list[Face]
    rig_faults: list[str] = field(default_factory=list)  # the reasons that the rig's real faults call for
    rig: Rig | None = None  # the twin's

    @classmethod
    def in_twin(
        cls,
        world: World,
        capture: Capture,
        truths: list[FaceTruth],
        faces: Sequence[Face],
        method: str,
        believed: Calibration,
    ) -> "Observation":
        matched = match(world, truths, list(faces))
        subjects = [
            Subject(
                truth.rig_from_head,
                face,
                dict(in_frames(world, capture, index)),
                {name: float(np.mean(list(seen.values()))) for name, seen in truth.visible.items()},
                truth.frontal,
            )
            for index, (truth, face) in enumerate(zip(truths, matched, strict=True))
        ]
        false_faces = [face for face in faces if face not in matched]
        return cls(
            capture, method, believed, world.cameras, subjects, false_faces, true_faults(world.rig), world.rig
        )

    def overlays(self) -> Overlays:
        capture, is_crowd = self.capture, len(self.subjects) > 1
        true = [
            true_overlays(
                capture,
                self.cameras,
                each.pose,
                each.landmarks_px,
                f"person {index}" if is_crowd else "",
                self.rig,
            )
            for index, each in enumerate(self.subjects)
            if each.pose
        ]
        found = [found_overlays(capture, self.believed, each.face, "") for each in self.subjects if each.face]
        false = [found_overlays(capture, self.believed, face, "false", "false") for face in self.false_faces]
        return joined([*true, *found, *false])
