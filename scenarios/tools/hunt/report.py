"""A hunt's report: where the pipeline works, and which settings drive its failures."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.support.documents import Key
from eyeshine.hardware.support.files import write_text
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.cards import Card
from eyeshine.scenarios.report.commands import explore_from_anywhere, replay_from_anywhere
from eyeshine.scenarios.report.html import rendered
from eyeshine.scenarios.report.plots import RED, Plots, add_legend, as_png, new_figure
from eyeshine.scenarios.report.results import results_json
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.running.runner import Run
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.tools.hunt.search import FAILING
from eyeshine.scenarios.tools.hunt.space import leaves
from eyeshine.scenarios.tools.validating.illustrating import illustrated, run_and_keep
from eyeshine.twin.version import TWIN_VERSION

_BINS, _MAP_CELLS = 5, (9, 6)
_USUAL_AXES = ("yaw_deg", "distance_mm")


@dataclass(frozen=True)
class Tried:
    settings: dict[str, Any]
    severity: float


@dataclass(frozen=True)
class Failure:
    scenario: Scenario
    metric: str
    settings: dict[str, Any]  # those that matter


@dataclass(frozen=True)
class _ShownFailure:
    file: str
    outcome: Outcome
    cards: list[Card]
    commands: dict[str, str]


# A setting, the failures that need it, and the severity that it explains.
Ranking = list[tuple[str, int, float]]


def setting_name(path: Key) -> str:
    """The first subject's settings go by their own names."""
    return ".".join(map(str, path)).removeprefix("subjects.0.")


def ranked_settings(tried: list[Tried], failures: list[Failure]) -> Ranking:
    rows = _rows(tried)
    severities, ranking = np.minimum([each.severity for each in tried], 1.5 * FAILING), []
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        if len(set(values)) > 1:
            ranking.append(
                (name, sum(name in each.settings for each in failures), _explained(values, severities))
            )
    return sorted(ranking, key=lambda entry: entry[1] / max(len(failures), 1) + entry[2], reverse=True)


def write_hunt_reports(
    scenario: Scenario,
    options: Options,
    tried: list[Tried],
    refusals: list[str],
    ranking: Ranking,
    failures: list[Path],
    unmeasured: list[str],
    out: Path,
    workers: Workers,
) -> None:
    """With results.json on the failures, the folder opens in the explorer as any report's does."""
    shown = [_shown(path, options, out, workers) for path in failures]
    if shown:
        write_text(out / "results.json", results_json([each.outcome for each in shown]))
    page = rendered(
        "hunt.html",
        scenario=scenario,
        method=options.name,
        twin_version=TWIN_VERSION,
        trials=len(tried),
        failing=sum(each.severity >= FAILING for each in tried),
        unmeasured=unmeasured,
        refusals=refusals,
        maps=working_range(tried, ranking),
        ranking=ranking,
        failures=shown,
    )
    write_text(out / "report.html", page)


def _shown(path: Path, options: Options, out: Path, workers: Workers) -> _ShownFailure:
    scenario = Scenario.load(path.absolute())
    results = [run_and_keep(run := Run(scenario, options, workers.isolation), 1, 0)]
    page = illustrated(outcome := run.judged(results), results, workers)
    cards = [replace(page.cards(group, None)[0], commands={}, alone="") for group in page.groups[:1]]
    commands = {
        "Explore": explore_from_anywhere(out, scenario, options, 0),
        "Replay": replay_from_anywhere(scenario, options, 0),
    }
    return _ShownFailure(path.name, outcome, cards, commands)


def _rows(tried: list[Tried]) -> list[dict[str, Any]]:
    return [{setting_name(path): value for path, value in leaves(each.settings)} for each in tried]


def _explained(values: list[Any], severities: np.ndarray) -> float:
    """The share of the variance that lies between a setting's bins, less what chance would put there."""
    numbers = [value for value in values if isinstance(value, float)]
    edges = np.quantile(numbers, np.linspace(0, 1, _BINS + 1)[1:-1]) if len(set(numbers)) > _BINS else None
    labels = [str(np.digitize(v, edges) if edges is not None and isinstance(v, float) else v) for v in values]
    groups = np.unique(labels, return_inverse=True)[1]
    means = np.bincount(groups, severities) / np.bincount(groups)
    return max(float(means[groups].var() / (severities.var() + 1e-12)) - groups.max() / len(values), 0.0)


def working_range(tried: list[Tried], ranking: Ranking) -> Plots:
    """Over yaw and distance where they vary, and over the two numbers that drive failure most."""
    rows, failed = _rows(tried), np.array([each.severity >= FAILING for each in tried])
    numbers = {}
    for name, *_ in ranking:
        values = np.array([value if type(value := row.get(name)) in (int, float) else np.nan for row in rows])
        if len(np.unique(values[np.isfinite(values)])) > 1:
            numbers[name] = values
    usual = list(dict.fromkeys([*(name for name in _USUAL_AXES if name in numbers), *numbers]))[:2]
    maps = {frozenset(names): names for names in (list(numbers)[:2], usual) if names}
    return {
        f"Failures by {' and '.join(names)}": _map_png({name: numbers[name] for name in names}, failed)
        for names in reversed(maps.values())
    }


def _map_png(columns: dict[str, np.ndarray], failed: np.ndarray) -> bytes:
    """Of one setting or two."""
    known, figure = np.isfinite(list(columns.values())).all(0), new_figure(3.8 if len(columns) > 1 else 2.2)
    axes, (x_name, *y_names), failed = figure.subplots(), columns, failed[known]
    x, y = columns[x_name][known], columns[y_names[0]][known] if y_names else failed.astype(float)
    if y_names:
        counts, *edges = np.histogram2d(x, y, _MAP_CELLS)
        shares = np.ma.masked_where(
            counts == 0, np.histogram2d(x, y, edges, weights=failed)[0] / counts.clip(1)
        )
        cells = axes.pcolormesh(*edges, shares.T, cmap="RdYlGn_r", vmin=0, vmax=1, alpha=0.45)
        figure.colorbar(cells, label="share of trials that failed")
        axes.set_ylabel(y_names[0], parse_math=False)
    else:
        axes.set(yticks=[], ylim=(-0.5, 1.5))
    axes.plot(
        x[~failed], y[~failed], ".", color="#1d2329", markersize=3, label="within limits", clip_on=False
    )
    axes.plot(x[failed], y[failed], "x", color=RED, label="failed", clip_on=False)
    axes.set_xlabel(x_name, parse_math=False)
    add_legend(figure, axes)
    return as_png(figure)
