"""The pipeline as a program uses it (docs/pipeline.md)."""

from collections.abc import Callable
from typing import Literal, Protocol

from hardware.calibration import Calibration
from hardware.capture import Capture, Frame
from pipeline.fused.method import FusedPipeline
from pipeline.paper.method import PaperPipeline
from pipeline.results import Registration

Method = Literal["fused", "paper"]


class Pipeline(Protocol):
    def should_flash(self, earlier: Frame, latest: Frame) -> bool:
        """The flash sequencer's policy, given two successive thermal frames."""

    def register(self, capture: Capture) -> Registration: ...


_METHODS: dict[Method, Callable[[Calibration], Pipeline]] = {"fused": FusedPipeline, "paper": PaperPipeline}


def create_pipeline(calibration: Calibration, method: Method = "fused") -> Pipeline:
    """One pipeline serves one stream of captures."""
    return _METHODS[method](calibration)
