"""The one loop: captures from any source through any pipeline, each then set beside its truth."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.capturing.sequencer import FlashPolicy
from eyeshine.hardware.face.truth import Truth
from eyeshine.hardware.support.errors import DeviceError, InputError
from eyeshine.pipeline.results import Registration
from eyeshine.scenarios.running.under_test import Session
from eyeshine.scenarios.scoring.moment import Moment


@dataclass(frozen=True, eq=False)
class Arrival:
    number: int  # in its case or its recording
    time_s: float
    capture: Capture | None
    fault: DeviceError | None = None  # which took the capture's place
    is_last: bool = False  # of its take, where that is known

    def whole(self) -> Capture:
        if self.capture is None:
            raise self.fault or DeviceError("there is no capture")
        return self.capture


class Take(ABC):
    """An unbroken run of captures with one calibration: a case, a part of a recording, or a live run."""

    number: int
    calibration: Calibration | None  # what a pipeline is to believe; None if the lens is not known
    accept_without_liveness: bool  # as the rig file or the recording says
    twin_version: int | None  # None if its frames are real
    first_capture: int = 0  # what is added to its captures' numbers, to make them those of a whole scenario

    @property
    def is_rendered(self) -> bool:
        return self.twin_version is not None

    @abstractmethod
    def arrivals(self, should_flash: FlashPolicy) -> Iterator[Arrival]: ...

    def truth(self, arrival: Arrival) -> Truth | None:
        return None


def play(take: Take, session: Session) -> Iterator[Moment]:
    assert take.calibration is not None
    for count, arrival in enumerate(take.arrivals(session.should_flash)):
        capture = arrival.capture
        result = (
            session.register(capture, take.first_capture + arrival.number) if capture else Registration([])
        )
        truth = take.truth(arrival)
        session.settle(arrival.is_last)
        yield Moment(
            case=take.number if truth is None or truth.case is None else truth.case,
            number=arrival.number,
            time_s=arrival.time_s,
            calibration=take.calibration,
            capture=capture,
            truth=truth,
            result=Registration([]) if session.error else result,
            method=session.method,
            flashed=bool(capture and capture.flashed),
            continues=count > 0,
            fault=str(arrival.fault) if arrival.fault else None,
            error=session.error,
        )


def in_place_of(own: Calibration, path: Path | None) -> Calibration:
    """The same cameras from a calibration file, if one is given."""
    if path is None:
        return own
    given = Calibration.read(path)
    for name, camera in own.cameras.items():
        if name not in given.names(camera.band) or given[name].shape != camera.shape:
            size = f"{camera.width_px}x{camera.height_px}"
            raise InputError(f"{path}: has no {camera.band} camera called {name} of image size {size}")
    return Calibration.of({name: given[name] for name in own.cameras}, given.zones or own.zones)
