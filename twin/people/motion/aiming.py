"""Where the trunk and the head must be for each step of a script, and whether the eyes then reach."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.face.gaze import gaze_angles_deg
from eyeshine.hardware.geometry import Transform, unit, wrap_deg
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import SettingError, unknown_key
from eyeshine.hardware.zones import Zone
from eyeshine.twin.scene import Subject
from eyeshine.twin.script import AT_THE_HEAD, ScriptStep, Target, written_steps

# The least and the most yaw and pitch within the head, about the limits of young adults (assumed).
EYE_REACH_DEG = np.array([[-50.0, -35.0], [50.0, 52.0]])
NECK_PIVOT_MM = np.array([0.0, 75.0, 85.0])  # in the head frame
HIP_MM = np.array([0.0, 740.0, 95.0])  # likewise, standing
NEAREST_TARGET_MM = 120.0
FAR_MM = 100_000.0
_EASY_SHARE_OF_REACH = 0.65  # left to themselves, people turn the head before the eyes go further
_EYES_ALONE_DEG = 10.0  # of a turn that is left to them, the head takes no share of this much
_HEAD_FOLLOWS_LEAN = np.array([0.0, 0.5, 0.6])  # in yaw, pitch and roll (assumed)
_SHARE_STEP = 0.02


@dataclass(frozen=True, eq=False)
class Aim:
    """How a step ends up."""

    lean_rad: Array  # a rotation vector, about the hips
    turn_deg: Array  # the head's yaw, pitch and roll from the resting pose
    eyes_deg: Array
    target_mm: Array | None  # None until the first look
    head_share: float = 0.0


class Aiming:
    def __init__(
        self, subject: Subject, origin_mm: Array, zones: Mapping[str, Zone], readiness: float = 0.75
    ) -> None:
        """`origin_mm` is the head's at rest. `readiness` is the share of a turn that it makes unasked."""
        self._origin_mm, self._zones, self._readiness = origin_mm, zones, readiness
        self._rest_deg = np.array([subject.yaw_deg, subject.pitch_deg, subject.roll_deg])
        self._pivot_mm = Transform.from_angles(self._rest_deg).apply(NECK_PIVOT_MM)

    def point_of(self, target: Target) -> Array:
        return np.array(self._zones[target].at_mm if isinstance(target, str) else target, float)

    def aims(self, steps: Sequence[ScriptStep]) -> Iterator[Aim]:
        """Where the eyes would fall short, as for a very tall person, the head makes up the rest."""
        look, known = None, dict[tuple[int, int], Aim]()
        for step in steps:
            look = step if step.look_at else look
            if (key := (id(step), id(look))) not in known:
                is_left_open = look is None or look.head_share is None
                known[key] = self._reaching(step, look, _EASY_SHARE_OF_REACH if is_left_open else 1.0)
            yield known[key]

    def check(self, script: Sequence[ScriptStep]) -> None:
        """Raises SettingError, with the key below the script."""
        for key, step in written_steps(script):
            for name in ("look_at", "lean_toward", "hold_at"):
                target, known = getattr(step, name), [*self._zones, *(AT_THE_HEAD * (name == "hold_at"))]
                if isinstance(target, str) and target not in known:
                    hint = unknown_key(target, known).removeprefix("unknown key; ")
                    remedy = hint if known else "give a point, or name zones in the rig or the environment"
                    raise SettingError([*key, name], f"no zone is called {target!r:.40}; {remedy}")
            if not step.look_at:
                continue
            if np.linalg.norm(self.point_of(step.look_at) - self._origin_mm) < NEAREST_TARGET_MM:
                raise SettingError([*key, "look_at"], f"is within {NEAREST_TARGET_MM:g} mm of the eyes")
            if step.head_share is not None and not _is_within(
                eyes_deg := self._aim(step, step, step.head_share).eyes_deg, 1.0
            ):
                raise SettingError(
                    [*key, "head_share"],
                    f"the eyes cannot reach this look_at, at {eyes_deg[0]:.0f}° of yaw and {eyes_deg[1]:.0f}°"
                    f" of pitch; it needs {self._reaching(step, step, 1.0).head_share:.2f} or more",
                )

    def _reaching(self, step: ScriptStep, look: ScriptStep | None, share_of_reach: float) -> Aim:
        aim = self._aim(step, look, look.head_share if look else None)
        while look and aim.head_share < 1 and not _is_within(aim.eyes_deg, share_of_reach):
            aim = self._aim(step, look, min(aim.head_share + _SHARE_STEP, 1.0))
        return aim

    def _aim(self, step: ScriptStep, look: ScriptStep | None, head_share: float | None) -> Aim:
        lean_rad = self._lean_rad(step)
        lean = Transform.from_rotvec(lean_rad)
        turn_deg = lean.as_angles() * _HEAD_FOLLOWS_LEAN
        if look is None or look.look_at is None:
            return Aim(lean_rad, turn_deg, np.zeros(2), None)
        target_mm, down_mm = self.point_of(look.look_at), HIP_MM - NECK_PIVOT_MM
        pivot_mm = self._origin_mm + self._pivot_mm + down_mm - lean.apply(down_mm)

        def sight(head: Transform) -> Array:
            return target_mm - pivot_mm + head.apply(NECK_PIVOT_MM)

        whole_deg, own_deg = np.zeros(3), np.zeros(3)
        for _ in range(3):  # a turn moves the eyes, which lie ahead of the neck
            start_deg = self._rest_deg + turn_deg
            sight_deg = gaze_angles_deg(sight(Transform.from_angles(start_deg + own_deg)))
            whole_deg[:2] = wrap_deg(sight_deg - start_deg[:2])
            size_deg = max(float(np.linalg.norm(whole_deg)), _EYES_ALONE_DEG)
            share = self._readiness * (1 - _EYES_ALONE_DEG / size_deg) if head_share is None else head_share
            own_deg = share * whole_deg
        head = Transform.from_angles(self._rest_deg + turn_deg + own_deg)
        return Aim(
            lean_rad, turn_deg + own_deg, gaze_angles_deg(sight(head) @ head.rotation), target_mm, share
        )

    def _lean_rad(self, step: ScriptStep) -> Array:
        if not step.lean_deg:
            return np.zeros(3)
        target, ahead = (
            step.lean_toward or step.look_at,
            -Transform.from_angles(self._rest_deg).rotation[:, 2],
        )
        toward = (self.point_of(target) - self._origin_mm if target else ahead) + 1e-6 * ahead
        return np.radians(step.lean_deg) * unit(np.cross([0, -1, 0], toward))


def _is_within(eyes_deg: Array, share_of_reach: float) -> bool:
    return bool(np.all(eyes_deg == eyes_deg.clip(*share_of_reach * EYE_REACH_DEG)))
