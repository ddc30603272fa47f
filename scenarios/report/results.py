"""The two reports that programs read, and reading results.json back."""

import json
import re
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree

from pydantic import BaseModel

from eyeshine.hardware.support.documents import Document, read_limited
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.running.runner import Options, Outcome
from eyeshine.scenarios.scoring.exposure import FrameWarning
from eyeshine.scenarios.scoring.limits import Verdict
from eyeshine.scenarios.scoring.pose import CaptureScore
from eyeshine.scenarios.scoring.pose_metrics import Intervals, Metrics
from eyeshine.scenarios.scoring.recognition_metrics import AttemptScore
from eyeshine.scenarios.scoring.recorded.facts import RecordingFacts
from eyeshine.scenarios.scoring.studies.study import Study
from eyeshine.scenarios.scoring.verdicts import ERROR_RATE

RESULTS_VERSION = 1
MAX_RESULTS_BYTES = 500_000_000
_JUNIT_COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class StoredScenario:
    name: str
    seed: int
    passed: bool
    scenario: dict[str, Any]
    options: Options
    captures: list[CaptureScore]
    attempts: list[AttemptScore]
    limits: list[dict[str, Any]] = field(default_factory=list)
    recording: RecordingFacts | None = None
    metrics: Metrics = field(default_factory=dict)


class _Stored(BaseModel):
    format_version: Literal[1]
    scenarios: list[StoredScenario]


def read_results(path: Path) -> list[StoredScenario]:
    """From results.json, or from the folder or the report that it stands with."""
    path = (
        path / "results.json"
        if path.is_dir()
        else path.with_name("results.json")
        if path.suffix == ".html"
        else path
    )
    try:
        data = json.loads(read_limited(path, MAX_RESULTS_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not the JSON that `eyeshine validate` writes: {error}") from error
    return Document(str(path), data).validate(_Stored).scenarios


@dataclass(frozen=True)
class Summary:
    """A scenario's verdict and figures, without its cases. The fields are the keys of its JSON."""

    name: str
    passed: bool
    method: str
    pipeline_file: str | None
    renderer: str | None  # None for a recording
    seed: int
    metrics: Metrics
    intervals: Intervals
    yardsticks: dict[str, Metrics]
    limits: list[Verdict]
    errors: dict[int, str]  # by case
    warnings: list[FrameWarning]
    recording: RecordingFacts | None
    study: Study

    @classmethod
    def of(cls, outcome: Outcome) -> "Summary":
        scenario, options = outcome.scenario, outcome.options
        return cls(
            scenario.name,
            outcome.passed,
            options.method,
            outcome.pipeline_file,
            None if outcome.recording else options.renderer,
            scenario.seed,
            outcome.metrics,
            outcome.intervals,
            outcome.yardsticks,
            outcome.verdicts,
            outcome.errors,
            outcome.warnings,
            outcome.recording,
            outcome.study,
        )

    def as_json(self) -> dict[str, Any]:
        limits = [
            {
                "metric": verdict.limit.metric,
                **verdict.limit.bounds.model_dump(exclude_none=True),
                **({"arm": verdict.limit.arm} if verdict.limit.arm else {}),
                "value": verdict.value,
                "interval": verdict.interval,
                "passed": verdict.passed,
            }
            for verdict in self.limits
        ]
        errors = [{"case": case, "error": error} for case, error in self.errors.items()]
        warnings, recording = list(map(asdict, self.warnings)), self.recording and asdict(self.recording)
        return vars(self) | {
            "limits": limits,
            "errors": errors,
            "warnings": warnings,
            "recording": recording,
            "study": self.study.as_json(),
        }


def results_json(outcomes: list[Outcome]) -> str:
    scenarios = [Summary.of(outcome).as_json() | _details(outcome) for outcome in outcomes]
    whole = {"format_version": RESULTS_VERSION, "eyeshine": version("eyeshine"), "scenarios": scenarios}
    return json.dumps(whole | {"passed": all(outcome.passed for outcome in outcomes)}, allow_nan=False) + "\n"


def _details(outcome: Outcome) -> dict[str, Any]:
    score, options = outcome.systems.get(outcome.options.method), outcome.options
    return {
        "scenario": outcome.scenario.as_json(),
        "options": asdict(options) | {"calibration": options.calibration and str(options.calibration)},
        "captures": [asdict(capture) for capture in outcome.captures],
        "attempts": [asdict(attempt) for attempt in score.attempts] if score else [],
        "curves": {name: {"roc": each.roc, "cmc": each.cmc} for name, each in outcome.systems.items()},
        "groups": score.groups if score else {},
    }


def junit_xml(outcomes: list[Outcome]) -> str:
    """A suite for each scenario, and a test case for each limit."""
    root = ElementTree.Element("testsuites", name="eyeshine")
    for outcome in outcomes:
        name = _as_xml_text(outcome.scenario.name)
        suite = ElementTree.SubElement(root, "testsuite", name=name)
        for verdict in outcome.verdicts:
            case = ElementTree.SubElement(
                suite, "testcase", classname=name, name=_as_xml_text(verdict.limit.name)
            )
            message = _as_xml_text(f"{verdict.measured}; wanted {verdict.limit.wanted}")
            if verdict.passed:
                ElementTree.SubElement(case, "system-out").text = message
            elif verdict.limit.metric == ERROR_RATE and outcome.errors:
                lines = [f"case {index}: {error}" for index, error in outcome.errors.items()]
                fault = ElementTree.SubElement(case, "error", message=_as_xml_text(lines[0]))
                fault.text = _as_xml_text("\n".join([message, *lines]))
            else:
                ElementTree.SubElement(case, "failure", message=message).text = message
        skipped = {limit.name: f"not judged on {outcome.skipped_on}" for limit in outcome.skipped}
        for part, why in (skipped | (outcome.recording.unjudged() if outcome.recording else {})).items():
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=part)
            ElementTree.SubElement(case, "skipped", message=why)
        if remarks := outcome.remarks:
            ElementTree.SubElement(suite, "system-out").text = _as_xml_text("\n".join(remarks))
        for count, tag in _JUNIT_COUNTS.items():
            suite.set(count, str(len(list(suite.iter(tag)))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=True) + "\n"


def _as_xml_text(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
