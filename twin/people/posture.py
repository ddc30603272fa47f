"""What a person does with their hands and legs: sit, keep to a wheel, and raise a hand or a phone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.hands import SIGNS, HandPose, axes_along
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.limbs import Arm, Legs, has_limbs
from eyeshine.twin.people.motion.acting import Holding
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.surfaces import Material, Part

# For the left hand, in the head frame. All are assumed.
_AT_HEAD = {
    "mouth": ((15, 115, -68), (-0.92, -0.35, 0.1), (0, 0, 1)),
    "eyes": ((5, 24, -66), (-1, -0.12, 0.1), (0, 0, 1)),
    "ear": ((112, 62, 50), (0, -0.85, 0.5), (-1, 0, 0)),
}
_HELD_AWAY_MM, _HELD_CURL = 430.0, 0.35
_PHONE_HALF_MM, _PHONE_FROM_GRIP_MM = (74, 4.5, 36), (25, 24, 0)  # along the hand's axes
_LONE_HANGING = HandPose(np.array([180.0, 820, 10]), np.array([0, 1.0, 0]), np.array([-1.0, 0, 0]))

RestingHands = Callable[[float], Sequence[HandPose]]  # the right and the left in the rig frame, by time


@dataclass(frozen=True, eq=False)
class Seating:
    hands: RestingHands
    free_hand: int  # 0 is the right


class Posture:
    def __init__(
        self,
        head: Head,
        rest_mm: Array,
        seating: Seating | None,
        hand_scale: float,
        skin: Material,
        phone: Material,
    ) -> None:
        self._seating, self._hand_scale, self._skin, self._phone = seating, hand_scale, skin, phone
        self._arms = [Arm(head, rest_mm, sign) for sign in SIGNS if has_limbs(head)]
        self._legs = Legs(head, rest_mm, seating is not None) if has_limbs(head) else None
        self._free = seating.free_hand if seating else 0

    def apply(
        self, skin_mm: Array, time_s: float, holding: Holding | None, poses: Sequence[Transform]
    ) -> list[Part]:
        """Moves the limbs within `skin_mm`, and returns the hands with what they hold.

        `poses` are of the head, the body and the resting body, in the rig frame.
        """
        head, body, resting = poses
        body_from_rig, parts = body.inverse(), []
        if self._legs:
            self._legs.stay(skin_mm, body_from_rig @ resting)
        hands = dict(enumerate(self._seating.hands(time_s))) if self._seating else {}
        if holding and holding.share > 1e-4:
            hanging = self._arms[self._free].hanging if self._arms else _mirrored(_LONE_HANGING, self._free)
            hands[self._free] = self._raised(hands.get(self._free, hanging.moved(body)), holding, head)
        for side, hand in hands.items():
            if self._arms:
                hand = self._arms[side].reach(skin_mm, hand.moved(body_from_rig)).moved(body)
            parts.append(hand.part(side, self._hand_scale, self._skin, with_forearm=not self._arms))
            if holding and holding.has_phone and side == self._free:
                vertices_mm, triangles = shapes.box(_PHONE_HALF_MM)
                phone = Part.of(vertices_mm + _PHONE_FROM_GRIP_MM, triangles, self._phone)
                parts.append(phone.moved(Transform(hand.axes, hand.grip_mm)))
        return parts

    def _raised(self, resting: HandPose, holding: Holding, head: Transform) -> HandPose:
        poses = [(1 - holding.share, resting)]
        for place, share in holding.at_head.items():
            grip_mm, fingers, palm_faces = np.array(_AT_HEAD[place], float)
            held = HandPose(grip_mm, fingers, palm_faces, _HELD_CURL * holding.has_phone)
            poses.append((share, _mirrored(held, self._free).moved(head)))
        if holding.away > 1e-4:
            offset_mm = holding.toward_mm - head.translation_mm
            sight = unit(offset_mm)
            axes = axes_along(-sight, np.array([-0.5 * SIGNS[self._free], -1, -0.3]))
            held_mm = head.translation_mm + sight * min(float(np.linalg.norm(offset_mm)), _HELD_AWAY_MM)
            grip_mm = held_mm - axes[:, :2] @ _PHONE_FROM_GRIP_MM[1::-1]
            poses.append((holding.away, HandPose(grip_mm, axes[:, 1], axes[:, 0], _HELD_CURL)))
        return HandPose.blend(poses)


def _mirrored(left: HandPose, side: int) -> HandPose:
    return left.moved(Transform(np.diag([SIGNS[side], 1.0, 1.0])))
