"""From a user's options to the pipeline under test."""

from pathlib import Path
from typing import get_args

from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.api import Method
from eyeshine.scenarios.running.pipelines import BuiltInMethod, PythonFactory
from eyeshine.scenarios.running.program.requests import FrameForm
from eyeshine.scenarios.running.program.session import Program
from eyeshine.scenarios.running.results_file import ResultsFile
from eyeshine.scenarios.running.under_test import PipelineUnderTest


def pipeline_named(
    name: str,
    timeout_s: float | None = None,
    program: str | None = None,
    frames: FrameForm = "raw",
    results: Path | None = None,
) -> PipelineUnderTest:
    """A program or a file of results takes the place of the name."""
    if frames not in get_args(FrameForm) or (frames != "raw" and program is None):
        raise InputError("--frames is raw or 8bit, and goes with --program")
    if program is not None:
        return Program.of(program, timeout_s, frames)
    if results is not None:
        return ResultsFile(Path(results).name, path=Path(results))
    if name in get_args(Method):
        return BuiltInMethod(name, timeout_s)
    if ":" not in name:
        raise InputError(f"--pipeline {name}: expected module:factory")
    return PythonFactory(name, timeout_s)
