"""The frames that a calibration is made from: images, videos, a recording or a back end."""

import itertools
import math
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.board import Board
from eyeshine.hardware.calibration import check_camera_names
from eyeshine.hardware.camera import Band
from eyeshine.hardware.capture import Capture, FrameSource, by_light_offset
from eyeshine.hardware.capturing.sequencer import FlashSequencer
from eyeshine.hardware.formats.file_names import check_in_step
from eyeshine.hardware.formats.footage import Footage, FootageFrame
from eyeshine.hardware.formats.recorder import Recorder
from eyeshine.hardware.formats.recording import Recording
from eyeshine.hardware.lenses import LensKind
from eyeshine.hardware.real.rig import real_devices
from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.wake import shows_warm_or_moving_target
from eyeshine.twin.version import TWIN_VERSION

MAX_FRAME_SETS = 300  # longer footage is sampled evenly
CAPTURES_PER_VIEW = 4  # how many may be spent on each view wanted
VIEW_INTERVAL_S = 3.0  # to move the board and hold it still
MAX_LENGTH_MISMATCH = 0.05  # between videos that were stopped one after the other (assumed)
ONLY_CAMERA = "camera"


@dataclass(frozen=True, eq=False)
class FrameSet:
    label: str
    images: dict[str, Array]  # by camera; empty if the rig did not wake
    earlier: dict[str, Array] = field(default_factory=dict)  # just before, to show whether the board moved


@dataclass(frozen=True, eq=False)
class BoardFootage:
    bands: dict[str, Band]  # by camera; the first camera is the rig frame
    frame_sets: Generator[FrameSet, None, None]
    is_continuous: bool  # whether the board may stay in one place for several frame sets
    views_wanted: int | None = None
    lenses: dict[str, LensKind] = field(default_factory=dict)  # where a rig file says


def one_camera_footage(paths: list[Path], camera: str | None) -> BoardFootage:
    """From images, folders and videos, or from one camera of a recording."""
    if not (paths[0] / "recording.json").is_file():
        if camera:
            raise InputError(f"--camera {camera}: is only for a recording")
        return _from_files({ONLY_CAMERA: list(map(Footage.at, paths))})
    if len(paths) > 1:
        raise InputError(f"{paths[0]}: is a recording, which must be given alone")
    footage = recorded_footage(paths[0])
    name = camera or next(iter(footage.bands))
    if name not in footage.bands or (camera is None and len(footage.bands) > 1):
        raise InputError(f"{paths[0]}: choose one of its cameras with --camera: {', '.join(footage.bands)}")
    frame_sets = (
        FrameSet(each.label, _only(name, each.images), _only(name, each.earlier))
        for each in footage.frame_sets
    )
    return replace(footage, bands={name: footage.bands[name]}, frame_sets=frame_sets)


def rig_footage(
    cameras: list[str] | None,
    backend: str | None,
    recording: Path | None,
    rig: Path | None,
    board: Board,
    seed: int,
    views: int,
) -> BoardFootage:
    """From NAME=PATH for each camera, from a back end or from a recording."""
    if cameras and (backend or recording):
        raise InputError("give either NAME=PATH for each camera, or --backend or --recording")
    if cameras:
        return named_footage(cameras)
    if backend:
        return live_footage(
            backend, read_rig(rig, simulated=backend == "twin"), board, seed, recording, views
        )
    if recording:
        return recorded_footage(recording)
    raise InputError("give NAME=PATH for each camera, --recording to read views or --backend to capture them")


def named_footage(arguments: list[str]) -> BoardFootage:
    """From NAME=PATH for each camera."""
    pairs = [argument.partition("=")[::2] for argument in arguments]
    for argument, (_, path) in zip(arguments, pairs, strict=True):
        if not path:
            raise InputError(f"{argument}: expected NAME=PATH, with a folder of images or a video")
    try:
        check_camera_names([name for name, _ in pairs])
    except ValueError as error:
        raise InputError(f"NAME=PATH: {error}") from error
    return _from_files({name: [Footage.at(path, name)] for name, path in pairs})


def recorded_footage(folder: Path) -> BoardFootage:
    recording = Recording(folder, with_assumed_geometry=True)
    captures = itertools.islice(recording, 0, None, _step(len(recording)))
    frame_sets = (_frame_set(number, capture) for number, capture, _ in captures)
    cameras = recording.calibration.cameras if recording.calibration else {}
    lenses = {name: camera.lens for name, camera in cameras.items()}
    bands = _bands_of(next(iter(recording))[1].sources)
    return BoardFootage(bands, frame_sets, is_continuous=True, lenses=lenses)


def live_footage(
    backend: str, rig: Rig, board: Board, seed: int, record: Path | None, views: int
) -> BoardFootage:
    recorder, is_real = Recorder(record, ends_by_interrupt=True) if record else None, backend != "twin"

    def frame_sets() -> Generator[FrameSet, None, None]:
        source = _from_the_rig(rig) if is_real else _from_the_twin(rig, board, seed)
        with recorder or nullcontext(), closing(source) as captures:
            for number, capture in enumerate(itertools.islice(captures, CAPTURES_PER_VIEW * views)):
                if recorder:  # with the calibration that held until now
                    geometry = rig.geometry if is_real else "measured"
                    whence: dict[str, Any] = (
                        {} if is_real else {"is_rendered": True, "twin_version": TWIN_VERSION}
                    )
                    recorder.add(capture, rig.calibration, geometry=geometry, private=is_real, **whence)
                yield _frame_set(number, capture)

    bands = {name: camera.band for name, camera in rig.cameras.items()}
    lenses = {name: camera.lens for name, camera in rig.cameras.items()}
    return BoardFootage(bands, frame_sets(), is_continuous=True, views_wanted=views, lenses=lenses)


def _from_files(given: dict[str, list[Footage]]) -> BoardFootage:
    counts = {name: sum(each.count() for each in own) for name, own in given.items()}
    fewest, most = min(counts.values()), max(counts.values())
    has_video = not all(each.is_stills for own in given.values() for each in own)
    if most - fewest > (MAX_LENGTH_MISMATCH * most if has_video else 0):
        listed = ", ".join(f"{name} has {count}" for name, count in counts.items())
        raise InputError(f"the nth frames of all cameras belong together, but their numbers differ: {listed}")
    if not has_video:
        check_in_step({name: [file for each in own for file in each.files] for name, own in given.items()})
    step = _step(fewest)

    def sampled(own: list[Footage]) -> Iterator[FootageFrame]:
        return (frame for each in own[:: step if len(own) == fewest else 1] for frame in each.frames(step))

    frame_sets = (
        FrameSet(
            str(frames[0].name), dict(zip(given, (f.grey().astype(np.float32) for f in frames), strict=True))
        )
        for frames in zip(*map(sampled, given.values()), strict=False)
    )
    return BoardFootage(_bands(given), frame_sets, is_continuous=has_video or step > 1)


def _step(frame_sets: int) -> int:
    return max(math.ceil(frame_sets / MAX_FRAME_SETS), 1)


def _only(name: str, images: dict[str, Array]) -> dict[str, Array]:
    return {name: images[name]} if name in images else {}


def _bands(names: Iterable[str]) -> dict[str, Band]:
    return {name: "thermal" if name.lower() == "thermal" else "nir" for name in names}


def _bands_of(sources: Mapping[str, FrameSource]) -> dict[str, Band]:
    return {source.camera: source.band for source in sources.values()}


def _frame_set(number: int, capture: Capture) -> FrameSet:
    if not capture.is_whole:
        return FrameSet(f"capture {number}", {})
    # Light from near the lens casts no shadows into a target's holes.
    own = {camera: by_light_offset(capture.sources, camera) for camera in _bands_of(capture.sources)}
    images = {camera: capture.frames[names[0]].pixels for camera, names in own.items()}
    earlier = {camera: capture.frames[names[-1]].pixels for camera, names in own.items() if len(names) > 1}
    return FrameSet(f"capture {number}", images, earlier)


def _from_the_twin(rig: Rig, board: Board, seed: int) -> Generator[Capture, None, None]:
    # Here, so that the real back end runs without the twin.
    from eyeshine.twin.devices import twin_devices
    from eyeshine.twin.room.calibration_target import target_worlds

    for world in target_worlds(board, rig, seed):
        yield FlashSequencer(twin_devices(world), rig.timing, shows_warm_or_moving_target).capture()


def _from_the_rig(rig: Rig) -> Generator[Capture, None, None]:
    with real_devices(rig) as devices:
        sequencer = FlashSequencer(devices, rig.timing, shows_warm_or_moving_target)
        while True:
            yield sequencer.capture()
            devices.clock.sleep(max(VIEW_INTERVAL_S, sequencer.budget.wait_s))
