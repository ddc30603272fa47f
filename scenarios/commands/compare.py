"""`eyeshine compare`: two results, paired case by case."""

from dataclasses import dataclass
from pathlib import Path

from eyeshine.hardware.support.files import write_text
from eyeshine.scenarios.report.markdown import comparison_markdown
from eyeshine.scenarios.report.outputs import clear_comparison
from eyeshine.scenarios.scoring.comparison import Comparison, compare_runs


@dataclass(frozen=True)
class Compared:
    scenarios: list[Comparison]
    markdown: str

    @property
    def regressed(self) -> bool:
        return any(each.regressed for each in self.scenarios)


def compare(before: Path, after: Path, out: Path | None) -> Compared:
    if out:
        clear_comparison(out)
    scenarios = compare_runs(before, after)
    markdown = comparison_markdown(scenarios)
    if out:
        write_text(out, markdown)
    return Compared(scenarios, markdown)
