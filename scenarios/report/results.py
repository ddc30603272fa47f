"""The two reports that programs read, and reading results.json back."""

import json
import re
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree

from pydantic import BaseModel, TypeAdapter

from eyeshine.hardware.formats.recording import FIRST_TWIN
from eyeshine.hardware.support.documents import Document, read_json
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.scoring.measures import zone_confusion
from eyeshine.scenarios.scoring.metrics import ERROR_RATE
from eyeshine.scenarios.scoring.recording_facts import RecordingFacts
from eyeshine.scenarios.scoring.records import WORKING_FIELDS, AttemptScore, CaptureScore
from eyeshine.scenarios.scoring.scores import Metrics

RESULTS_VERSION = 1
MAX_RESULTS_BYTES = 500_000_000
_WORKING: Any = {"__all__": {"faces": {"__all__": set(WORKING_FIELDS)}}}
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
    twin_version: int | None = None

    @property
    def twin(self) -> int | None:
        """The version that made its frames, also where the file names none. None if they are real."""
        return self.twin_version or (
            None if self.recording and not self.recording.is_rendered else FIRST_TWIN
        )


class _Stored(BaseModel):
    format_version: Literal[1]
    scenarios: list[StoredScenario]


def read_results(path: Path) -> list[StoredScenario]:
    """From results.json, or from the folder or the report that it stands with."""
    path = path.with_name("results.json") if path.suffix == ".html" else path
    path = path / "results.json" if path.is_dir() else path
    data = read_json(path, MAX_RESULTS_BYTES, "validate")
    return Document(str(path), data).validate(_Stored).scenarios


def summary_of(outcome: Outcome) -> dict[str, Any]:
    """Its verdict and figures, without its cases."""
    limits = [
        {
            "metric": verdict.limit.metric,
            **verdict.limit.bounds.model_dump(exclude_none=True),
            **({"arm": verdict.limit.arm} if verdict.limit.arm else {}),
            "value": verdict.value,
            "interval": verdict.interval,
            "passed": verdict.passed,
        }
        for verdict in outcome.verdicts
    ]
    return {
        "name": outcome.scenario.name,
        "passed": outcome.passed,
        "method": outcome.options.name,
        "pipeline_file": outcome.pipeline_file,
        "renderer": None if outcome.recording else outcome.options.renderer,
        "twin_version": outcome.twin_version,
        "seed": outcome.scenario.seed,
        "metrics": outcome.metrics,
        "intervals": outcome.intervals,
        "unmeasured": outcome.unmeasured,
        "hints": outcome.hints,
        "zone_confusion": zone_confusion(outcome.study.scores),
        "yardsticks": outcome.yardsticks,
        "limits": limits,
        "errors": [{"case": case, "error": error} for case, error in outcome.errors.items()],
        "warnings": list(map(asdict, outcome.warnings)),
        "recording": outcome.recording and asdict(outcome.recording),
        "study": outcome.study.as_json(),
    }


def results_json(outcomes: list[Outcome]) -> str:
    scenarios = [summary_of(outcome) | _details(outcome) for outcome in outcomes]
    whole = {"format_version": RESULTS_VERSION, "eyeshine": version("eyeshine"), "scenarios": scenarios}
    return json.dumps(whole | {"passed": all(outcome.passed for outcome in outcomes)}, allow_nan=False) + "\n"


def _details(outcome: Outcome) -> dict[str, Any]:
    score, options = outcome.systems.get(outcome.options.name), outcome.options
    return {
        "scenario": outcome.scenario.as_json(),
        "options": TypeAdapter(Options).dump_python(options, mode="json"),
        "captures": TypeAdapter(list[CaptureScore]).dump_python(outcome.captures, exclude=_WORKING),
        "events": [
            {"case": score.case, "capture": score.capture, **vars(each)}
            for score in outcome.captures
            for each in score.all_events
        ],
        "landmarks": {name: asdict(each) for name, each in outcome.study.scores.landmarks.by_name.items()},
        "attempts": TypeAdapter(list[AttemptScore]).dump_python(outcome.attempts, by_alias=True),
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
                ElementTree.SubElement(case, "failure", message=message).text = _as_xml_text(
                    "\n".join([message, *outcome.hints])
                )
        skipped = {each.limit.name: f"not judged on {outcome.skipped_on}" for each in outcome.skipped}
        for part, why in (skipped | (outcome.recording.unjudged() if outcome.recording else {})).items():
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=part)
            ElementTree.SubElement(case, "skipped", message=why)
        if remarks := outcome.hints + outcome.remarks:
            ElementTree.SubElement(suite, "system-out").text = _as_xml_text("\n".join(remarks))
        for count, tag in _JUNIT_COUNTS.items():
            suite.set(count, str(len(list(suite.iter(tag)))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=True) + "\n"


def _as_xml_text(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
