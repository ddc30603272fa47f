"""cases.csv: a row for each face in each capture, for pandas or a spreadsheet.

Its columns come from the scores' own fields and from the metrics, so a new one of either needs no code here.
"""

import csv
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from eyeshine.hardware.support.files import atomically
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.scoring.metrics import METRICS
from eyeshine.scenarios.scoring.records import WORKING_FIELDS, CaptureScore, FaceScore
from eyeshine.scenarios.scoring.scores import Need, Scores
from eyeshine.scenarios.scoring.studies.factors import TRUE_POSE

FIRST_COLUMNS = ("scenario", "case", "capture", "face", "identity", *TRUE_POSE)
_BY_ANGLE = {"angle_errors_deg": "{}_error_deg", "uncertainty_deg": "{}_uncertainty_deg"}
_UNPREFIXED = ("traits", "signal", "participant")
_STARTS_A_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")

Cell = str | float | None
CsvRow = dict[str, Cell]


def write_cases_csv(outcomes: Sequence[Outcome], out: Path) -> None:
    with atomically(out / "cases.csv") as draft:
        draft.write_bytes(_as_bytes(outcomes))


def _as_bytes(outcomes: Sequence[Outcome]) -> bytes:
    rows = [row for outcome in outcomes for row in _rows(outcome)]
    settings = (name for outcome in outcomes for name in [*outcome.scenario.swept, *outcome.scenario.drawn])
    filled = dict.fromkeys(name for row in rows for name, cell in row.items() if cell is not None)
    columns = dict.fromkeys([*FIRST_COLUMNS, *(name for name in settings if name in filled), *filled])
    text = io.StringIO()
    csv.writer(text).writerow(columns)
    # Text is always quoted, so that a spreadsheet that splits at semicolons cannot find a formula within it.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [_as_cell(row.get(n)) for n in columns] for row in rows
    )
    # Without the mark, Excel reads letters beyond ASCII in the machine's own code page.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig", "replace")


def _rows(outcome: Outcome) -> list[CsvRow]:
    rows = list(_attempt_rows(outcome)) if outcome.systems else _face_rows(outcome)
    for row in rows:
        row["scenario"] = outcome.scenario.name
        settings = outcome.study.settings_of(int(row["case"] or 0)).values()
        row |= {
            each.name: str(each.value).lower() if isinstance(each.value, bool) else each.value
            for each in settings
        }
    return rows


def _face_rows(outcome: Outcome) -> list[CsvRow]:
    """A metric that takes several captures, and that no row has by itself, is repeated in each of them."""
    rows, streams = [], defaultdict[tuple[int, int], list[tuple[CsvRow, Scores]]](list)
    yardsticks = outcome.study.scores.yardstick
    for number, capture in enumerate(outcome.captures):
        for place, face in enumerate(capture.faces):
            yardstick = [_alone(yardsticks[number], place)] if yardsticks else []
            scores = outcome.study.scores.part(captures=[_alone(capture, place)], yardstick=yardstick)
            row: CsvRow = {"face": place, "time_s": capture.time_s}
            row |= _cells(replace(capture, faces=[])) | _face_cells(face, outcome)
            rows.append(row | _measured(scores, outcome))
            streams[capture.case, place].append((rows[-1], scores))
    of_one_capture = {name for row in rows for name, cell in row.items() if cell is not None}
    for stream in (own for own in streams.values() if len(own) > 1):
        metrics = _measured(
            outcome.study.scores.part(captures=[each.captures[0] for _, each in stream]), outcome
        )
        for row, _ in stream:
            row |= {name: value for name, value in metrics.items() if name not in of_one_capture}
    return rows


def _face_cells(face: FaceScore, outcome: Outcome) -> CsvRow:
    cells = _cells(face)
    if outcome.recording is None or Need.RIG in outcome.study.scores.has:
        return cells
    # A recording leaves these at their defaults, which would read as measured.
    cells = {name: cell for name, cell in cells.items() if not isinstance(getattr(face, name, None), bool)}
    if outcome.recording.truth == "none":
        found = {name: cells.pop(name) for name in (*TRUE_POSE, "identity")}
        cells |= {f"found_{name}": found[name] for name in TRUE_POSE if face.status != "missed"}
    return cells


def _attempt_rows(outcome: Outcome) -> Iterator[CsvRow]:
    for attempt in outcome.attempts:
        (subject,) = outcome.scenario.case(attempt.case).scene.subjects
        truth = {name: getattr(subject, name) for name in ("identity", *TRUE_POSE)}
        yield truth | _cells(attempt) | _measured(Scores(attempts=[attempt]), outcome)


def _alone(capture: CaptureScore, place: int) -> CaptureScore:
    return replace(capture, faces=capture.faces[place : place + 1])


def _measured(scores: Scores, outcome: Outcome) -> CsvRow:
    metrics = (METRICS[name] for name, value in outcome.metrics.items() if value is not None)
    return {
        each.name: value
        for each in metrics
        if each.reduction != "count" and (value := each.of(scores)) is not None
    }


def _cells(value: Any, name: str = "") -> CsvRow:
    """The numbers and words within a value, under the names that lead to them."""
    if is_dataclass(value):
        value = {
            field.name: getattr(value, field.name)
            for field in fields(value)
            if field.name not in WORKING_FIELDS
        }
    if isinstance(value, list | tuple):
        if name in _BY_ANGLE:
            return {
                _BY_ANGLE[name].format(a): v for a, v in zip(("yaw", "pitch", "roll"), value, strict=True)
            }
        if value and all(isinstance(each, str) for each in value):
            return {name: " ".join(value)}
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {} if value is None else {name: value}
    prefix = f"{name}." if name and name not in _UNPREFIXED else ""
    return {n: cell for key, item in value.items() for n, cell in _cells(item, f"{prefix}{key}").items()}


def _as_cell(cell: Cell) -> Cell:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(cell, str):
        return f"'{cell}" if _STARTS_A_FORMULA.match(cell) else cell
    if cell is None or not math.isfinite(cell):
        return None
    return int(cell) if cell == int(cell) else float(f"{cell:.10g}")
