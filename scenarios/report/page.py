"""The report for people: one HTML page that needs nothing beside it."""

import itertools
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from eyeshine.scenarios.execution.isolation import Isolation, WorkerLost
from eyeshine.scenarios.execution.own_pipeline import is_pipeline_fault
from eyeshine.scenarios.execution.presentation import face_samples_of, unambiguous_views
from eyeshine.scenarios.execution.workers import Workers
from eyeshine.scenarios.report.html import Row, embedded, png_uri, rendered
from eyeshine.scenarios.report.pictures import face_pictures, frame_pictures
from eyeshine.scenarios.report.plots import curve_plots_png, error_plots_png
from eyeshine.scenarios.runner import Options, Outcome
from eyeshine.scenarios.scenario import Scenario
from eyeshine.scenarios.scoring.pose import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.pose_metrics import METRICS, is_wrong
from eyeshine.scenarios.scoring.recognition_evaluator import RecognitionEvaluator
from eyeshine.scenarios.scoring.recognition_metrics import RECOGNITION_METRICS, AttemptScore

WORST_SHOWN = 3
MAX_ERRORS_LISTED = 20


@dataclass(frozen=True)
class _Shown:
    title: str
    scenario: Scenario
    options: Options
    score: CaptureScore | AttemptScore
    subject: int = 0
    rows: tuple[Row, ...] = ()

    @property
    def face(self) -> FaceScore | None:
        return (
            self.score.faces[self.subject]
            if isinstance(self.score, CaptureScore) and self.score.faces
            else None
        )

    @property
    def lacks_flash(self) -> bool:
        """Only relays ever hold back the lights."""
        is_unflashed = isinstance(self.score, CaptureScore) and not self.score.flashed
        return is_unflashed and self.scenario.case(self.score.case).rig.schedule.has_relays

    @property
    def command(self) -> str:
        return replay_command(self.scenario.as_json(), self.options, self.score.case)


def report_html(outcomes: list[Outcome], workers: Workers) -> str:
    sections: list[dict[str, object]] = []
    for outcome in outcomes:
        chosen = list(_attempts_worth_showing(outcome) if outcome.systems else _faces_worth_showing(outcome))
        faces = [face for capture in outcome.captures for face in capture.faces]
        plot = (
            curve_plots_png(outcome.systems) if outcome.systems else error_plots_png(faces) if faces else None
        )
        sections.append(
            {
                "number": len(sections) + 1,
                "outcome": outcome,
                "plot": plot and png_uri(plot),
                "cases": list(workers.in_order(partial(_illustrated, workers.isolation), chosen)),
                "errors": list(outcome.errors.items())[:MAX_ERRORS_LISTED],
                "meanings": METRICS | RECOGNITION_METRICS if outcome.systems else METRICS,
            }
        )
    return rendered("page.html", sections=sections, passed=all(outcome.passed for outcome in outcomes))


def replay_command(stored: dict[str, Any], options: Options, case: int) -> str:
    words = ["eyeshine", "validate", stored["reference"], "--case", str(case), *options.as_arguments()]
    if stored["seed"] != stored["data"].get("seed", 0):
        words += ["--seed", str(stored["seed"])]
    return shlex.join([*words, "--out", f"out/case-{case}"])


def _faces_worth_showing(outcome: Outcome) -> Iterator[_Shown]:
    """The median face and the worst: wrong ones first, then false and missed ones, then by error."""

    def badness(entry: tuple[CaptureScore, int]) -> tuple[bool, bool, float]:
        capture, subject = entry
        if not capture.faces:
            return False, capture.false_faces > 0, 0.0
        face = capture.faces[subject]
        return is_wrong(face), face.status == "missed" or capture.false_faces > 0, face.geodesic_deg or 0.0

    played = [capture for capture in outcome.captures if not capture.error]
    if ranked := sorted(((c, s) for c in played for s in range(max(len(c.faces), 1))), key=badness):
        middle = (len(ranked) - 1) // 2
        yield _Shown("Typical", outcome.scenario, outcome.options, *ranked[middle])
        for entry in filter(lambda entry: any(badness(entry)), ranked[:middle:-1][:WORST_SHOWN]):
            yield _Shown("Worst", outcome.scenario, outcome.options, *entry)


def _attempts_worth_showing(outcome: Outcome) -> Iterator[_Shown]:
    attempts = outcome.systems[outcome.options.method].attempts
    clients = [each for each in attempts if each.is_live and each.sitter.role == "client"]
    clients.sort(key=lambda each: each.own_score or -99)
    impostors = [each for each in attempts if not each.is_live or each.sitter.role == "stranger"]
    impostors.sort(
        key=lambda each: (-max(each.own_score or -99, each.other_score or -99), "no_face" in each.refusals)
    )
    groups = {
        "Typical": clients[len(clients) // 2 :][:1],
        "Worst": clients[: len(clients) // 2][:2],
        "Nearest impostor": impostors[:2],
    }
    for title, own in groups.items():
        yield from (_Shown(title, outcome.scenario, outcome.options, each) for each in own)


def _illustrated(isolation: Isolation, shown: _Shown) -> _Shown:
    """A pipeline that fails only when a case is played again costs the report those pictures alone."""
    try:
        return shown.options.guarded(
            partial(_with_pictures, shown), shown.scenario.sequence.captures, isolation
        )
    except WorkerLost:
        return shown
    except Exception as error:
        if not is_pipeline_fault(error):
            raise
        return shown


def _with_pictures(shown: _Shown) -> _Shown:
    """A case depends on its seed alone, so it is played again here and no run has to keep its frames."""
    scenario, options, score = shown.scenario, shown.options, shown.score
    if isinstance(score, AttemptScore):
        sittings = {"attempt": score.case} | (
            {"enrolment": scenario.enrolment_of(score.case)[0]} if score.sitter.role == "client" else {}
        )
        return replace(shown, rows=tuple(_sitting_row(scenario, options, *each) for each in sittings.items()))
    case = scenario.case(score.case)
    world = case.world(options.renderer)
    moment = next(itertools.islice(options.play(case, world), score.capture, None))
    return replace(
        shown,
        rows=(
            embedded(frame_pictures(moment.capture)),
            embedded(face_pictures(world, moment, shown.subject)),
        ),
    )


def _sitting_row(scenario: Scenario, options: Options, label: str, index: int) -> Row:
    evaluator = RecognitionEvaluator(scenario, options.method, options.yardstick)
    case, matchers = scenario.case(index), evaluator.systems_under_test()[options.method]
    for capture, samples in face_samples_of(
        case, case.world(options.renderer), options.believed_calibration(case), matchers
    ):
        firsts = [next(iter(own)) for own in (capture.nir, capture.in_band("thermal")) if own]
        frames = frame_pictures(replace(capture, frames={name: capture.frames[name] for name in firsts}))
        views = [(f"{kind} view", view) for kind, view in unambiguous_views(samples).items()]
        return embedded([(f"{label}: {caption}", image) for caption, image in frames + views])
    return []
