"""The pipeline under test, of whatever kind. What it does wrong ends only that take."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import ClassVar

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.api import Method
from eyeshine.pipeline.results import Registration
from eyeshine.pipeline.wake import shows_warm_or_moving_target
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.provenance import Provenance

# A capture takes under a second. These allow for a large model on a loaded machine (assumed).
CALL_TIMEOUT_S, CAPTURE_TIMEOUT_S, MAX_TIMEOUT_S = 300.0, 10.0, 1e6


class Session(ABC):
    """A pipeline on one take. After an error its state is unknown, so it gives no more faces."""

    method: Method | None = None
    error: str | None = None

    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        return shows_warm_or_moving_target(earlier, latest)

    @abstractmethod
    def register(self, capture: Capture, number: int) -> Registration:
        """`number` is the capture's in its whole scenario, recording or live run."""

    def settle(self, is_last: bool) -> None:  # noqa: B027
        """Some time after an answer: sets `error` if that answer has turned out to be unsound."""

    def provenance(self) -> Provenance:
        """What it has read so far, beside Eyeshine's own files."""
        return Provenance()


@dataclass
class TimeLimit:
    """For all the calls of a case, or where the number of captures is not known, for each."""

    whole_s: float
    is_for_all_calls: bool

    @classmethod
    def of(cls, timeout_s: float | None, captures: int | None) -> "TimeLimit":
        return cls(timeout_s or CALL_TIMEOUT_S + CAPTURE_TIMEOUT_S * (captures or 0), captures is not None)

    def left_s(self, spent_s: float) -> float:
        return self.whole_s - (spent_s if self.is_for_all_calls else 0.0)


@dataclass(frozen=True)
class PipelineUnderTest(ABC):
    """It says how to start a pipeline, and can be sent to any process."""

    name: str  # in reports
    timeout_s: float | None = None  # the user's limit
    introduced_by: ClassVar[str] = "The pipeline is from"  # in reports, before its file or command

    def __post_init__(self) -> None:
        if self.timeout_s is not None and not 0 < self.timeout_s <= MAX_TIMEOUT_S:
            raise InputError(f"--case-timeout: must be above 0 and at most {MAX_TIMEOUT_S:,.0f} seconds")

    @property
    def method(self) -> Method | None:
        """The built-in method that it is, whose stages can be looked into."""
        return None

    @property
    def is_watched(self) -> bool:
        """Whether Eyeshine sees which files it reads. If not, stored results need more evidence."""
        return True

    @property
    @abstractmethod
    def arguments(self) -> list[str]:
        """What names it on a command line. The first two say what code runs."""

    def check_loads(self, isolation: Isolation) -> Provenance:
        return Provenance()

    @abstractmethod
    def started(
        self, calibration: Calibration, isolation: Isolation, captures: int | None = None
    ) -> AbstractContextManager[Session]:
        """The time limit is for all of a case of so many captures, or else for each call."""
