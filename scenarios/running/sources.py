"""Captures from the twin, a recording or the real rig, each with the reader that its stream was given."""

import itertools
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, TypeVar

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.capturing.device_log import DeviceLog
from eyeshine.hardware.capturing.sequencer import FlashSequencer
from eyeshine.hardware.formats.recording import Recording
from eyeshine.hardware.real.rig import real_devices
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.errors import DeviceError, InputError
from eyeshine.pipeline.api import flash_policy

Backend = Literal["twin", "real", "replay"]
Reader = TypeVar("Reader")


@dataclass(frozen=True)
class Taken(Generic[Reader]):
    number: int
    capture: Capture
    calibration: Calibration | None  # a real camera whose lens is not known has none
    reader: Reader
    accept_without_liveness: bool = False  # as the rig file or the recording says
    is_rendered: bool = False


ReaderFactory = Callable[[Calibration | None], Reader]


@dataclass(frozen=True)
class Source:
    backend: Backend
    scenario: str | None = None  # the twin's options may stay with the real rig, so that one change is enough
    rig: Path | None = None
    recording: Path | None = None
    case: int | None = None
    seed: int | None = None
    device_log: DeviceLog | None = None
    say: Callable[[str], None] = lambda remark: None

    def __post_init__(self) -> None:
        if (self.backend == "replay") != (self.recording is not None):
            raise InputError("--backend replay and --recording go together")
        if self.recording is not None and (self.scenario, self.rig, self.case, self.seed) != (None,) * 4:
            raise InputError("--scenario, --rig, --case and --seed do not apply to a recording")

    @property
    def is_present(self) -> bool:
        """Whether its captures show the present moment, and not old footage."""
        return self.recording is None

    def captures(self, new_reader: ReaderFactory[Reader]) -> Generator[Taken[Reader], None, None]:
        """The real rig's go on until this is closed. A reader's `should_flash` is the sequencer's policy."""
        if self.recording is not None:
            return _replayed(self.recording, new_reader, self.say)
        return self._live(new_reader) if self.backend == "real" else self._rendered(new_reader)

    def _rendered(self, new_reader: ReaderFactory[Reader]) -> Generator[Taken[Reader], None, None]:
        # Here, so that the other back ends run without the twin.
        from eyeshine.scenarios.cases.scenario import Scenario
        from eyeshine.scenarios.running.playing import captures_of

        scenario, numbers = Scenario.load(self.scenario or "quick", self.seed), itertools.count()
        scenario = scenario.on_rig(self.rig) if self.rig else scenario
        for case in map(scenario.case, scenario.indices(self.case)):
            calibration = case.believed_calibration()
            reader, world = new_reader(calibration), case.world()
            world.device_log = self.device_log
            for _, taken in captures_of(case, world, flash_policy(reader)):
                if isinstance(taken, DeviceError):
                    raise taken
                yield Taken(next(numbers), taken, calibration, reader, case.rig.accept_without_liveness, True)

    def _live(self, new_reader: ReaderFactory[Reader]) -> Generator[Taken[Reader], None, None]:
        rig = read_rig(self.rig, simulated=False)
        with real_devices(rig) as devices:
            calibration = rig.calibration if rig.geometry == "measured" else None
            if calibration is None and len(rig.cameras) > 1:
                # A preset's or a data sheet's numbers would give poses that look right and are wrong.
                raise InputError(
                    "the rig file gives no calibration; make one with `eyeshine calibrate rig`, "
                    "or add geometry: measured if its lenses and places come from one"
                )
            reader = new_reader(calibration)
            logged = self.device_log.watching(devices, rig) if self.device_log else devices
            sequencer = FlashSequencer(logged, rig.timing, flash_policy(reader))
            for number in itertools.count():
                capture = _sized(sequencer.capture(), calibration)
                yield Taken(number, capture, calibration, reader, rig.accept_without_liveness)


def _replayed(
    folder: Path, new_reader: ReaderFactory[Reader], say: Callable[[str], None]
) -> Generator[Taken[Reader], None, None]:
    taken, recording = None, Recording(folder)
    if recording.shortfall:
        say(f"note: {folder}: {recording.shortfall}")
    for number, capture, calibration in recording:
        if calibration is None and len({source.camera for source in capture.sources.values()}) > 1:
            raise InputError(
                f"{folder}: its lenses and places are assumed, and would give wrong poses; import it again"
                ' with a calibration, or set "geometry": "measured" in recording.json if they come from one'
            )
        is_new = taken is None or (calibration is not None and not calibration.is_same_as(taken.calibration))
        reader = taken.reader if taken and not is_new else new_reader(calibration)
        taken = Taken(
            number, capture, calibration, reader, recording.accept_without_liveness, recording.is_rendered
        )
        yield taken


def _sized(capture: Capture, calibration: Calibration | None) -> Capture:
    for name, frame in capture.frames.items():
        camera = capture.sources[name].camera
        if calibration and frame.pixels.shape != calibration[camera].shape:
            size = "x".join(map(str, frame.pixels.shape[::-1]))
            raise InputError(
                f"the rig's or calibration's {camera}.width_px and height_px are not its frames' {size}"
            )
    return capture
