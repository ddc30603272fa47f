"""Plays a recording through a pipeline, and keeps what the scoring needs of each result."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.landmarks import FIVE_POINTS
from eyeshine.hardware.formats.recording import Recording
from eyeshine.hardware.formats.trajectory import Trajectory
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.running.isolated_pipeline import IsolatedPipeline
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.own_pipeline import GuardedPipeline, pipeline_named
from eyeshine.scenarios.running.runner import Options

_Pipeline = GuardedPipeline | IsolatedPipeline
_MAX_SAMPLED = 150


@dataclass(frozen=True, eq=False)
class Replayed:
    number: int
    time_s: float
    take: int  # counts the breaks in the recording; each take has a pipeline of its own
    calibration: Calibration
    flashed: bool
    faces: list[Face]
    error: str | None
    faces_alone: dict[str, list[Face]]  # by camera, if each was also fitted alone
    errors_alone: dict[str, str]
    continues: bool = False


def replay(
    recording: Recording, options: Options, isolation: Isolation, each_alone: bool
) -> Iterator[Replayed]:
    def started(calibration: Calibration, worker: Isolation) -> _Pipeline:
        if options.is_isolated:
            return IsolatedPipeline(options.method, calibration, worker, options.case_timeout_s)
        return pipeline_named(options.method, calibration)

    believed, take, current = _believed(options.calibration), -1, None
    with closing(Isolation()) as apart:  # so that a crash on one camera alone does not reach the main result
        for number, capture, own in recording:
            if own is None:
                raise InputError(
                    f"{recording.folder}: has no measured calibration, so no pose; import its frames with one"
                )
            if current is None or not capture.continues or not (own is current or own.is_same_as(current)):
                take, current, calibration = take + 1, own, believed(own)
                whole = started(calibration, isolation)
                alone = {
                    name: started(Calibration.of({name: camera}), apart)
                    for name, camera in calibration.cameras.items()
                    if each_alone
                }
            faces = _faces(whole, capture)
            faces_alone = {
                name: _faces(pipeline, _of_camera(capture, name))
                for name, pipeline in alone.items()
                if capture.of_camera(name)
            }
            errors = {name: pipeline.error for name, pipeline in alone.items() if pipeline.error}
            yield Replayed(
                number,
                capture.time_s,
                take,
                calibration,
                capture.flashed,
                faces,
                whole.error,
                faces_alone,
                errors,
                capture.continues,
            )


def poses_of(timed_faces: Iterable[tuple[float, list[Face]]]) -> Trajectory | None:
    """Of the captures that show one face."""
    poses = {time_s: faces[0].rig_from_head for time_s, faces in timed_faces if len(faces) == 1}
    if not poses:
        return None
    rotations = Rotation.from_matrix([pose.rotation for pose in poses.values()])
    return Trajectory(
        np.array([*poses]), rotations, np.array([pose.translation_mm for pose in poses.values()])
    )


def built_in_poses(recording: Recording, replayed: Sequence[Replayed]) -> Trajectory | None:
    """What the built-in method finds in a sample of the same captures."""

    def faces_in(each: Replayed) -> list[Face]:
        return pipeline_named("unfiltered", each.calibration).register(recording.read(each.number)[0]).faces

    return poses_of((each.time_s, faces_in(each)) for each in replayed[:: -(-len(replayed) // _MAX_SAMPLED)])


def _believed(path: Path | None) -> Callable[[Calibration], Calibration]:
    given = Calibration.read(path) if path else None

    def in_place_of(own: Calibration) -> Calibration:
        if given is None:
            return own
        for name, camera in own.cameras.items():
            if name not in given.names(camera.band) or given[name].shape != camera.shape:
                size = f"{camera.width_px}x{camera.height_px}"
                raise InputError(f"{path}: has no {camera.band} camera of {size} called {name}")
        return Calibration.of({name: given[name] for name in own.cameras})

    return in_place_of


def _of_camera(capture: Capture, name: str) -> Capture:
    frames = capture.of_camera(name)
    return Capture(frames, {frame: capture.sources[frame] for frame in frames}, capture.continues)


def _faces(pipeline: _Pipeline, capture: Capture) -> list[Face]:
    """Without their pictures, since an hour's results are held at once."""
    return [
        replace(
            face,
            frontal=None,
            landmarks_px={name: at.copy() for name, at in face.landmarks_px.items() if name in FIVE_POINTS},
        )
        for face in pipeline.register(capture).faces
    ]
