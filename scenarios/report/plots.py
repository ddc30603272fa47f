"""The reports' plots."""

import io
from typing import Any

import numpy as np

from eyeshine.scenarios.scoring.pose import FaceScore
from eyeshine.scenarios.scoring.recognition_metrics import RecognitionScore

_AXES = {"yaw_deg": "true yaw (°)", "pitch_deg": "true pitch (°)", "distance_mm": "distance (mm)"}
_COLOURS = {"ok": "#2a6fb0", "degraded": "#e08a00"}
_BINS = 8


def error_plots_png(faces: list[FaceScore]) -> bytes:
    figure = new_figure(3.1)
    errors = np.array([np.abs(face.angle_errors_deg or [np.nan]).mean() for face in faces])
    statuses, found = np.array([face.status for face in faces]), np.isfinite(errors)
    plots = figure.subplots(1, len(_AXES), sharey=True)
    for axes, (key, label) in zip(plots, _AXES.items(), strict=True):
        values = np.array([getattr(face, key) for face in faces])
        for status, colour in _COLOURS.items():
            axes.plot(
                values[statuses == status],
                errors[statuses == status],
                ".",
                color=colour,
                alpha=0.55,
                label=status,
            )
        top = np.full((~found).sum(), 0.97)
        axes.plot(
            values[~found], top, "x", color="#c62828", transform=axes.get_xaxis_transform(), label="missed"
        )
        bins = np.digitize(values, np.linspace(values.min(), values.max(), _BINS + 1)[1:-1])
        members = [found & (bins == number) for number in np.unique(bins[found])]
        axes.plot(
            [values[m].mean() for m in members], [errors[m].mean() for m in members], "k-", label="mean"
        )
        axes.set_xlabel(label)
    plots[0].set(ylabel="mean absolute pose error (°)", ylim=(0, 1.15 * max(errors[found].max(initial=0), 1)))
    figure.legend(*plots[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return as_png(figure)


def curve_plots_png(systems: dict[str, RecognitionScore]) -> bytes:
    figure = new_figure(3.8)
    roc, cmc = figure.subplots(1, 2)
    for name, score in systems.items():
        roc.plot(*np.reshape(score.roc, (-1, 2)).T)
        cmc.plot(range(1, len(score.cmc) + 1), score.cmc, ".-", label=name)
    roc.set(title="ROC", xlabel="false accepts, of the wrong pairs", ylabel="verified")
    roc.set_xlim(min((score.roc[0][0] for score in systems.values() if score.roc), default=0.01) / 2, 1)
    roc.set_xscale("log")
    cmc.set(title="CMC", xlabel="rank", ylabel="identified")
    for axes in (roc, cmc):
        axes.set_ylim(top=1 + 0.02 * (1 - axes.get_ylim()[0]))
    cmc.locator_params("x", integer=True)
    figure.legend(loc="outside right upper", frameon=False)
    return as_png(figure)


def new_figure(height_in: float) -> Any:
    from matplotlib.figure import Figure  # slow to import, and workers never need it

    return Figure((12, height_in), dpi=100, layout="constrained")


def as_png(figure: Any) -> bytes:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return png.getvalue()
