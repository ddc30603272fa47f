"""Warnings from a user's pipeline, on recordings with labels or with truth, through to the reports."""

import csv
import json
import sys

import pytest

from tests.scripted import LIMITS, TIMES_S, answering, truth_at, write_recording

LABELS = """start_s,end_s,event,within_s,zone,eyes_closed
0,4,,,road
4,8,distracted,3.5,lap
8,12,,,road
12,14,microsleep,2,,1
"""
FIGURES = {"events": 2, "event_detected_rate": 1, "event_latency_s": 2, "false_events_per_hour": 0}
FIGURES |= {"zone_accuracy": 1, "closed_eye_accuracy": 1, "perclos_error": 0}
SPARSE_S = TIMES_S[::5]
PROGRAM = """
import json, sys
for line in sys.stdin:
    time_s = json.loads(line)["time_s"]
    face = {"box_px": [1, 1, 9, 9], "zone": "lap", "eyes_closed": 0, "states": ["distracted"] * (7 <= time_s < 9)}
    print(json.dumps({"faces": [face], "states": ["microsleep"] * (time_s >= 13)}), flush=True)
"""
FACTORY = """
import enum, numpy as np
from eyeshine import Face, Registration

class Alert(str, enum.Enum):
    SLEEP = "sleep"

class Dozing:
    def __init__(self, calibration):
        pass

    def register(self, capture):
        return Registration([Face(box_px=(1, 1, 9, 9), eyes_closed=np.True_, states={Alert.SLEEP})], states=["a"])
"""


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("drive") / "take", SPARSE_S, breaks=[16])


@pytest.fixture
def validate(eyeshine, take, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "limits.yaml").write_text(json.dumps({"name": "drive", "limits": LIMITS}))

    def of(*more, answer=None, labels=LABELS, recording=take):
        if answer:
            faces = (answer(time_s, truth_at(time_s)).faces for time_s in SPARSE_S)
            lines = (
                {"capture": at, "faces": [each.as_json() for each in own]} for at, own in enumerate(faces)
            )
            (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, lines)))
            more += ("--results", "answers.jsonl")
        if labels:
            (tmp_path / "labels.csv").write_text(labels, encoding="utf-8")
            more += ("--events", "labels.csv")
        return eyeshine(
            "validate", "--recording", recording, "--limits", "limits.yaml", "--out", "out", *more
        )

    return of


def figures(run):
    return {name: run.lines[0]["metrics"][name] for name in FIGURES}


def test_labels_score_as_the_same_truth_does_and_invent_no_pose(validate, tmp_path):
    labelled = validate("--json", answer=answering())
    assert (labelled.status, figures(labelled)) == (0, FIGURES)
    assert [labelled.lines[0]["metrics"][name] for name in ("false_face_rate", "pose_mae_deg")] == [None] * 2
    assert labelled.lines[0]["zone_confusion"] == {"lap": {"lap": 8}, "road": {"road": 16}}
    with_truth = write_recording(tmp_path / "whole", SPARSE_S, with_truth=True)
    assert figures(validate("--json", answer=answering(), labels=None, recording=with_truth)) == FIGURES


def test_warnings_count_where_a_tracker_has_no_pose(validate, tmp_path):
    known_s = [time_s for time_s in TIMES_S if not 6.2 < time_s < 7.8]
    poses = "".join(f"{100 + each:.1f},{40 * (4 <= each < 8)},0,0\n" for each in known_s)
    (tmp_path / "poses.csv").write_text("time_s,yaw_deg,pitch_deg,roll_deg\n" + poses)
    labels = "start_s,end_s,event\n104,108,distracted\n112,114,microsleep\n200,201,sleep\n"
    run = validate(
        "--json", "--truth", "poses.csv", "--truth-offset-s", -100, answer=answering(), labels=labels
    )
    assert figures(run) == FIGURES | dict.fromkeys(["zone_accuracy", "closed_eye_accuracy", "perclos_error"])
    (line,) = run.lines
    assert [line["metrics"][name] for name in ("false_face_rate", "detected_rate", "faces")] == [0, 1, 25]
    assert "1 of 3 events in labels.csv are not scored" in line["recording"]["warnings"][0]


def test_labels_on_another_clock_are_refused(validate):
    run = validate("--truth-offset-s", 100, answer=answering())
    assert run.status == 2 and "labels.csv: has no label at any capture's time" in run.err


def test_a_programs_answers_are_scored_and_come_back_from_run(eyeshine, validate, take, tmp_path):
    (tmp_path / "dms.py").write_text(PROGRAM)
    program = ("--program", f"{sys.executable} dms.py")
    direct = figures(validate("--json", *program))
    assert direct == pytest.approx(
        FIGURES | {"zone_accuracy": 1 / 3, "closed_eye_accuracy": 0.5, "perclos_error": 1 / 7}
    )
    run = eyeshine("run", "--backend", "replay", "--recording", take, *program, "--json", "--out", "again")
    (tmp_path / "run.jsonl").write_text(run.out)
    assert figures(validate("--json", "--results", "run.jsonl")) == direct
    assert json.loads((tmp_path / "again/000027/result.json").read_text())["states"] == ["microsleep"]


def test_a_factorys_answers_become_plain_values(eyeshine, take, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dozing.py").write_text(FACTORY)
    run = eyeshine(
        "run", "--backend", "replay", "--recording", take, "--pipeline", "dozing:Dozing", "--captures", 1
    )
    first, second = run.out.splitlines()
    assert first.endswith("ok; eyes closed, raises sleep") and second.endswith(": raises a")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"states": "sleep"}, "states must list the warnings"),
        ({"states": {"sleep": False}}, "states must list the warnings"),
        ({"states": [3]}, "each of states must be a name"),
        ({"states": ["a"] * 33}, "has 33 states, past the limit of 32"),
        ({"faces": [{"box_px": [1, 1, 9, 9], "zone": 4}]}, "faces[0]: zone must be a name"),
        (
            {"faces": [{"box_px": [1, 1, 9, 9], "eyes_closed": "false"}]},
            "faces[0]: eyes_closed must be true or",
        ),
        ({"faces": [{"box_px": [1, 1, 9, 9], "eyes_closed": 0.7}]}, "faces[0]: eyes_closed must be true or"),
    ],
)
def test_an_unsound_answer_is_refused(validate, tmp_path, keys, message):
    (tmp_path / "bad.jsonl").write_text(json.dumps({"capture": 0} | keys))
    run = validate("--results", "bad.jsonl")
    assert run.status == 2 and f"bad.jsonl, line 1: {message}" in run.err


def test_the_reports_show_what_failed_and_keep_names_as_text(eyeshine, validate, tmp_path):
    validate(answer=answering())
    (tmp_path / "out").rename(tmp_path / "before")
    name = "=<script>alert(1)</script>"
    run = validate(answer=answering({"distracted": [(8, 9)], name: [(1, 2)]}, zone=name))
    assert run.status == 1 and "0 of 2 warned of in time, 1 late, 1 missed; 1 false in 14.0 s" in run.out
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<script>alert" not in page and "&lt;script&gt;alert(1)&lt;/script&gt; raised" in page
    for words in ("Events not warned of in time (2)", "False events (1)", "late, after 4.00 s", "Gaze zones"):
        assert words in page
    (stored,) = json.loads((tmp_path / "out/results.json").read_text())["scenarios"]
    assert [(each["capture"], each["verdict"]) for each in stored["events"]] == [
        (2, "false"),
        (12, "late"),
        (26, "missed"),
    ]
    with (tmp_path / "out/cases.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert (rows[2]["states"], rows[12]["event_latency_s"]) == (f"'{name}", "4")
    assert "event\\_detected\\_rate" in eyeshine("compare", "before", "out").out
