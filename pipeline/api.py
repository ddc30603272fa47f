"""The pipeline as a program uses it (docs/pipeline.md)."""

from collections.abc import Callable
from functools import partial
from typing import Literal, Protocol

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.capturing.sequencer import FlashPolicy
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.fused.method import FusedPipeline
from eyeshine.pipeline.paper.method import PaperPipeline
from eyeshine.pipeline.results import Registration
from eyeshine.pipeline.wake import shows_warm_or_moving_target

Method = Literal["fused", "unfiltered", "paper"]


class Pipeline(Protocol):
    """It may also have `should_flash(earlier, latest)`, which is given two successive thermal frames."""

    def register(self, capture: Capture) -> Registration: ...


_METHODS: dict[str, Callable[[Calibration], FusedPipeline | PaperPipeline]] = {
    "fused": FusedPipeline,
    "unfiltered": partial(FusedPipeline, is_filtered=False),
    "paper": PaperPipeline,
}


def create_pipeline(calibration: Calibration, method: Method = "fused") -> FusedPipeline | PaperPipeline:
    """One pipeline serves one stream of captures."""
    if method not in _METHODS:
        raise InputError(f"{method}: no such method; there are {', '.join(_METHODS)}")
    return _METHODS[method](calibration)


def flash_policy(pipeline: object) -> FlashPolicy:
    return getattr(pipeline, "should_flash", shows_warm_or_moving_target)
