"""Plays a case: the twin's devices, the sequencer and a pipeline, with the truth kept to one side."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.capturing.sequencer import FlashPolicy, FlashSequencer
from eyeshine.hardware.rig.irradiance import worst_irradiance
from eyeshine.hardware.support.errors import DeviceError
from eyeshine.pipeline.api import flash_policy
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.cases.scenario import Case
from eyeshine.scenarios.running.own_pipeline import pipeline_named
from eyeshine.scenarios.running.rendering_ahead import ahead_if_worthwhile
from eyeshine.scenarios.scoring.exposure import exposure_faults
from eyeshine.scenarios.scoring.pose import CaptureScore, score_faces
from eyeshine.twin.devices import twin_devices
from eyeshine.twin.truth.faces import FaceTruth, truth_at
from eyeshine.twin.world import World


@dataclass(frozen=True, eq=False)
class Moment:
    capture: Capture | None
    truths: list[FaceTruth]
    faces: list[Face]
    score: CaptureScore


def captures_of(
    case: Case, world: World, should_flash: FlashPolicy
) -> Iterator[tuple[float, Capture | DeviceError]]:
    """Each capture of a case with its time, or the fault that took its place."""
    devices = twin_devices(ahead_if_worthwhile(case, world), _early_s(case, world))
    sequencer, start_s = FlashSequencer(devices, case.rig.timing, should_flash), devices.clock.now_s()
    for number in range(case.sequence.captures):
        devices.clock.sleep(max(start_s + number * case.sequence.interval_s - devices.clock.now_s(), 0.0))
        try:
            capture = sequencer.capture()
        except DeviceError as fault:
            yield devices.clock.now_s(), fault
        else:
            start_s = start_s if number else sequencer.turn_s(capture)
            yield capture.time_s, capture


def _early_s(case: Case, world: World) -> float:
    """A trajectory's time zero is the first capture, so a rehearsal finds how long that takes to come."""
    if not any(subject.trajectory for subject in case.scene.subjects):
        return 0.0
    unwatched = copy(world)
    unwatched.device_log = None
    try:
        return FlashSequencer(twin_devices(unwatched), case.rig.timing).capture().time_s
    except DeviceError:
        return 0.0


def play(case: Case, world: World, calibration: Calibration, method: str) -> Iterator[Moment]:
    """`method` is fused, paper or a user's module:factory."""
    pipeline, irradiance = pipeline_named(method, calibration), worst_irradiance(case.rig)
    for number, (time_s, taken) in enumerate(captures_of(case, world, flash_policy(pipeline))):
        capture = taken if isinstance(taken, Capture) else None
        faces, truths = pipeline.register(capture).faces if capture else [], truth_at(world, time_s)
        scores = score_faces(world, capture, truths, faces)
        false_faces = len(faces) - sum(score.status != "missed" for score in scores)
        flashed, fault = bool(capture and capture.flashed), None if capture else str(taken)
        yield Moment(
            capture,
            truths,
            faces,
            CaptureScore(
                case.index,
                number,
                flashed,
                false_faces,
                scores,
                fault,
                pipeline.error,
                exposure_faults(world, capture),
                time_s=float(time_s),
                continues=number > 0,
                irradiance=irradiance,
            ),
        )


def unplayed(case: Case, error: str) -> list[CaptureScore]:
    """The score of a case in which the worker died or ran out of time."""
    world = case.world()
    faces = score_faces(world, None, truth_at(world, 0.0), [])
    missed = CaptureScore(case.index, 0, False, 0, faces, error=error, irradiance=worst_irradiance(case.rig))
    return [replace(missed, capture=number) for number in range(case.sequence.captures)]
