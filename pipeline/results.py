"""What a pipeline returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from eyeshine.hardware.face.gaze import gaze_direction
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.json_values import rounded

CAMERAS_OWN_SCALE = "the camera's own"


@dataclass(frozen=True, eq=False, kw_only=True)
class WithTemperatures:
    """What a radiometric camera adds to a face (docs/temperatures.md)."""

    temperatures_c: dict[str, float | None] | None = None  # by region; None where it is withheld
    temperatures_withheld: dict[str, str] = field(default_factory=dict)  # and the reason
    black_body_correction_k: float | None = None  # which the temperatures include
    temperature_scale: str | None = None  # how the pixels were read as temperatures, and why

    def _temperatures_json(self) -> dict[str, Any]:
        if self.temperatures_c is None:
            return {}
        return {
            "temperatures_c": rounded(self.temperatures_c),
            "temperatures_withheld": self.temperatures_withheld,
            "temperature_scale": self.temperature_scale,
            "black_body_correction_k": rounded(self.black_body_correction_k),
        }


class _DrawnOnDemand:
    """A field that takes a picture, or a function that draws it when it is first read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, face: object, picture: Array | Callable[[], Array] | None) -> None:
        vars(face)[self._name] = picture

    def __get__(self, face: object, owner: type) -> Array | None:
        if face is None:  # `dataclass` asks for the default
            return None
        if callable(draw := vars(face)[self._name]):
            vars(face)[self._name] = draw()
        return vars(face)[self._name]


@dataclass(frozen=True, eq=False)
class Face(WithTemperatures):
    """The built-in methods give a whole pose. Another pipeline gives what it has (docs/own-pipeline.md)."""

    rig_from_head: Transform | None = None
    landmarks_px: dict[str, Array] = field(default_factory=dict)  # in the image of `camera`
    eyes_mm: Array | None = None  # the right and the left pupil, in the rig frame
    # FRONTAL_CAMERA's view in that camera's levels; NaN beside the head.
    frontal: _DrawnOnDemand = _DrawnOnDemand()
    reasons: tuple[str, ...] = ()  # why it is not to be trusted (docs/pipeline.md)
    pupils_px: dict[str, dict[str, Array]] = field(default_factory=dict)  # those used, by camera and eye
    uncertainty_deg: Array | None = None  # half the 95 % interval of yaw, pitch and roll
    gaze_deg: Array | None = None  # yaw and pitch in the head
    track: int | None = None  # the same over a stream for the same face
    reflex: float | None = None  # how much the rings brighten the pupils, over the skin's level
    position_uncertainty_mm: Array | None = None  # half the 95 % interval of x, y and z
    cameras: tuple[str, ...] = ()  # those that the pose rests on
    box_px: Array | None = None  # left, top, width and height round the landmarks
    confidence: float | None = None  # that it is a face
    gaze_rig_deg: Array | None = None  # yaw and pitch in the rig frame (docs/gaze.md)
    gaze_uncertainty_deg: Array | None = None  # half the 95 % interval of those
    glints: int = 0  # the views of an eye whose corneal glints the gaze rests on
    eye_openings_mm: dict[str, float] = field(default_factory=dict)  # between the lids of each eye that shows
    angles_deg: Array | None = None  # yaw, pitch and roll, in place of `rig_from_head`
    position_mm: Array | None = None  # likewise
    camera: str | None = None  # whose image the pixels are in; None for the main one
    frame: str | None = None  # whose time they refer to; None for the capture's
    embedding: Array | None = None  # by whose cosine faces are recognised
    zone: str | None = None  # that the gaze is in (docs/events.md)
    eyes_closed: bool | None = None
    states: tuple[str, ...] = ()  # the warnings that are raised for this person

    @property
    def whole_pose(self) -> Transform:
        """For a face that is known to have one."""
        assert self.rig_from_head is not None
        return self.rig_from_head

    @property
    def turn(self) -> Transform | None:
        """The pose, for its rotation alone."""
        return self.rig_from_head or (
            None if self.angles_deg is None else Transform.from_angles(self.angles_deg)
        )

    @property
    def origin_mm(self) -> Array | None:
        return self.rig_from_head.translation_mm if self.rig_from_head else self.position_mm

    @property
    def gaze_direction(self) -> Array | None:
        """A unit vector in the rig frame."""
        if self.gaze_rig_deg is not None:
            return gaze_direction(self.gaze_rig_deg)
        if self.gaze_deg is None or (turn := self.turn) is None:
            return None
        return turn.rotation @ gaze_direction(self.gaze_deg)

    @property
    def status(self) -> Literal["ok", "degraded"]:
        return "degraded" if self.reasons else "ok"

    def as_json(self) -> dict[str, Any]:
        yaw, pitch, roll = rounded(turn.as_angles()) if (turn := self.turn) else [None] * 3
        own = {"camera": self.camera, "frame": self.frame, "embedding": rounded(self.embedding, 7)}
        own |= {"zone": self.zone, "eyes_closed": self.eyes_closed, "states": list(self.states) or None}
        return {
            "status": self.status,
            "reasons": list(self.reasons),
            "yaw_deg": yaw,
            "pitch_deg": pitch,
            "roll_deg": roll,
            "uncertainty_deg": rounded(self.uncertainty_deg),
            "position_mm": rounded(self.origin_mm),
            "position_uncertainty_mm": rounded(self.position_uncertainty_mm),
            "cameras": list(self.cameras),
            "box_px": rounded(self.box_px),
            "confidence": rounded(self.confidence),
            "eyes_mm": rounded(self.eyes_mm),
            "gaze_deg": rounded(self.gaze_deg),
            "gaze_rig_deg": rounded(self.gaze_rig_deg),
            "gaze_direction": rounded(self.gaze_direction),
            "gaze_uncertainty_deg": rounded(self.gaze_uncertainty_deg),
            "glints": self.glints,
            "eye_openings_mm": rounded(self.eye_openings_mm),
            "track": self.track,
            "reflex": rounded(self.reflex),
            "landmarks_px": rounded(self.landmarks_px),
            "pupils_px": rounded(self.pupils_px),
            **self._temperatures_json(),
            **{key: value for key, value in own.items() if value is not None},
        }


@dataclass(frozen=True, eq=False)
class ImagePose:
    """A head's pose in the frame of the camera that took a single image."""

    angles_deg: Array  # yaw, pitch and roll
    uncertainty_deg: Array
    reasons: tuple[str, ...]
    position_mm: Array | None = None  # only through a known lens

    @property
    def status(self) -> Literal["ok", "degraded"]:
        return "degraded" if self.reasons else "ok"

    def as_json(self) -> dict[str, Any]:
        numbers = dict(zip(("yaw_deg", "pitch_deg", "roll_deg"), self.angles_deg, strict=True))
        numbers["uncertainty_deg"] = self.uncertainty_deg
        if self.position_mm is not None:
            numbers["position_mm"] = self.position_mm
        return {"status": self.status, "reasons": list(self.reasons), **rounded(numbers)}


@dataclass(frozen=True, eq=False)
class Detection(WithTemperatures):
    """A face in a single image."""

    box_px: Array  # left, top, width, height
    confidence: float
    landmarks_px: dict[str, Array]
    pose: ImagePose | None = None

    def as_json(self) -> dict[str, Any]:
        found = rounded(
            {"box_px": self.box_px, "confidence": self.confidence, "landmarks_px": self.landmarks_px}
        )
        found |= self._temperatures_json()
        return found | self.pose.as_json() if self.pose else found


@dataclass(frozen=True, eq=False)
class Registration:
    faces: list[Face]
    faults: tuple[str, ...] = ()  # of the rig, which the frames show whether or not a face was found
    unread: tuple[str, ...] = ()  # the keys and landmarks of an answer that Eyeshine does not know
    states: tuple[str, ...] = ()  # the warnings that are raised for no face in particular
