"""Which zone one person looks at. The limits were chosen on renders of development seeds."""

from collections import deque
from collections.abc import Mapping

import numpy as np

from eyeshine.hardware.face.gaze import gaze_angles_deg, gaze_direction, gaze_in_rig_deg
from eyeshine.hardware.geometry import wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.zones import ELSEWHERE, Zone, ZoneMap
from eyeshine.pipeline.results import Face

MARGIN_DEG, TASK_MARGIN_DEG = 12.0, 3.0  # round any zone; and round one on task, which comes first
GAZE_HOLDS_S = 0.5  # within the head, over a blink or a lost pupil
HEAD_ALONE_DEG, HEAD_GAIN = 25.0, 1.2  # a head that is turned this far from the task says where the eyes are
# A person's gaze is off by a steady angle, which shows since they mostly look at their task.
LEARNING_HEAD_DEG, LEARNING_GAZE_DEG = 20.0, (15.0, 35.0)
LEAST_SAMPLES, MOST_SAMPLES, SAMPLE_S, OFF_TASK_SAMPLE_S = 5, 600, 0.09, 0.5
TASK_SDS, MOST_OFFSET = 6.0, 1.5  # across a zone, of where people look in it; over the gaze's own interval


class Zoning:
    def __init__(self, zones: Mapping[str, Zone]) -> None:
        self._tasks = {name: zone for name, zone in zones.items() if zone.on_task}
        self._all, self._on_task = ZoneMap(zones), ZoneMap(self._tasks)
        # A gaze from glints errs otherwise than one without, so each kind has its own samples.
        self._samples_deg = [deque[Array](maxlen=MOST_SAMPLES) for _ in range(2)]
        self._sampled_s, self._gaze_s, self._gaze_deg = -np.inf, -np.inf, np.zeros(2)
        self.head_off_task_deg = 0.0

    def is_off_task(self, zone: str | None) -> bool | None:
        return None if zone is None or not self._tasks else zone not in self._tasks

    def zone_of(self, face: Face, time_s: float) -> str | None:
        """None where it cannot be told."""
        if not self._all:
            return None
        pose = face.whole_pose
        head_deg, (task_deg, task_sd_deg) = pose.as_angles()[:2], self._task_deg(pose.translation_mm)
        turned_deg = wrap_deg(head_deg - task_deg)
        self.head_off_task_deg = float(np.linalg.norm(turned_deg)) if self._tasks else 0.0
        if face.gaze_rig_deg is not None and face.gaze_uncertainty_deg is not None:
            samples_deg, off_deg = self._samples_deg[face.glints > 0], wrap_deg(face.gaze_rig_deg - task_deg)
            sight_deg = face.gaze_rig_deg - _offset_deg(samples_deg, face.gaze_uncertainty_deg, task_sd_deg)
            self._gaze_s, self._gaze_deg = time_s, gaze_angles_deg(gaze_direction(sight_deg) @ pose.rotation)
            zone = self._zone_at(pose.translation_mm, sight_deg)
            is_usual = zone in self._tasks or len(samples_deg) < 2 * LEAST_SAMPLES
            is_due = time_s - self._sampled_s >= (SAMPLE_S if is_usual else OFF_TASK_SAMPLE_S)
            is_ahead = (
                self.head_off_task_deg < LEARNING_HEAD_DEG and (np.abs(off_deg) < LEARNING_GAZE_DEG).all()
            )
            if len(self._tasks) == 1 and is_due and is_ahead:
                self._sampled_s = time_s
                samples_deg.append(off_deg)
            return zone
        if face.eyes_closed:
            return None
        if self.head_off_task_deg > HEAD_ALONE_DEG:
            return self._zone_at(pose.translation_mm, task_deg + HEAD_GAIN * turned_deg)
        if time_s - self._gaze_s <= GAZE_HOLDS_S:
            return self._zone_at(pose.translation_mm, gaze_in_rig_deg(pose, self._gaze_deg))
        return None

    def _zone_at(self, origin_mm: Array, sight_deg: Array) -> str:
        direction = gaze_direction(sight_deg)
        if (met := self._all.zone_at(origin_mm, direction)) != ELSEWHERE:
            return met
        task = self._on_task.zone_at(origin_mm, direction, TASK_MARGIN_DEG)
        return task if task != ELSEWHERE else self._all.zone_at(origin_mm, direction, MARGIN_DEG)

    def _task_deg(self, origin_mm: Array) -> tuple[Array, Array]:
        """The yaw and pitch of the first zone on task, and the spread of the looks within it."""
        if not self._tasks:
            return np.zeros(2), np.ones(2)
        zone = next(iter(self._tasks.values()))
        offset_mm, (x_mm, y_mm, z_mm) = zone.at_mm - origin_mm, zone.size_mm
        sizes_rad = np.array([max(x_mm, z_mm), max(y_mm, z_mm)]) / np.linalg.norm(offset_mm)
        return gaze_angles_deg(offset_mm), np.degrees(sizes_rad) / TASK_SDS


def _offset_deg(samples_deg: deque[Array], interval_deg: Array, task_sd_deg: Array) -> Array:
    """As much of the usual gap to the task as the gaze's own error would explain."""
    if len(samples_deg) < LEAST_SAMPLES:
        return np.zeros(2)
    variances = (interval_deg / 1.96) ** 2
    offset_deg = np.median(samples_deg, axis=0) * variances / (variances + task_sd_deg**2)
    return offset_deg.clip(-MOST_OFFSET * interval_deg, MOST_OFFSET * interval_deg)
