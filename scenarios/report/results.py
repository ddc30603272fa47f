"""The two reports that programs read."""

import json
import re
from dataclasses import asdict
from importlib.metadata import version
from typing import Any
from xml.etree import ElementTree

from scenarios.runner import Outcome

RESULTS_VERSION = 1
_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def summary(outcome: Outcome) -> dict[str, Any]:
    limits = [
        {
            "metric": v.limit.metric,
            **v.limit.bounds.model_dump(exclude_none=True),
            "value": v.value,
            "passed": v.passed,
        }
        for v in outcome.verdicts
    ]
    return {
        "name": outcome.scenario.name,
        "passed": outcome.passed,
        "method": outcome.options.method,
        "renderer": outcome.options.renderer,
        "seed": outcome.scenario.seed,
        "metrics": outcome.metrics,
        "paper_metrics": outcome.yardstick_metrics,
        "limits": limits,
    }


def results_json(outcomes: list[Outcome]) -> str:
    scenarios = [summary(o) | {"captures": [asdict(capture) for capture in o.captures]} for o in outcomes]
    whole = {"format_version": RESULTS_VERSION, "eyeshine": version("eyeshine"), "scenarios": scenarios}
    return json.dumps(whole | {"passed": all(outcome.passed for outcome in outcomes)}, allow_nan=False) + "\n"


def junit_xml(outcomes: list[Outcome]) -> str:
    """A suite for each scenario, and a test case for each limit."""
    root = ElementTree.Element("testsuites", name="eyeshine")
    for outcome in outcomes:
        name = _NOT_IN_XML.sub("\ufffd", outcome.scenario.name)
        failures = sum(not verdict.passed for verdict in outcome.verdicts)
        counts = {"tests": str(len(outcome.verdicts)), "failures": str(failures), "errors": "0"}
        suite = ElementTree.SubElement(root, "testsuite", counts, name=name)
        for verdict in outcome.verdicts:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=verdict.limit.name)
            message = f"{verdict.measured}; wanted {verdict.limit.wanted}"
            ElementTree.SubElement(case, "system-out" if verdict.passed else "failure").text = message
            if not verdict.passed:
                case[0].set("message", message)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=True) + "\n"
