"""Finished cases, a line each as they come, so that a run can resume and shards can be merged."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from hardware.errors import InputError
from hardware.files import write_text
from scenarios.runner import CaseResult, Options
from scenarios.scenario import Scenario

NAME = "cases.jsonl"
_ROOT = Path(__file__).parents[1]
_PACKAGES = ("scenarios", "twin", "pipeline", "hardware")


@dataclass(frozen=True)
class Plan:
    """The first line: what is being run."""

    format_version: Literal[1]
    eyeshine: str
    scenarios: list[dict[str, Any]]
    options: Options
    shard: tuple[int, int]
    inputs: str  # a digest of the code, the models and the files that the scenarios name

    @classmethod
    def of(cls, scenarios: Sequence[Scenario], options: Options, shard: tuple[int, int]) -> "Plan":
        stored = json.loads(json.dumps([scenario.as_json() for scenario in scenarios]))
        return cls(1, version("eyeshine"), stored, options, shard, _digest(scenarios, options))

    def is_part_of(self, other: "Plan") -> bool:
        """Shards may come from different machines, whose files have other dates."""
        return (
            replace(self, shard=other.shard, inputs=other.inputs) == other and self.shard[1] == other.shard[1]
        )


@dataclass(frozen=True)
class _Entry:
    scenario: int
    result: CaseResult


_PLAN, _ENTRY = TypeAdapter(Plan), TypeAdapter(_Entry)
Finished = dict[int, dict[int, CaseResult]]  # by scenario and case


class Journal:
    def __init__(self, folder: Path, plan: Plan) -> None:
        """Takes up a journal of the same plan, or else starts a new one."""
        self.path, self.finished = folder / NAME, Finished()
        with suppress(InputError):
            earlier, finished = read_journal(self.path)
            self.finished = finished if earlier == plan else {}
        kept = (_line(number, result) for number, own in self.finished.items() for result in own.values())
        write_text(self.path, "".join([_PLAN.dump_json(plan).decode() + "\n", *kept]))

    def add(self, scenario: int, result: CaseResult) -> None:
        self.finished.setdefault(scenario, {})[result.case] = result
        try:
            with self.path.open("a", encoding="utf-8") as file:
                file.write(_line(scenario, result))
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from error


def read_journal(path: Path) -> tuple[Plan, Finished]:
    """A line that a kill cut short is left out."""
    finished = Finished()
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            plan = _PLAN.validate_json(next(lines, ""))
            for line in lines:
                with suppress(ValidationError):
                    entry = _ENTRY.validate_json(line)
                    finished.setdefault(entry.scenario, {})[entry.result.case] = entry.result
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    except ValidationError as error:
        raise InputError(
            f"{path}, line 1: not the start of a run by this version of `eyeshine validate`"
        ) from error
    return plan, finished


def _line(scenario: int, result: CaseResult) -> str:
    return json.dumps(asdict(_Entry(scenario, result))) + "\n"


def _digest(scenarios: Sequence[Scenario], options: Options) -> str:
    """Results from before any of these changed must not pass for new ones."""
    files = [
        path
        for package in _PACKAGES
        for path in (_ROOT / package).rglob("*")
        if "__pycache__" not in path.parts
    ]
    files += Path(os.environ["EYESHINE_MODELS"]).glob("*") if os.environ.get("EYESHINE_MODELS") else []
    files += [*_users_modules(options), *(path for scenario in scenarios for path in scenario.files)]
    files += [options.calibration] if options.calibration else []
    stamps = sorted(
        (str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file()
    )
    return hashlib.sha256(repr(stamps).encode()).hexdigest()


def _users_modules(options: Options) -> Iterator[Path]:
    """A pipeline's own package, and whatever it imported from the working folder."""
    if ":" in options.method:
        package = options.method.split(":")[0].split(".")[0]
        for name, module in list(sys.modules.items()):
            path = Path(vars(module).get("__file__") or "/") if isinstance(module, ModuleType) else Path("/")
            if name.split(".")[0] == package or (
                path.is_relative_to(Path.cwd()) and not path.is_relative_to(sys.prefix)
            ):
                yield path
