"""The reports on a recording. Unless asked to, they show no real person, so they can be shared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eyeshine.hardware.formats.recording import Recording
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.files import create_private, write_text
from eyeshine.scenarios.report.cards import Card, Selection, pose_card
from eyeshine.scenarios.report.exhibits import Exhibit, exhibit_of
from eyeshine.scenarios.report.figures import PictureRow
from eyeshine.scenarios.report.findings import Finding
from eyeshine.scenarios.report.html import rendered
from eyeshine.scenarios.report.observation import Observation, Subject
from eyeshine.scenarios.report.page import Section, pipeline_errors
from eyeshine.scenarios.report.plots import BLUE, RED, Plots, add_legend, as_png, error_plots, new_plot
from eyeshine.scenarios.report.results import junit_xml, results_json
from eyeshine.scenarios.report.study_section import study_html
from eyeshine.scenarios.running.runner import Outcome
from eyeshine.scenarios.scoring.pose import FaceScore
from eyeshine.scenarios.scoring.recorded.facts import RecordingFacts
from eyeshine.scenarios.scoring.recorded.replay import Replayed
from eyeshine.scenarios.scoring.recorded.scoring import matched_faces, nearest_face
from eyeshine.scenarios.scoring.recorded.truth import TrueFace

_ANGLES = ("yaw", "pitch", "roll")
_WITHHELD = "The frames are left out, since they show real people; --pictures adds them."


@dataclass(frozen=True)
class Footage:
    recording: Recording
    replayed: Sequence[Replayed]
    truths: Sequence[list[TrueFace] | None]  # for each of those


def write_recording_reports(
    outcome: Outcome, facts: RecordingFacts, footage: Footage, out: Path, shows_people: bool
) -> None:
    write_text(out / "results.json", results_json([outcome]))
    write_text(out / "junit.xml", junit_xml([outcome]))
    start_s = min(each.time_s for each in footage.replayed)
    elapsed_s = {each.number: each.time_s - start_s for each in footage.replayed}
    selection, exhibits = Selection.of(outcome.captures), {}
    for finding in selection.shown:
        exhibit = exhibit_of(finding, _observation(footage, finding.score.capture, outcome.options.method))
        exhibits[finding.key] = exhibit if shows_people or facts.is_rendered else _without_pixels(exhibit)

    def card_of(finding: Finding) -> Card:
        place = f"Capture {finding.score.capture:06d}, at {elapsed_s[finding.score.capture]:.2f} s"
        return pose_card(finding, place, exhibits.get(finding.key, Exhibit()), {}, facts.truth != "none")

    faces = [face for capture in outcome.captures for face in capture.faces]
    times_s = np.array([elapsed_s[capture.capture] for capture in outcome.captures for _ in capture.faces])
    plots = _plots_over_time(times_s, faces, facts) | (error_plots(faces) if facts.truth != "none" else {})
    errors = pipeline_errors(outcome, lambda _: facts.command)
    section = Section("recording", outcome, selection.groups(card_of), plots, errors, [study_html(outcome)])
    page = rendered("recording.html", section=section, facts=facts)
    if shows_people and not facts.is_rendered:
        create_private(out / "report.html", page.encode())
    else:
        write_text(out / "report.html", page)


def _observation(footage: Footage, number: int, method: str) -> Observation:
    index = next(index for index, each in enumerate(footage.replayed) if each.number == number)
    replayed, truths = footage.replayed[index], footage.truths[index]
    capture, calibration = footage.recording.read(number)[0], replayed.calibration
    if truths is None:
        subjects = [Subject(None, nearest_face(replayed))]
        return Observation(capture, method, calibration, calibration, subjects, [])
    matched, subjects = matched_faces(replayed, truths), []
    for truth, face in zip(truths, matched, strict=True):
        pose: Transform | None = truth.rig_from_head
        if not truth.has_position:  # its axes are drawn where the face was found
            pose = (
                Transform(truth.rig_from_head.rotation, face.rig_from_head.translation_mm) if face else None
            )
        landmarks_px = dict.fromkeys(capture.of_camera(calibration.main), truth.landmarks_px)
        subjects.append(Subject(pose, face, dict(landmarks_px)))
    false_faces = [face for face in replayed.faces if face not in matched]
    return Observation(capture, method, calibration, calibration, subjects, false_faces)


def _without_pixels(exhibit: Exhibit) -> Exhibit:
    """The overlays stay, on the whole frames."""
    frames = [replace(each, content=b"", levels="") for each in exhibit.rows[-1].pictures if each.drawings]
    return replace(
        exhibit,
        rows=[PictureRow(exhibit.rows[-1].title, frames, is_close=True)] if frames else [],
        note=_WITHHELD,
    )


def _plots_over_time(times_s: np.ndarray, faces: list[FaceScore], facts: RecordingFacts) -> Plots:
    """For one stream of one person."""
    if len(faces) < 2 or not (np.diff(times_s) > 0).all():
        return {}
    listed = np.array([(face.yaw_deg, face.pitch_deg, face.roll_deg) for face in faces])
    found = listed + [face.angle_errors_deg or (0, 0, 0) for face in faces]
    is_missed, plots = np.array([face.status == "missed" for face in faces]), {}
    for column, name in enumerate(_ANGLES):
        figure, axes = new_plot(legend_rows=2)
        if facts.truth != "none":
            axes.plot(times_s, listed[:, column], "_", color="black", label="true")
        axes.plot(times_s[~is_missed], found[~is_missed, column], ".", color=BLUE, label="found")
        if is_missed.any():
            top, along_time = np.full(is_missed.sum(), 0.96), axes.get_xaxis_transform()
            axes.plot(times_s[is_missed], top, "x", color=RED, transform=along_time, label="missed")
        axes.set(xlabel="time from the first capture (s)", ylabel=f"{name} (°)")
        add_legend(figure, axes)
        plots[f"{name.capitalize()} over time"] = as_png(figure)
    return plots
