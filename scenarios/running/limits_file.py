"""What `--limits` names."""

from pathlib import Path
from typing import Any

from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.scoring.metrics import METRICS


def read_limits_file(reference: str) -> Scenario:
    """A scenario, a file with only `limits`, or a file with only what would stand under that key."""
    document = Document.read(Path(reference)) if Path(reference).is_file() else None
    if document and isinstance(document.data, dict) and document.data.keys() & METRICS.keys():
        scenario = Scenario(Document(document.source, {"limits": document.data}), reference)
    else:
        scenario = Scenario.load(reference)
    if not any(scenario.limits_for(method) for method in ("fused", "paper")):
        raise InputError(f"{reference}: holds no limits")
    return scenario


def stated_limits(scenario: Scenario) -> dict[str, Any]:
    """The keys of its file that hold them."""
    return {key: value for key, value in scenario.document.data.items() if key in ("limits", "method_limits")}
