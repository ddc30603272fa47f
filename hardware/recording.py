"""Captures on disk, with the calibration that the rig believed (docs/formats.md)."""

import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, Self

import cv2
import numpy as np
from pydantic import model_validator

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.camera import MAX_SIDE_PX, Camera
from eyeshine.hardware.capture import FRAME_SETS, Capture, Frame
from eyeshine.hardware.documents import Document, Settings
from eyeshine.hardware.rig_file import Layout
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import atomically, write_text

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_OVERHEAD_BYTES = 1_000_000


class _Manifest(Settings):
    format_version: Literal[1]
    layout: Layout = "three_cameras"
    accept_without_liveness: bool = False  # as the rig file said


class _CaptureFile(Settings):
    times_s: dict[str, float]
    continues: bool

    @model_validator(mode="after")
    def _names_whole_captures(self) -> Self:
        if set(self.times_s) not in map(set, FRAME_SETS):
            raise ValueError(
                f"times_s must name thermal alone, nir1_face alone or all of {', '.join(FRAME_SETS[0])}"
            )
        return self


def encode_png(pixels: Array) -> bytes:
    return cv2.imencode(".png", pixels)[1].tobytes()


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: already exists and is not an empty folder; nothing was overwritten")


class RecordingWriter:
    """Starts a recording in a new or empty folder. Each capture appears whole or not at all.

    A rig with one camera has no calibration. A private recording can be read by its owner alone.
    """

    def __init__(
        self,
        folder: Path,
        calibration: Calibration | None,
        *,
        accept_without_liveness: bool = False,
        private: bool = False,
    ) -> None:
        check_unused(folder)
        self._private = private
        if private:
            _make_private(folder)
        self._folder, self._calibration, self._count = folder, calibration, 0
        if calibration:
            calibration.write(folder / "calibration.json")
        manifest = _Manifest(format_version=1, layout="three_cameras" if calibration else "one_camera")
        if accept_without_liveness:  # otherwise left out, so that earlier releases can read the file
            manifest = manifest.model_copy(update={"accept_without_liveness": True})
        write_text(folder / "recording.json", manifest.model_dump_json(exclude_unset=True) + "\n")
        self._restrict(folder)

    def __len__(self) -> int:
        return self._count

    def add(
        self, capture: Capture, calibration: Calibration | None, extras: Mapping[str, bytes] = {}
    ) -> None:
        times_s = {name: frame.time_s for name, frame in capture.frames.items()}
        files = {f"{name}.png": encode_png(frame.pixels) for name, frame in capture.frames.items()}
        described = _CaptureFile(times_s=times_s, continues=capture.continues)
        files["capture.json"] = described.model_dump_json(indent=2).encode()
        with atomically(self._folder / f"{self._count:06d}") as draft:
            draft.mkdir(0o700 if self._private else 0o777)
            for name, content in {**files, **extras}.items():
                (draft / name).touch(0o600 if self._private else 0o666)
                (draft / name).write_bytes(content)
            if calibration and not calibration.is_same_as(self._calibration):
                calibration.write(draft / "calibration.json")
            self._restrict(draft)
        self._count += 1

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
    def __init__(self, folder: Path) -> None:
        if not (folder / "recording.json").is_file():
            raise InputError(f"{folder}: not a recording: it has no recording.json")
        manifest = Document.read(folder / "recording.json").validate(_Manifest)
        has_one_camera = manifest.layout == "one_camera"
        self.accept_without_liveness = manifest.accept_without_liveness
        self.calibration = None if has_one_camera else Calibration.read(folder / "calibration.json")
        numbered = [path for path in folder.iterdir() if path.name.isdecimal() and path.is_dir()]
        self._folders = sorted(numbered, key=lambda path: int(path.name))

    def __len__(self) -> int:
        return len(self._folders)

    def __iter__(self) -> Iterator[tuple[int, Capture, Calibration | None]]:
        """Each capture with its number and the calibration that holds for it."""
        previous = None
        for folder in self._folders:
            number, own = int(folder.name), folder / "calibration.json"
            calibration = Calibration.read(own) if own.exists() else self.calibration
            described = Document.read(folder / "capture.json").validate(_CaptureFile)
            if ("thermal" in described.times_s) != (calibration is not None):
                raise InputError(
                    f"{folder / 'capture.json'}: times_s: these are not the frames of the recording's layout"
                )
            frames = {
                name: Frame(
                    _read_frame(
                        folder / f"{name}.png", calibration[name.split("_")[0]] if calibration else None
                    ),
                    time_s,
                )
                for name, time_s in described.times_s.items()
            }
            if calibration and frames["thermal"].pixels.dtype != np.uint16:
                raise InputError(f"{folder / 'thermal.png'}: has 8 bits a pixel; thermal frames need 16")
            yield number, Capture(frames, described.continues and previous == number - 1), calibration
            previous = number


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
