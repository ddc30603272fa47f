"""For pytest: files named *.scenario.yaml are tests, and the fixture `twin` renders captures."""

import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from eyeshine.hardware.support.errors import InputError, ResourceError

# The rest is imported when it is used, so that other projects' tests do not start slowly.
if TYPE_CHECKING:
    from eyeshine.scenarios.running.shots import Shot

_PROGRAM_OPTIONS = {
    "program": "a command that scenario files test, in place of a pipeline",
    "frames": "how that program is given its frames: raw or 8bit",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    meaning = "what scenario files test: fused, paper or module:factory"
    parser.addini("eyeshine_pipeline", meaning)
    group = parser.getgroup("eyeshine")
    group.addoption("--eyeshine-pipeline", help=meaning)
    for name, words in _PROGRAM_OPTIONS.items():
        parser.addini(f"eyeshine_{name}", words)
        group.addoption(f"--eyeshine-{name}", help=words)
    group.addoption("--eyeshine-jobs", type=int, default=1, help="processes for each scenario")
    group.addoption("--eyeshine-case-timeout", type=float, help="seconds after which a case fails")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    is_scenario = file_path.name.lower().endswith((".scenario.yaml", ".scenario.yml"))
    return ScenarioFile.from_parent(parent, path=file_path) if is_scenario else None


@pytest.fixture(scope="session")
def twin() -> Callable[..., "Shot"]:
    """Takes a capture: `twin(yaw_deg=20, eyewear="clear")`."""
    from eyeshine.scenarios.running.shots import shoot

    return shoot


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield ScenarioTest.from_parent(self, name="limits")


class ScenarioTest(pytest.Item):
    def runtest(self) -> None:
        from eyeshine.scenarios.cases.scenario import Scenario
        from eyeshine.scenarios.report.terminal import outcome_lines
        from eyeshine.scenarios.running.options import Options
        from eyeshine.scenarios.running.runner import run_scenario

        scenario, config = Scenario.load(str(self.path)), self.config
        names = [f"eyeshine_{name}" for name in ("pipeline", "program", "frames")]
        given, stored = [config.getoption(name) for name in names], [config.getini(name) for name in names]
        method, program = given[:2] if any(given[:2]) else stored[:2]
        if method and program:
            raise InputError("give only one of eyeshine_pipeline and eyeshine_program")
        options = Options(
            method or scenario.method or "fused",
            case_timeout_s=config.getoption("eyeshine_case_timeout"),
            program=program or None,
            frames=given[2] or (program and stored[2]) or "raw",
        )
        if not options.limits(scenario):
            raise InputError(f"{self.path}: has no limits, so it could not fail")
        outcome = run_scenario(scenario, options, config.getoption("eyeshine_jobs"))
        if not outcome.passed:
            command = shlex.join(
                ["eyeshine", "validate", str(self.path), *options.as_arguments(), "--out", "out"]
            )
            pytest.fail(f"{outcome_lines(outcome)}\nFor pictures: {command}", pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if excinfo.errisinstance((InputError, ResourceError)):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name
