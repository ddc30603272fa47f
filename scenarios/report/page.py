"""The report for people: one HTML page that needs nothing beside it."""

import base64
import itertools
import shlex
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import cv2
import jinja2

from scenarios.metrics import METRICS, is_wrong
from scenarios.report.pictures import Pictures, face_pictures, frame_pictures
from scenarios.report.plots import error_plots_png
from scenarios.runner import Outcome, play
from scenarios.scoring import CaptureScore, FaceScore

WORST_SHOWN = 3


@dataclass(frozen=True)
class _Shown:
    title: str
    capture: CaptureScore
    face: FaceScore | None
    command: str
    rows: list[list[tuple[str, str]]]


def report_html(outcomes: list[Outcome]) -> str:
    sections = []
    for outcome in outcomes:
        faces = [face for capture in outcome.captures for face in capture.faces]
        plot = _data_uri("png", error_plots_png(faces)) if faces else None
        sections.append((outcome, plot, [_shown(outcome, *chosen) for chosen in _worth_showing(outcome)]))
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    passed = all(outcome.passed for outcome in outcomes)
    return environment.get_template("page.html").render(
        sections=sections, passed=passed, meanings=METRICS, version=version("eyeshine")
    )


def replay_command(outcome: Outcome, case: int) -> str:
    scenario, options = outcome.scenario, outcome.options
    words = ["eyeshine", "validate", scenario.reference, "--case", str(case), "--method", options.method]
    words += ["--seed", str(scenario.seed)] * scenario.is_reseeded + ["--renderer", options.renderer] * (
        options.renderer != "raycast"
    )
    words += ["--calibration", str(options.calibration)] * (options.calibration is not None)
    return shlex.join([*words, "--out", f"out/case-{case}"])


def _worth_showing(outcome: Outcome) -> list[tuple[str, CaptureScore, int]]:
    """The median face and the worst: wrong ones first, then false and missed ones, then by error."""

    def badness(entry: tuple[CaptureScore, int]) -> tuple[bool, bool, float]:
        capture, subject = entry
        if not capture.faces:
            return False, capture.false_faces > 0, 0.0
        face = capture.faces[subject]
        return is_wrong(face), face.status == "missed" or capture.false_faces > 0, face.geodesic_deg or 0.0

    ranked = sorted(((c, s) for c in outcome.captures for s in range(max(len(c.faces), 1))), key=badness)
    middle = (len(ranked) - 1) // 2
    worst = [entry for entry in ranked[:middle:-1][:WORST_SHOWN] if any(badness(entry))]
    return [("Typical", *ranked[middle]), *(("Worst", *entry) for entry in worst)]


def _shown(outcome: Outcome, title: str, score: CaptureScore, subject: int) -> _Shown:
    """A case depends on its seed alone, so it is played again here and no run has to keep its frames."""
    case = outcome.scenario.case(score.case)
    world = case.world(outcome.options.renderer)
    moments = play(case, world, outcome.options.believed_calibration(case), outcome.options.method)
    moment = next(itertools.islice(moments, score.capture, None))
    rows = [_embedded(frame_pictures(moment)), _embedded(face_pictures(world, moment, subject))]
    return _Shown(
        title, score, score.faces[subject] if score.faces else None, replay_command(outcome, score.case), rows
    )


def _embedded(pictures: Pictures) -> list[tuple[str, str]]:
    quality = [cv2.IMWRITE_JPEG_QUALITY, 85]
    return [
        (caption, _data_uri("jpeg", cv2.imencode(".jpg", image, quality)[1].tobytes()))
        for caption, image in pictures
    ]


def _data_uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
