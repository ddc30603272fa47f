"""The stage that follows each person's attention over a stream."""

from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.events import EYES_NOT_VISIBLE
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.attention.timers import UNSEEN_S, Timers
from eyeshine.pipeline.attention.zoning import Zoning
from eyeshine.pipeline.results import Face, Registration

REMEMBERED_S, SAME_PERSON_MM = 10.0, 450.0  # a lost face that comes back under a new track is still theirs
LONGEST_STEP_S = 0.75  # between captures; further apart, two blinks would make a microsleep
TURNED_OUT_OF_SIGHT_DEG = 45.0  # a face that is lost while turned this far is taken to stay turned


@dataclass(eq=False)
class _Watched:
    zoning: Zoning
    timers: Timers
    track: int | None
    origin_mm: Array
    seen_s: float


class AttentionMonitor:
    """Only the person nearest the main camera's axis can be distracted: the others are passengers."""

    def __init__(self, calibration: Calibration) -> None:
        self._zones, self._main = calibration.zones, calibration[calibration.main]
        self._people: list[_Watched] = []
        self._began_s = self._time_s = np.inf

    def added_to(self, result: Registration, capture: Capture) -> Registration:
        """The states of a person whose face is not found go on the result itself."""
        faces, time_s = result.faces, capture.time_s
        if not capture.continues or not 0 < time_s - self._time_s < LONGEST_STEP_S:
            self._people, self._began_s = [], time_s
        self._time_s = time_s
        self._people = [each for each in self._people if time_s - each.seen_s < REMEMBERED_S]
        found = [self._person_of(face, faces, time_s) for face in faces]
        at_task = max(self._people, key=self._centrality, default=None)
        watched, unseen = [], list[str]()
        for face, person in zip(faces, found, strict=True):
            zone = person.zoning.zone_of(face, time_s)
            is_off_task = person.zoning.is_off_task(zone) if person is at_task else None
            watched.append(
                replace(face, zone=zone, states=person.timers.states(is_off_task, face.eyes_closed, time_s))
            )
        if at_task and at_task not in found:
            is_turned = at_task.zoning.head_off_task_deg > TURNED_OUT_OF_SIGHT_DEG
            unseen += at_task.timers.states(is_turned or None, None, time_s)
        elif not at_task and self._zones and time_s - self._began_s >= UNSEEN_S:
            unseen.append(EYES_NOT_VISIBLE)
        return replace(result, faces=watched, states=tuple(unseen))

    def _person_of(self, face: Face, faces: list[Face], time_s: float) -> _Watched:
        origin_mm, tracks = face.whole_pose.translation_mm, {each.track for each in faces}
        own = [each for each in self._people if each.track == face.track] or [
            each
            for each in self._people
            if each.track not in tracks and np.linalg.norm(each.origin_mm - origin_mm) < SAME_PERSON_MM
        ]
        if not own:
            own = [_Watched(Zoning(self._zones), Timers(time_s), face.track, origin_mm, time_s)]
            self._people += own
        own[0].track, own[0].origin_mm, own[0].seen_s = face.track, origin_mm, time_s
        return own[0]

    def _centrality(self, person: _Watched) -> float:
        return float(unit(self._main.camera_from_rig.apply(person.origin_mm))[2])
