"""Arms that reach and legs that sit, by skinning the body's mesh. Joints are in the head frame."""

import numpy as np

from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.hands import PALM_MM, HandPose, axes_along
from eyeshine.twin.people.head.shape import Head

# On the reference body's left: shoulder, elbow, wrist; hip, knee.
_ARM_MM = np.array([[180.0, 235, 110], [226, 505, 94], [203, 745, 27]])
_LEG_MM = np.array([[95.0, 770, 95], [150, 1230, 100]])
_FINGERS, _PALM_FACES = np.array([-0.31, 0.93, -0.2]), np.array([-0.82, -0.15, 0.55])
_JOINT_REACH_MM, _STUMP_MM = 90.0, 25.0
_HANGING_HINGE = np.array([-1.0, 0, 0])  # of the elbow
_THIGH_DEG, _SHIN_DEG = -84.0, -50.0  # forward from hanging, in a seat that leans back (assumed)
_ELBOW_POINTS = np.array([0.2, 0.95, 0.2])  # outward, down and back


class Arm:
    def __init__(self, head: Head, rest_mm: Array, sign: int) -> None:
        canonical, weights = head.canonical_mm, head.masks["arm"]
        self._own = np.flatnonzero((weights > 0.01) & (sign * canonical[:, 0] > 0))
        down_mm, weights, self._mirror = canonical[self._own, 1], weights[self._own], np.array([sign, 1, 1])
        self._joints_mm = _joints_mm(canonical[self._own], rest_mm[self._own], _ARM_MM * self._mirror)
        forearm, hand = smoothstep(down_mm, 470, 540), smoothstep(down_mm, 715, 775)
        self._weights = (weights * np.array([1 - forearm, forearm - hand, hand]))[..., None]
        self._is_hand = down_mm > 760
        fingers, palm = unit(_FINGERS * self._mirror), _PALM_FACES * self._mirror
        self.hanging = HandPose(self._joints_mm[2] + PALM_MM * fingers, fingers, palm)

    def reach(self, skin_mm: Array, hand: HandPose) -> HandPose:
        """Moves the arm within `skin_mm`, less its coarse hand, and returns where a hand on it would be."""
        (shoulder, elbow, wrist), axes = self._joints_mm, hand.axes
        upper_mm, lower_mm = np.linalg.norm(np.diff(self._joints_mm, axis=0), axis=1)
        wanted_mm = hand.grip_mm - PALM_MM * axes[:, 0] - shoulder
        span_mm = np.clip(np.linalg.norm(wanted_mm), 0.25 * upper_mm, 0.995 * (upper_mm + lower_mm))
        toward, outward, _ = axes_along(wanted_mm, _ELBOW_POINTS * self._mirror).T
        along_mm = (span_mm**2 + upper_mm**2 - lower_mm**2) / (2 * span_mm)
        new_elbow = shoulder + along_mm * toward + np.sqrt(max(upper_mm**2 - along_mm**2, 0)) * outward
        new_wrist, hinge = shoulder + span_mm * toward, np.cross(outward, toward)
        hand_turn = axes @ self.hanging.axes.T
        twisted = hinge + hand_turn @ _HANGING_HINGE  # the forearm takes half of the hand's twist
        bones = (
            (shoulder, shoulder, _turn(elbow - shoulder, new_elbow - shoulder, hinge)),
            (elbow, new_elbow, _turn(wrist - elbow, new_wrist - new_elbow, twisted)),
            (wrist, new_wrist, hand_turn),
        )
        points_mm = skin_mm[self._own]
        points_mm[self._is_hand] = wrist + _STUMP_MM * self.hanging.fingers
        skin_mm[self._own] = points_mm + sum(
            weight * ((points_mm - old) @ turn.T + new - points_mm)
            for weight, (old, new, turn) in zip(self._weights, bones, strict=True)
        )
        return HandPose(new_wrist + PALM_MM * axes[:, 0], axes[:, 0], axes[:, 1], hand.curl)


class Legs:
    def __init__(self, head: Head, rest_mm: Array, is_seated: bool) -> None:
        canonical = head.canonical_mm
        self._own = np.flatnonzero((canonical[:, 1] > 620) & (head.masks["arm"] < 0.01))
        down_mm, points_mm = canonical[self._own, 1], rest_mm[self._own].copy()
        self._staying = smoothstep(down_mm, 620, 800)[:, None]
        hip, knee = _joints_mm(canonical[self._own], points_mm, _LEG_MM) * (0, 1, 1)
        for joint, turn_deg, span_mm in (
            (knee, _SHIN_DEG - _THIGH_DEG, 50),
            (hip, _THIGH_DEG, 75),
        ) * is_seated:
            turned = Transform.from_angles((0, turn_deg, 0)).apply(points_mm - joint) + joint
            level_mm = _LEG_MM[int(joint is knee), 1]
            points_mm += smoothstep(down_mm, level_mm - span_mm, level_mm + span_mm)[:, None] * (
                turned - points_mm
            )
        self._points_mm = points_mm

    def stay(self, skin_mm: Array, body_from_resting: Transform) -> None:
        """Within `skin_mm`, they keep their place while the trunk moves."""
        moved_mm = body_from_resting.apply(self._points_mm)
        skin_mm[self._own] = self._points_mm + self._staying * (moved_mm - self._points_mm)


def _turn(hanging: Array, wanted: Array, hinge: Array) -> Array:
    return axes_along(wanted, hinge) @ axes_along(hanging, _HANGING_HINGE).T


def has_limbs(head: Head) -> bool:
    """A user's mesh is a head or a bust."""
    return head.lids is not None


def _joints_mm(canonical_mm: Array, own_mm: Array, on_reference_mm: Array) -> Array:
    """Each moves from the reference body as the skin round it does."""
    gaps_mm = np.linalg.norm(canonical_mm - on_reference_mm[:, None], axis=2)
    weights = np.exp(-((gaps_mm / _JOINT_REACH_MM) ** 2))
    return on_reference_mm + weights @ (own_mm - canonical_mm) / weights.sum(1, keepdims=True)
