"""What was really there in one capture, as plain data. A tracker knows little of it, and the twin all."""

import base64
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, PlainValidator, RootModel

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.face.events import CLOSED_SHARE, Event
from eyeshine.hardware.face.gaze import gaze_in_rig_deg, lid_gaps_mm
from eyeshine.hardware.face.landmarks import EYES, FRONTAL_CAMERA
from eyeshine.hardware.face.orders import IBUG_68, LID_CONTOURS
from eyeshine.hardware.flawed_camera import FlawedCamera, Ripple, with_ripples
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.rig.irradiance import Irradiance
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.json_values import rounded

ExposureFault = Literal["nearly_black", "burnt_out"]


def _shaped(*shape: int, may_be_unknown: bool = False, kind: type = float) -> PlainValidator:
    """How an array is read from JSON. A point behind a camera has no pixel, which is null there."""

    def checked(given: Any) -> Array:
        with suppress(TypeError, ValueError, OverflowError):
            if np.isfinite(array := np.array(given, float).reshape(shape)).all() or may_be_unknown:
                return array.astype(kind)
        raise ValueError(f"expected numbers in the shape {shape}")

    return PlainValidator(checked)


_Pair = Annotated[Array, _shaped(2)]
_Place = Annotated[Array, _shaped(3)]
_Places = Annotated[Array, _shaped(2, 3)]
_Pixel = Annotated[Array, _shaped(2, may_be_unknown=True)]
_Pixels = Annotated[Array, _shaped(-1, 2, may_be_unknown=True)]


@dataclass(frozen=True)
class PersonTraits:
    age_years: float
    sex: str
    skin_darkness: float
    hair: str
    beard: str
    pupil_mm: float
    eyewear: str


@dataclass(frozen=True)
class SkinTruth:
    temperatures_c: dict[str, float]  # of the skin itself, under whatever covers it
    hidden: tuple[str, ...]  # from every radiometric camera


@dataclass(frozen=True)
class PupilSignal:
    """How well a pupil shows in the frame that is lit from nearest the lens."""

    contrast: float  # above zero for a bright pupil; zero under glare, which is not the pupil's light
    contrast_swing: float | None  # less that in the frame lit from furthest off; None with one frame
    snr: float
    under_glare: bool
    under_glare_in_any_frame: bool


@dataclass(frozen=True, eq=False)
class NirTruth:
    """A face before one NIR camera, at the moment of the frame in which pupils are measured."""

    frame: str
    origin_mm: _Place
    pupils_mm: _Places
    apparent_pupils_mm: _Places  # through any spectacles
    pupils: dict[str, PupilSignal]  # by eye, of those in sight
    skin_snr: float | None


@dataclass(frozen=True, eq=False)
class Contour:
    """Points of the skin in a fixed order, a row for each."""

    points_mm: Annotated[Array, _shaped(-1, 3)]
    points_px: dict[str, _Pixels]  # by camera
    visible: dict[str, Annotated[Array, _shaped(-1, kind=bool)]]  # likewise
    frames_px: dict[str, _Pixels] = field(default_factory=dict)  # by frame, at its own time

    def __post_init__(self) -> None:
        rows = [*self.points_px.values(), *self.visible.values(), *self.frames_px.values()]
        if (
            any(len(each) != len(self.points_mm) for each in rows)
            or self.visible.keys() != self.points_px.keys()
        ):
            raise ValueError("its lists are not of the same points and cameras")


@dataclass(frozen=True, eq=False)
class FaceTruth:
    """What is not known is None or empty."""

    rig_from_head: Annotated[Transform, PlainValidator(lambda pose: pose)]
    identity: int = 0
    has_position: bool = True  # some trackers give angles alone
    gaze_deg: _Pair | None = None
    pupil_mm: float | None = None
    lids_closed: float | None = None
    landmarks_mm: dict[str, _Place] = field(default_factory=dict)
    # By camera, then by name; as if no spectacles bent the light.
    landmarks_px: dict[str, dict[str, _Pixel]] = field(default_factory=dict)
    visible: dict[str, dict[str, bool]] = field(default_factory=dict)  # likewise
    # By frame: at its own time, and with the pupils seen through any spectacles.
    frames_px: dict[str, dict[str, _Pixel]] = field(default_factory=dict)
    glare_px: dict[str, _Pixels] = field(default_factory=dict)  # by frame: where spectacles mirror the LEDs
    ibug68: Contour | None = None
    lids: dict[str, Contour] = field(default_factory=dict)  # by eye
    # By frame, then by eye: those of the rig's lamps that show.
    glints_px: dict[str, dict[str, _Pixels]] = field(default_factory=dict)
    face_width_px: float | None = None  # in the main camera's image, whatever the pose
    # With a thermal camera: FRONTAL_CAMERA's view without noise, in its counts less their offset.
    frontal: Annotated[Array, PlainValidator(lambda view: view)] | None = None
    frontal_mask: Annotated[Array, PlainValidator(lambda mask: mask)] | None = None  # from forehead to chin
    skin: SkinTruth | None = None  # with a radiometric camera
    traits: PersonTraits | None = None
    nir: dict[str, NirTruth] = field(default_factory=dict)  # by camera
    thermal_snr: float | None = None  # in the main camera
    zone: str | None = None  # that the gaze meets; None with closed eyes, or where no zones are known
    step: str | None = None  # of the person's script, in words

    @property
    def eyes_closed(self) -> bool | None:
        return None if self.lids_closed is None else bool(self.lids_closed >= CLOSED_SHARE)

    @property
    def gaze_rig_deg(self) -> Array | None:
        return None if self.gaze_deg is None else gaze_in_rig_deg(self.rig_from_head, self.gaze_deg)

    @property
    def eye_openings_mm(self) -> dict[str, float]:
        return lid_gaps_mm(self.rig_from_head, self.landmarks_mm)

    @property
    def eyes_mm(self) -> Array | None:
        has_both = self.landmarks_mm.keys() >= {*EYES}
        return np.array([self.landmarks_mm[eye] for eye in EYES]) if has_both else None

    def points_in(self, camera: str, frame: str | None = None) -> tuple[dict[str, Array], dict[str, bool]]:
        """Every named point's pixel, at the capture's time or else at a frame's, and whether it shows."""
        points_px, visible = dict[str, Array](), dict[str, bool]()
        contours = [
            (IBUG_68, self.ibug68),
            *((LID_CONTOURS.get(eye, ()), own) for eye, own in self.lids.items()),
        ]
        for names, contour in contours:
            if contour and camera in contour.visible:
                rows_px = contour.frames_px.get(frame or "", contour.points_px[camera])
                points_px |= zip(names, rows_px, strict=False)
                visible |= zip(names, contour.visible[camera].tolist(), strict=False)
        own_px = self.frames_px.get(frame or "", self.landmarks_px.get(camera, {}))
        return points_px | own_px, visible | self.visible.get(camera, {})

    @property
    def visible_shares(self) -> dict[str, float]:
        """Of its landmarks, by camera."""
        return {camera: sum(own.values()) / len(own) for camera, own in self.visible.items() if own}


@dataclass(frozen=True, eq=False)
class Truth:
    faces: list[FaceTruth]
    calibration: Calibration | None = None  # the true one
    mirrored: tuple[str, ...] = ()  # the cameras whose frames are
    faults: list[str] | None = None  # the reasons that the rig's real faults call for
    irradiance: Irradiance | None = None  # of the rig, at the worst place
    exposure_faults: dict[str, ExposureFault] = field(default_factory=dict)  # by frame
    scenario: str | None = None
    seed: int | None = None
    case: int | None = None
    events: tuple[Event, ...] | None = None  # those that are open at this moment

    def as_shown(self, camera: str, points_px: Array) -> Array:
        """From the lens's image to the frames, which a fault may mirror; or back."""
        if self.calibration is None or camera not in self.mirrored:
            return points_px
        return np.multiply(points_px, (-1, 1)) + (self.calibration[camera].width_px - 1, 0)

    def as_json(self) -> dict[str, Any]:
        """As in truth.json (docs/formats.md), with the frontal views within it."""
        cameras = self.calibration.cameras if self.calibration else {}
        ripples = {name: each.ripple for name, each in cameras.items() if isinstance(each, FlawedCamera)}
        return {"format_version": 2, **vars(self), "ripples": ripples} | {
            "faces": list(map(_face_as_json, self.faces)),
            "calibration": self.calibration and self.calibration.model_dump(mode="json"),
            "irradiance": self.irradiance and vars(self.irradiance),
            "events": self.events and list(map(vars, self.events)),
        }

    @classmethod
    def from_json(cls, data: Any, source: str = "the truth") -> "Truth":
        """`source` names it in errors."""
        document = Document(source, data)
        stored, faces = document.validate(_StoredTruth), []
        for number, face in enumerate(stored.faces):
            skin = SkinTruth(face.temperatures_c, face.hidden_regions) if face.temperatures_c else None
            pose = Transform.from_angles((face.yaw_deg, face.pitch_deg, face.roll_deg), face.position_mm)
            views = {"frontal": face.frontal, "frontal_mask": face.frontal_mask}
            faces.append(data["faces"][number] | views | {"rig_from_head": pose, "skin": skin})
        calibration = stored.calibration and Calibration.from_document(
            document, stored.calibration, ["calibration"]
        )
        keys = data | {
            "faces": faces,
            "calibration": with_ripples(calibration, stored.ripples) if calibration else None,
        }
        return document.validate(_TruthModel, keys).root


_DIGITS = 6  # so that a recording is scored as its scenario is


def _face_as_json(face: FaceTruth) -> dict[str, Any]:
    numbers = vars(face) | dict(
        zip(("yaw_deg", "pitch_deg", "roll_deg"), face.rig_from_head.as_angles(), strict=True)
    )
    pose, skin, view, mask = (
        numbers.pop(key) for key in ("rig_from_head", "skin", "frontal", "frontal_mask")
    )
    numbers |= {
        "position_mm": pose.translation_mm,
        "gaze_rig_deg": face.gaze_rig_deg,
        "eye_openings_mm": face.eye_openings_mm,
        "eyes_closed": face.eyes_closed,
    }
    keys = rounded(numbers, _DIGITS) | {"identity": face.identity}
    if skin:
        keys |= {"temperatures_c": rounded(skin.temperatures_c, _DIGITS), "hidden_regions": skin.hidden}
    if view is not None:
        keys["frontal"] = base64.b64encode(np.rint(view.clip(0, 65535)).astype("<u2").tobytes()).decode()
    if mask is not None:
        keys["frontal_mask"] = base64.b64encode(np.packbits(mask).tobytes()).decode()
    return keys


def _view(text: Any) -> Array:
    return np.frombuffer(base64.b64decode(str(text)), "<u2").reshape(FRONTAL_CAMERA.shape).astype(np.float32)


def _mask(text: Any) -> Array:
    return (
        np.unpackbits(np.frombuffer(base64.b64decode(str(text)), np.uint8)).reshape(FRONTAL_CAMERA.shape) > 0
    )


class _StoredFace(BaseModel, allow_inf_nan=False):
    """The keys that are not a FaceTruth's fields as they stand."""

    yaw_deg: float
    pitch_deg: float
    roll_deg: float
    position_mm: _Place
    temperatures_c: dict[str, float] = {}
    hidden_regions: tuple[str, ...] = ()
    frontal: Annotated[Array, PlainValidator(_view)] | None = None
    frontal_mask: Annotated[Array, PlainValidator(_mask)] | None = None


class _StoredTruth(BaseModel, allow_inf_nan=False):
    format_version: Literal[1, 2]
    faces: list[_StoredFace]
    calibration: dict[str, Any] | None = None
    ripples: dict[str, Ripple] = {}


class _TruthModel(RootModel[Truth], allow_inf_nan=False):
    pass
