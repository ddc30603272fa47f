"""Captures on disk, with the calibration that the rig believed (docs/formats.md)."""

import hashlib
import struct
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from pydantic import Field, field_validator

from eyeshine.hardware.calibration import Calibration, check_names
from eyeshine.hardware.camera import MAX_SIDE_PX, Camera
from eyeshine.hardware.capture import Capture, Frame, FrameSource
from eyeshine.hardware.face.landmarks import FRONTAL_CAMERA
from eyeshine.hardware.face.truth import FaceTruth, Truth
from eyeshine.hardware.rig.description import Geometry
from eyeshine.hardware.rig.reading import PRESETS, read_rig
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import Document, Settings, read_json
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import atomically, check_unused, write_text
from eyeshine.hardware.support.json_values import json_bytes

FIRST_TWIN = 1  # the version of the twin behind whatever names none
MAX_FRAMES = 128  # in a capture
TRUTH_FILE, _TRUE_FRONTAL = "truth.json", "truth_frontal{}.png"
_MAX_TRUTH_BYTES = 20_000_000
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_OVERHEAD_BYTES = 1_000_000


class Shard(Settings):
    part: int = Field(ge=1)
    parts: int = Field(ge=1)
    whole: str  # a digest of what is being rendered, which all the parts share


class Manifest(Settings):
    format_version: Literal[1, 2, 3]
    layout: Literal["three_cameras", "one_camera"] | None = None  # version 1
    calibrated: bool = True
    accept_without_liveness: bool = False  # as the rig file said
    geometry: Geometry = "measured"  # likewise
    is_rendered: bool = False
    twin_version: int | None = Field(default=None, ge=1)
    is_live: bool = False  # it had no planned length, so what it holds is of use even if it was cut off
    captures: int | None = Field(default=None, ge=0)  # written last of all, from version 3 on
    shard: Shard | None = None

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        if not (folder / "recording.json").is_file():
            raise InputError(f"{folder}: not a recording: it has no recording.json")
        return Document.read(folder / "recording.json").validate(cls)


class _CaptureFile(Settings):
    times_s: dict[str, float] = Field(min_length=1, max_length=MAX_FRAMES)
    sources: dict[str, FrameSource] | None = None  # version 1 had none
    continues: bool
    exposures_s: dict[str, Annotated[float, Field(gt=0, le=10)]] = Field(default={}, max_length=MAX_FRAMES)

    @field_validator("times_s")
    @classmethod
    def _names_files(cls, times_s: dict[str, float]) -> dict[str, float]:
        check_names(times_s, longest=80)
        return times_s


def _version_1_sources(layout: str | None) -> dict[str, FrameSource]:
    """Version 1 knew two rigs, whose frames' names said how they were taken."""
    return read_rig(PRESETS["li" if layout == "one_camera" else "paper"]).schedule.sources


def encode_png(pixels: Array) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()


def capture_files(capture: Capture) -> dict[str, bytes]:
    times_s = {name: frame.time_s for name, frame in capture.frames.items()}
    exposures_s = {name: frame.exposure_s for name, frame in capture.frames.items() if frame.exposure_s}
    described = _CaptureFile(
        times_s=times_s, sources=dict(capture.sources), continues=capture.continues, exposures_s=exposures_s
    )
    files = {f"{name}.png": encode_png(frame.pixels) for name, frame in capture.frames.items()}
    return files | {"capture.json": described.model_dump_json(indent=2).encode()}


def truth_files(truth: Truth) -> dict[str, bytes]:
    views = {
        _TRUE_FRONTAL.format(index): counts_png(face.frontal)
        for index, face in enumerate(truth.faces)
        if face.frontal is not None
    }
    without_views = replace(truth, faces=[replace(face, frontal=None) for face in truth.faces])
    return views | {TRUTH_FILE: json_bytes(without_views.as_json())}


class RecordingWriter:
    """Starts a recording in a new or empty folder. Each capture appears whole or not at all.

    The recording counts as cut off until `finish` is called.
    A camera whose lens is not known has no calibration. A private recording can be read by its owner alone.
    """

    def __init__(
        self, folder: Path, calibration: Calibration | None, *, private: bool = False, **settings: Any
    ) -> None:
        """`settings` are keys of the manifest."""
        check_unused(folder)
        self._private = private
        if private:
            _make_private(folder)
        self._folder, self._calibration, self._count = folder, calibration, 0
        if calibration:
            calibration.write(folder / "calibration.json")
        self._manifest = Manifest(format_version=3, calibrated=bool(calibration), **settings)
        self._write_manifest()

    def __len__(self) -> int:
        return self._count

    def add(
        self, capture: Capture, calibration: Calibration | None, extras: Mapping[str, bytes] = {}
    ) -> None:
        self.add_files(self._count, {**capture_files(capture), **extras}, calibration)

    def add_files(
        self, number: int, files: Mapping[str, bytes], calibration: Calibration | None = None
    ) -> None:
        with atomically(self._folder / f"{number:06d}") as draft:
            draft.mkdir(0o700 if self._private else 0o777)
            for name, content in files.items():
                (draft / name).touch(0o600 if self._private else 0o666)
                (draft / name).write_bytes(content)
            if calibration and not calibration.is_same_as(self._calibration):
                calibration.write(draft / "calibration.json")
            self._restrict(draft)
        self._count += 1

    def finish(self) -> None:
        # An interrupt may have come between a capture's appearing and its being counted.
        count = sum(path.name.isdecimal() for path in self._folder.iterdir())
        self._manifest = self._manifest.model_copy(update={"captures": count})
        self._write_manifest()

    def _write_manifest(self) -> None:
        write_text(self._folder / "recording.json", self._manifest.model_dump_json(exclude_none=True) + "\n")
        self._restrict(self._folder)

    def _restrict(self, folder: Path) -> None:
        for path in folder.glob("*.json") if self._private else ():
            path.chmod(0o600)


def _make_private(folder: Path) -> None:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)  # it may be there already, empty
    except OSError as error:
        raise InputError(f"{folder}: cannot be made a private folder: {error.strerror}") from error


class Recording:
    """One that lacks captures is refused, unless `shortfall` says why it may lack some.

    With assumed geometry it has no calibration, since poses through that would look right and be wrong.
    """

    def __init__(self, folder: Path | str, *, with_assumed_geometry: bool = False) -> None:
        manifest = Manifest.read(folder := Path(folder))
        self.accept_without_liveness = manifest.accept_without_liveness
        self.is_rendered = manifest.is_rendered
        self.twin_version = manifest.twin_version or (FIRST_TWIN if self.is_rendered else None)
        is_calibrated = manifest.calibrated and manifest.layout != "one_camera"
        self._stored = Calibration.read(folder / "calibration.json") if is_calibrated else None
        self._withholds = manifest.geometry == "assumed" and not with_assumed_geometry
        self.calibration = None if self._withholds else self._stored
        self._usual_sources = _version_1_sources(manifest.layout) if manifest.format_version == 1 else None
        numbered = [path for path in folder.iterdir() if path.name.isdecimal() and path.is_dir()]
        self.folder = folder
        self.capture_folders = dict(sorted((int(path.name), path) for path in numbered))
        self.shortfall = self._checked_shortfall(manifest)

    def _checked_shortfall(self, manifest: Manifest) -> str | None:
        if not (count := len(self)):
            raise InputError(f"{self.folder}: holds no capture")
        way_out = f'to take it as it is, set "captures": {count} in its recording.json'
        if manifest.captures is not None:
            if count != manifest.captures:
                raise InputError(
                    f"{self.folder}: holds {count} of its {manifest.captures} captures; {way_out}"
                )
            return None
        if manifest.format_version < 3:  # only its numbering can tell
            missing = max(self.capture_folders) + 1 - count
            return f"the recording lacks {missing} of its numbered captures; {way_out}" if missing else None
        if not manifest.is_live:
            raise InputError(
                f"{self.folder}: is unfinished: the command that wrote it was cut off after {count} captures;"
                f" make it again, or {way_out}"
            )
        return f"the recording was cut off after {count} captures; {way_out}"

    def __len__(self) -> int:
        return len(self.capture_folders)

    def times_s(self) -> Array:
        """Of the captures, as `Capture.time_s` gives them, without reading their frames."""
        times_s = []
        for folder in self.capture_folders.values():
            described = Document.read(folder / "capture.json").validate(_CaptureFile)
            sources, own = described.sources or self._usual_sources or {}, described.times_s
            thermal = (own[name] for name, each in sources.items() if each.band == "thermal" and name in own)
            times_s.append(next(thermal, max(own.values())))
        return np.array(times_s)

    def fingerprint(self) -> str:
        """Tells one recording from another, by its length and its first capture."""
        digest = hashlib.sha256(str(len(self)).encode())
        for _, capture, _ in islice(self, 1):
            for frame in capture.frames.values():
                digest.update(frame.pixels.tobytes())
        return digest.hexdigest()[:16]

    def __iter__(self) -> Iterator[tuple[int, Capture, Calibration | None]]:
        """Each capture with its number and the calibration that holds for it."""
        return ((number, *self.read(number)) for number in self.capture_folders)

    def read(self, number: int) -> tuple[Capture, Calibration | None]:
        folder = self.capture_folders[number]
        own = folder / "calibration.json"
        calibration = Calibration.read(own) if own.exists() else self._stored
        capture = self._capture(folder, calibration)
        capture = replace(capture, continues=capture.continues and number - 1 in self.capture_folders)
        return capture, None if self._withholds else calibration

    def has_frame(self, number: int, name: str) -> bool:
        return (self.capture_folders[number] / f"{name}.png").is_file()

    def capture_truth(self, number: int) -> Truth | None:
        """None unless `eyeshine render` made that capture."""
        if not (path := self.capture_folders[number] / TRUTH_FILE).exists():
            return None
        truth, faces = Truth.from_json(read_json(path, _MAX_TRUTH_BYTES, "render"), str(path)), []
        for index, face in enumerate(truth.faces):
            view = path.with_name(_TRUE_FRONTAL.format(index))
            frontal = _read_frame(view, FRONTAL_CAMERA).astype(np.float32) if view.exists() else face.frontal
            faces.append(replace(face, frontal=frontal))
        return replace(truth, faces=faces)

    def truths(self, number: int) -> list[FaceTruth]:
        if (truth := self.capture_truth(number)) is None:
            raise InputError(f"{self.capture_folders[number]}: has no {TRUTH_FILE}")
        return truth.faces

    def _capture(self, folder: Path, calibration: Calibration | None) -> Capture:
        document = Document.read(folder / "capture.json")
        described, frames = document.validate(_CaptureFile), {}
        sources = described.sources or self._usual_sources
        if sources is None:
            raise document.error(["sources"], "is missing")
        thermal = {name for name, source in sources.items() if source.band == "thermal"}
        if described.times_s.keys() not in (sources.keys(), thermal):
            raise document.error(
                ["times_s"], f"must name all of {', '.join(sources)}, or the thermal frames alone"
            )
        for name in (name for name in sources if name in described.times_s):
            source = sources[name]
            if calibration and source.camera not in calibration.names(source.band):
                cause = f"the calibration has no {source.band} camera called {source.camera!r:.40}"
                raise document.error(["sources", name], cause)
            pixels = _read_frame(folder / f"{name}.png", calibration[source.camera] if calibration else None)
            if name in thermal and self._usual_sources and pixels.dtype != np.uint16:
                raise InputError(
                    f"{folder / name}.png: has 8 bits a pixel; this recording's thermal frames need 16"
                )
            frames[name] = Frame(pixels, described.times_s[name], described.exposures_s.get(name))
        return Capture(frames, sources, described.continues)


def _read_frame(path: Path, camera: Camera | None) -> Array:
    most = camera.shape if camera else (MAX_SIDE_PX, MAX_SIDE_PX)
    try:
        with path.open("rb") as file:
            content = file.read(8 * most[0] * most[1] + _PNG_OVERHEAD_BYTES)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if len(content) < 24 or not content.startswith(_PNG_SIGNATURE):
        raise InputError(f"{path}: not a PNG file")
    width, height = struct.unpack(">II", content[16:24])  # before decoding, which a huge image would stall
    if max(width, height) > MAX_SIDE_PX and not camera:
        raise InputError(f"{path}: is {width}x{height}, past the limit of {MAX_SIDE_PX} a side")
    if camera and (height, width) != camera.shape:
        calibrated = f"{camera.width_px}x{camera.height_px}"
        raise InputError(f"{path}: is {width}x{height}, but its camera is calibrated for {calibrated}")
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError(f"{path}: truncated or damaged")
    if pixels.ndim == 3:
        if np.ptp(pixels[..., :3], axis=2).any():
            raise InputError(f"{path}: is in colour; frames must be the camera's grey values")
        pixels = pixels[..., 0].copy()
    return pixels


def counts_png(counts: Array) -> bytes:
    return encode_png(np.rint(np.nan_to_num(counts).clip(0, 65535)).astype(np.uint16))
