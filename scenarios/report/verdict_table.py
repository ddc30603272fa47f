"""A run's scenarios in one table: whether each passed, and its limited figures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from eyeshine.scenarios.report.markdown import rendered_markdown
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.scoring.verdicts import Verdict, shown

MAX_FIGURES = 5  # columns, for what most scenarios limit; the other limits share one


@dataclass(frozen=True)
class VerdictCell:
    text: str = ""
    is_missed: bool = False

    def __str__(self) -> str:
        return f"FAIL {self.text}" if self.is_missed else self.text


@dataclass(frozen=True)
class VerdictRow:
    outcome: Outcome
    cells: list[VerdictCell]


@dataclass(frozen=True)
class VerdictTable:
    columns: list[str]
    rows: list[VerdictRow]

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "VerdictTable":
        limited = [_tightest_by_quantity(outcome.verdicts) for outcome in outcomes]
        counts = Counter(quantity for own in limited for quantity in own)
        figures = [quantity for quantity in counts if quantity in dict(counts.most_common(MAX_FIGURES))]
        has_others, rows = len(counts) > len(figures), []
        for outcome, own in zip(outcomes, limited, strict=True):
            cells = [_cell(own[quantity]) if quantity in own else VerdictCell() for quantity in figures]
            others = [verdict for quantity, verdict in own.items() if quantity not in figures]
            rows.append(VerdictRow(outcome, cells + [_shared_cell(others)] * has_others))
        return cls(figures + ["other limits"] * has_others, rows)

    @property
    def tally(self) -> str:
        passed = sum(row.outcome.verdict_word == "pass" for row in self.rows)
        return f"{passed} of {len(self.rows)} {'scenario' if len(self.rows) == 1 else 'scenarios'} passed"

    def as_text(self) -> str:
        lines = [["scenario", "verdict", *self.columns]]
        lines += [[r.outcome.scenario.name, r.outcome.verdict_word, *map(str, r.cells)] for r in self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join([*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines), self.tally])

    def as_markdown(self) -> str:
        return rendered_markdown("verdicts.md.jinja", table=self)


def _tightest_by_quantity(verdicts: Sequence[Verdict]) -> dict[str, Verdict]:
    """A limit with `each` has a verdict for every part of the run."""
    return {
        quantity: min((each for each in verdicts if each.limit.quantity == quantity), key=_room_left)
        for quantity in dict.fromkeys(each.limit.quantity for each in verdicts)
    }


def _room_left(verdict: Verdict) -> float:
    if (value := verdict.value) is None:
        return -inf
    least, most = verdict.limit.bounds.min, verdict.limit.bounds.max
    return min(inf if least is None else value - least, inf if most is None else most - value)


def _cell(verdict: Verdict) -> VerdictCell:
    limit = verdict.limit
    wanted = ", ".join(
        f"{end} {at:g}" for end in ("min", "max") if (at := getattr(limit.bounds, end)) is not None
    )
    text = f"{'not measured' if verdict.value is None else shown(verdict.value)} ({wanted})"
    return VerdictCell(
        f"{text} for {limit.arm}" if limit.arm and not verdict.passed else text, not verdict.passed
    )


def _shared_cell(verdicts: Sequence[Verdict]) -> VerdictCell:
    if missed := [f"{each.limit.quantity} {_cell(each).text}" for each in verdicts if not each.passed]:
        return VerdictCell("; ".join(missed), is_missed=True)
    return VerdictCell(f"{len(verdicts)} met" if verdicts else "")
