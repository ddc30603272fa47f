"""One face's pose over a stream: filtered while the face is seen, and predicted while it is not."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.fit import Fit
from eyeshine.pipeline.fused.motion_filter import MotionFilter, NoiseMeter
from eyeshine.pipeline.fused.parameters import SHIFT, TURN, HeadState
from eyeshine.pipeline.fused.shape_memory import ShapeMemory
from eyeshine.pipeline.fused.verdict import position_uncertainty_mm, turn_error
from eyeshine.pipeline.uncertainty import TurnError

MM_PER_DEG = 2.0  # by which a turn moves the face
_UNITS = np.repeat([np.radians(1), MM_PER_DEG], 3)  # the filters', in radians and millimetres
BLINK_S = 0.4  # for this long after pupils vanish, the pose without them is not trusted
BLINK_NOISE_SHARE = 0.1  # of the fit's variance
# Landmarks that are suddenly this many times vaguer than usual are partly covered, or mostly.
USUAL_S, PARTLY_COVERED, COVERED = 0.7, 1.15, 1.5
SLOW_DEG_S = 40.0  # a faster head blurs, and cannot be predicted for long
# An unseen head may start a glance, or break one off. Standard deviations (assumed).
UNSEEN_TURN_DEG_S, UNSEEN_SPEED_SHARE = np.array([12.0, 25.0, 6.0]), 0.6
UNSEEN_SHIFT_MM_S = 60.0


@dataclass(frozen=True, eq=False)
class SteadyPose:
    pose: Transform
    turn_error: TurnError
    position_uncertainty_mm: Array


class SteadyHead:
    def __init__(self, fit: Fit, time_s: float, has_pupils: bool) -> None:
        self.time_s, self._head, self._shape = time_s, fit.head, ShapeMemory()
        self._first_fit: Fit | None = fit  # a single capture should not pay for the memory
        self.estimate = SteadyPose(fit.head.pose(), turn_error(fit), position_uncertainty_mm(fit))
        self._pupils_s = time_s if has_pupils else -np.inf
        variances = _variances(fit)
        self._usual_px = {each.band: each.least_spread_px for each in fit.evidence}
        self._measured, self._path, self._noise = fit.head.pose(), np.zeros(6), NoiseMeter(6)
        self._noise.add(time_s, self._path, variances)
        self._turns, self._shifts = map(MotionFilter, np.split(self._noise.shares * variances, 2))

    def update(self, fit: Fit, time_s: float, has_pupils: bool, correction: Array) -> SteadyPose:
        """`correction` is a known error of this kind of fit, as `offset` gives it."""
        elapsed_s, variances = time_s - self.time_s, _variances(fit)
        # The share of the fit's variance that is an error which will pass.
        passing = max(self._vagueness(fit) ** 2 - PARTLY_COVERED**2, 0.0) if self._is_slow else 0.0
        self._note_spreads(fit, elapsed_s)
        if has_pupils:
            self._pupils_s = time_s
        elif time_s - self._pupils_s < BLINK_S and any(each.band == "nir" for each in fit.evidence):
            passing += BLINK_NOISE_SHARE
        self._head = self._with_kept_shape(fit, elapsed_s, learns=not passing)
        measured = moved(self._head.pose(), correction)
        self._path, self._measured = self._path + offset(self._measured, measured), measured
        if not passing:
            self._noise.add(time_s, self._path, variances)

        noise, offsets = (self._noise.shares + passing) * variances, offset(self.estimate.pose, measured)
        turn = self._turns.update(offsets[:3], noise[:3], elapsed_s)
        shift = self._shifts.update(offsets[3:], noise[3:], elapsed_s)
        pose = moved(self.estimate.pose, np.concatenate([turn, shift]))
        # Most of a network's error is the same in every frame, so an interval is never narrower than one
        # frame's. It grows by whatever the filter has overruled.
        overruled_rad, overruled_mm = np.split(offset(pose, measured) * _UNITS, 2)
        self.time_s = time_s
        self.estimate = SteadyPose(
            pose,
            TurnError(turn_error(fit).covariance + np.outer(overruled_rad, overruled_rad)),
            np.hypot(position_uncertainty_mm(fit), overruled_mm),
        )
        return self.estimate

    def is_covered_in(self, fit: Fit) -> bool:
        """Whether a prediction is likely to be better than a fit that is in doubt."""
        return self._is_slow and self._vagueness(fit) > COVERED

    @property
    def _is_slow(self) -> bool:
        return bool(np.linalg.norm(self._turns.speeds) < SLOW_DEG_S)

    def predicted(self, time_s: float) -> SteadyPose:
        elapsed_s, latest = time_s - self.time_s, self.estimate
        turn_rad = (
            np.radians(np.hypot(UNSEEN_TURN_DEG_S, UNSEEN_SPEED_SHARE * self._turns.speeds)) * elapsed_s
        )
        shift_mm = (
            np.hypot(UNSEEN_SHIFT_MM_S, UNSEEN_SPEED_SHARE * MM_PER_DEG * self._shifts.speeds) * elapsed_s
        )
        return SteadyPose(
            self._coasted(time_s),
            TurnError(latest.turn_error.covariance + np.diag(turn_rad**2)),
            np.hypot(latest.position_uncertainty_mm, 1.96 * shift_mm),
        )

    def expected(self, time_s: float) -> HeadState:
        """Where to look for the face, and a start for its fit."""
        pose, values = self._coasted(time_s), self._head.values.copy()
        values[SHIFT] = pose.translation_mm
        return replace(self._head, rotation=pose.rotation, values=values)

    def _coasted(self, time_s: float) -> Transform:
        offsets = [each.coasted(time_s - self.time_s) for each in (self._turns, self._shifts)]
        return moved(self.estimate.pose, np.concatenate(offsets))

    def _vagueness(self, fit: Fit) -> float:
        """The landmarks' expected errors over their usual ones, in the clearest band."""
        return min(each.least_spread_px / self._usual_px.get(each.band, np.inf) for each in fit.evidence)

    def _note_spreads(self, fit: Fit, elapsed_s: float) -> None:
        for each in fit.evidence:
            usual_px = self._usual_px.get(each.band, each.least_spread_px)
            share = 1 - np.exp(-elapsed_s / USUAL_S)
            self._usual_px[each.band] = usual_px + share * (each.least_spread_px - usual_px)

    def _with_kept_shape(self, fit: Fit, elapsed_s: float, learns: bool) -> HeadState:
        if (
            fit.known_shape is not None or fit.head.suspicion
        ):  # a flash gave the shape, or the rig is at fault
            return fit.head
        if self._first_fit and not self._first_fit.head.suspicion:
            self._shape.steadied(self._first_fit, 0.0, learns=True)
        self._first_fit = None
        return self._shape.steadied(fit, elapsed_s, learns)


def offset(start: Transform, end: Transform) -> Array:
    """The turn about the rig's axes and the shift along them, in the filters' units."""
    turn_rad = cv2.Rodrigues(end.rotation @ start.rotation.T)[0].ravel()
    return np.concatenate([turn_rad, end.translation_mm - start.translation_mm]) / _UNITS


def moved(pose: Transform, offsets: Array) -> Transform:
    turn_rad, shift_mm = (offsets * _UNITS).reshape(2, 3)
    return Transform(cv2.Rodrigues(turn_rad)[0] @ pose.rotation, pose.translation_mm + shift_mm)


def _variances(fit: Fit) -> Array:
    variances = np.diag(fit.covariance)
    return np.abs(np.concatenate([variances[TURN], variances[SHIFT]])) / _UNITS**2 + 1e-9
