"""The reports' plots. Each is as wide as a phone, and a wide page sets them side by side."""

import io
from typing import Any

import numpy as np

from eyeshine.scenarios.scoring.grades import WRONG_DEG, is_wrong
from eyeshine.scenarios.scoring.recognition import RecognitionScore
from eyeshine.scenarios.scoring.records import FaceScore
from eyeshine.scenarios.scoring.scores import Scores

WIDTH_IN, DOTS_PER_IN = 4.2, 180
BLUE, AMBER, RED = "#2a6fb0", "#e08a00", "#c62828"
_AXES = {"yaw_deg": ("true yaw", "°"), "pitch_deg": ("true pitch", "°"), "distance_mm": ("distance", "mm")}
_BINS, _MIN_FACES_IN_BIN, _MIN_FACES = 8, 3, 5

Plots = dict[str, bytes]  # PNG files, by what each shows


def error_plots(scores: Scores) -> Plots:
    """Against each of yaw, pitch and distance that varies."""
    if len(faces := scores.faces) < _MIN_FACES or scores.lacks("angles"):
        return {}
    values = {key: np.array([getattr(face, key) for face in faces]) for key in _AXES}
    varied = [key for key, own in values.items() if np.ptp(own) > 0.5]
    return {f"Pose error against {_AXES[key][0]}": _error_png(faces, key, values[key]) for key in varied}


def _error_png(faces: list[FaceScore], key: str, values: np.ndarray) -> bytes:
    figure, axes = new_plot(legend_rows=3)
    errors = np.array([face.geodesic_deg for face in faces], float)
    statuses, found = np.array([face.status for face in faces]), np.isfinite(errors)
    is_ok, top = statuses == "ok", 1.15 * max(errors[found].max(initial=0), 1)
    are_wrong = np.array(list(map(is_wrong, faces)))
    is_ok &= found
    series = (
        ("pipeline says ok", is_ok & ~are_wrong, ".", BLUE),
        ("pipeline says degraded", statuses == "degraded", "+", AMBER),
        ("wrong, yet says ok", are_wrong, "o", RED),
        ("missed", ~found, "x", RED),
    )
    heights = np.where(found, errors, 0.96 * top)
    for label, members, marker, colour in series:
        if members.any():
            axes.plot(values[members], heights[members], marker, color=colour, alpha=0.7, label=label)
    bins = np.digitize(values, np.linspace(values.min(), values.max(), _BINS + 1)[1:-1])
    full = [own for number in range(_BINS) if (own := found & (bins == number)).sum() >= _MIN_FACES_IN_BIN]
    if len(full) > 1:
        axes.plot([values[m].mean() for m in full], [errors[m].mean() for m in full], "k-", label="mean")
    if top > WRONG_DEG:
        axes.axhline(WRONG_DEG, color=RED, linestyle=":", linewidth=1, label=f"wrong above {WRONG_DEG:g}°")
    axes.set(xlabel="{} ({})".format(*_AXES[key]), ylabel="angle from the true pose (°)", ylim=(0, top))
    axes.locator_params("x", nbins=5)
    add_legend(figure, axes)
    return as_png(figure)


def curve_plots(systems: dict[str, RecognitionScore]) -> Plots:
    scored = {name: score for name, score in systems.items() if score.roc}
    if not scored:
        return {}
    figures = {"ROC curve": new_figure(3.6), "CMC curve": new_figure(3.6)}
    roc, cmc = (figure.subplots() for figure in figures.values())
    for name, score in scored.items():
        roc.plot(*np.transpose(score.roc), label=name)
        cmc.plot(range(1, len(score.cmc) + 1), score.cmc, ".-", label=name)
    roc.set(title="ROC", xlabel="false accepts, of the wrong pairs", ylabel="verified", xscale="log")
    roc.set_xlim(min(score.roc[0][0] for score in scored.values()) / 2, 1)
    roc.tick_params(which="minor", labelbottom=False)
    cmc.set(title="CMC", xlabel="rank", ylabel="identified")
    cmc.locator_params("x", integer=True)
    for axes in (roc, cmc):
        axes.set_ylim(top=1 + 0.02 * (1 - axes.get_ylim()[0]))
        add_legend(axes.figure, axes)
    return {caption: as_png(figure) for caption, figure in figures.items()}


def new_figure(height_in: float) -> Any:
    from matplotlib.figure import Figure  # slow to import, and workers never need it

    return Figure((WIDTH_IN, height_in), dpi=DOTS_PER_IN, layout="constrained")


def new_plot(legend_rows: int) -> tuple[Any, Any]:
    """A figure and its axes. Fixed margins halve the time that drawing takes."""
    below_in, axes_in = 0.55 + 0.22 * legend_rows, 2.2
    figure = new_figure(height_in := below_in + axes_in + 0.1)
    figure.set_layout_engine(None)
    return figure, figure.add_axes((0.16, below_in / height_in, 0.8, axes_in / height_in))


def add_legend(figure: Any, axes: Any) -> None:
    handles, labels = axes.get_legend_handles_labels()
    place = "outside lower center" if figure.get_layout_engine() else "lower center"
    figure.legend(handles, labels, loc=place, ncols=2, frameon=False, columnspacing=1, borderaxespad=0)


def as_png(figure: Any) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    png = io.BytesIO()
    figure.savefig(png, format="png", pil_kwargs={"compress_level": 3})
    return png.getvalue()
