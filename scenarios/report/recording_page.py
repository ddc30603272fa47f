"""The reports on a recording. They hold no picture of anyone, so they can be shared where it cannot."""

from pathlib import Path

import numpy as np

from eyeshine.hardware.support.files import write_text
from eyeshine.scenarios.recorded.facts import RecordingFacts
from eyeshine.scenarios.report.html import png_uri, rendered
from eyeshine.scenarios.report.plots import as_png, error_plots_png, new_figure
from eyeshine.scenarios.report.results import junit_xml, results_json
from eyeshine.scenarios.runner import Outcome
from eyeshine.scenarios.scoring.pose import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.pose_metrics import METRICS

WORST_LISTED = 10
_ANGLES = ("yaw", "pitch", "roll")


def write_recording_reports(
    outcome: Outcome, facts: RecordingFacts, times_s: dict[int, float], out: Path
) -> None:
    """`times_s` is by capture."""
    write_text(out / "results.json", results_json([outcome]))
    write_text(out / "junit.xml", junit_xml([outcome]))
    faces = [(capture, face) for capture in outcome.captures for face in capture.faces]
    start_s, plots = min(times_s.values()), {}
    is_one_stream = len(faces) > 1 and (np.diff([times_s[capture.capture] for capture, _ in faces]) > 0).all()
    if is_one_stream:
        elapsed_s = [times_s[capture.capture] - start_s for capture, _ in faces]
        plots["Yaw, pitch and roll over time"] = _over_time_png(elapsed_s, [face for _, face in faces], facts)
    if faces and facts.truth != "none":
        plots["Pose error against yaw, pitch and distance"] = error_plots_png([face for _, face in faces])
    page = rendered(
        "recording.html",
        outcome=outcome,
        facts=facts,
        meanings=METRICS,
        plots={caption: png_uri(png) for caption, png in plots.items()},
        worst=[(*each, times_s[each[0].capture] - start_s) for each in _worst(faces)],
    )
    write_text(out / "report.html", page)


def _worst(faces: list[tuple[CaptureScore, FaceScore]]) -> list[tuple[CaptureScore, FaceScore]]:
    """The largest errors, and beside them some of the faces that were missed."""

    def error_deg(entry: tuple[CaptureScore, FaceScore]) -> float:
        return entry[1].geodesic_deg or max(entry[1].camera_gaps_deg, default=0.0)

    missed = [entry for entry in faces if entry[1].status == "missed"][: WORST_LISTED // 2]
    return (
        sorted(filter(error_deg, faces), key=error_deg, reverse=True)[: WORST_LISTED - len(missed)] + missed
    )


def _over_time_png(elapsed_s: list[float], faces: list[FaceScore], facts: RecordingFacts) -> bytes:
    figure, times_s = new_figure(5.5), np.array(elapsed_s)
    listed = np.array([(face.yaw_deg, face.pitch_deg, face.roll_deg) for face in faces])
    found = listed + [face.angle_errors_deg or (0, 0, 0) for face in faces]
    is_missed = np.array([face.status == "missed" for face in faces])
    plots = figure.subplots(len(_ANGLES), sharex=True)
    for column, (axes, name) in enumerate(zip(plots, _ANGLES, strict=True)):
        if facts.truth != "none":
            axes.plot(times_s, listed[:, column], "_", color="black", label="true")
        axes.plot(times_s[~is_missed], found[~is_missed, column], ".", color="#2a6fb0", label="found")
        top = np.full(is_missed.sum(), 0.95)
        axes.plot(
            times_s[is_missed],
            top,
            "x",
            color="#c62828",
            transform=axes.get_xaxis_transform(),
            label="missed",
        )
        axes.set_ylabel(f"{name} (°)")
    plots[-1].set_xlabel("time from the first capture (s)")
    figure.legend(*plots[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    return as_png(figure)
