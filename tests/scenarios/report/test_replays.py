"""Reports follow the limit that failed, and each card's replay gives that card's verdict."""

import html
import json
import re
import shlex
from pathlib import Path

import pytest

from eyeshine.scenarios.scoring.metrics import METRICS
from eyeshine.scenarios.scoring.verdicts import shown

NIR = {"band": "nir", "width_px": 320, "height_px": 240, "fov_deg": 30}
# By the case's yaw: sound, wrong, missed, with a false face beside it, and with a stray pupil.
SPOILER = """
from dataclasses import replace
import numpy as np
from eyeshine import Registration, Transform, create_pipeline

class Pipeline:
    def __init__(self, calibration):
        self._own = create_pipeline(calibration)

    def register(self, capture):
        (face,) = self._own.register(capture).faces
        pose = face.rig_from_head
        turned = Transform.from_angles(pose.as_angles() + (30, 0, 0), pose.translation_mm)
        beside = Transform(pose.rotation, pose.translation_mm + (150, 0, 0))
        return Registration([
            [face],
            [replace(face, rig_from_head=turned, reasons=())],
            [],
            [face, replace(face, rig_from_head=beside)],
            [replace(face, pupils_px={"cam": {"left_eye": np.array([5.0, 5.0])}})],
        ][round((pose.as_angles()[0] + 24) / 12)])
"""
FACING = {"distance_mm": 700, "pitch_deg": 0, "roll_deg": 0}
SPOILT = {
    "count": 2,
    "rig": {"cameras": {"cam": NIR}},
    "subjects": [FACING | {"yaw_deg": {"sweep": [-24, -12, 0, 12, 24]}}],
    "limits": {
        "position_error_mm": {"max": 0.01},
        "registered_rate": {"min": 0.9, "each": "arm"},
        "false_face_rate": {"max": 0},
        "interval_coverage": {"max": 0.1},
    },
}
CROWD = {
    "count": 2,
    "rig": {"cameras": {"cam": NIR | {"width_px": 640}}},
    "sequence": {"captures": 3},
    "subjects": [{"distance_mm": 1600, "motion": "natural"}] * 2,
    "limits": {"yaw_mae_deg": {"max": 0.01}},
}
DOOR = {
    "count": 4,
    "rig": "li",
    "recognition": {"enrolled": 6, "strangers": 2},
    "subjects": [{"distance_mm": 600, "yaw_deg": {"sweep": [0, 80]}, "pitch_deg": 0, "roll_deg": 0}],
    "limits": {"client_accept_rate": {"min": 0.95}, "enrolled_rate": {"min": 1}},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spoiler.py").write_text(SPOILER)


def text(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def cards_in(report):
    """By the name of their group."""
    page, groups = Path(report).read_text(encoding="utf-8"), {}
    for name, group in re.findall(r'(?s)<h3 id="scenario-1-([\w-]+)">(.*?)(?=<h3|</section>)', page):
        groups[name] = [
            {
                "title": text(re.search("<h4>(.*)</h4>", card)[1]),
                "verdict": text(re.search("<dd><span[^>]*>(.*?)</span>", card)[1]),
                "alone": text("".join(re.findall("Replayed alone</dt><dd>(.*?)</dd>", card))),
                "replay": text(re.search("Replay:</span> <code>(.*?)</code>", card)[1]),
                "has_pictures": "<image" in card,
            }
            for card in re.findall("(?s)<article.*?</article>", group)
        ]
    return groups


def check_replays(eyeshine, groups):
    replayed = {}
    for kind, (card, *_) in groups.items():
        words = shlex.split(re.search("eyeshine (.*?)\\)?$", card["replay"])[1])
        if card["replay"] not in replayed:
            replayed[card["replay"]] = eyeshine(*words, "--jobs", 1, "--json")
        run, report = replayed[card["replay"]], Path(words[-1], "report.html")
        missed = [each["metric"] for each in run.lines[0]["limits"] if not each["passed"]]
        assert run.status == ("misses" in card["alone"]) and all(name in card["alone"] for name in missed), (
            kind
        )
        assert card["has_pictures"], kind
        if kind.startswith("limit"):
            metric, value = card["verdict"].split(" is ")
            assert shown(run.lines[0]["metrics"][metric]) == value
            assert metric in missed or METRICS[metric].is_of_many
        else:
            again = [each for own in cards_in(report).values() for each in own]
            assert (card["title"], card["verdict"]) in [(each["title"], each["verdict"]) for each in again], (
                kind
            )


def validated(eyeshine, scenario, *options):
    Path("s.yaml").write_text(json.dumps(scenario))
    assert eyeshine("validate", "s.yaml", "--out", "whole", "--jobs", 1, *options).status == 1
    return cards_in("whole/report.html"), json.loads(Path("whole/results.json").read_text())["scenarios"][0]


def test_every_kind_of_card_on_a_pose(eyeshine):
    groups, results = validated(eyeshine, SPOILT, "--pipeline", "spoiler:Pipeline")
    assert list(groups) == [
        *(f"limit-{n}" for n in range(1, 5)),
        "wrong",
        "error",
        "missed",
        "false",
        "stray",
        "typical",
    ]
    errors_mm = {each["case"]: each["faces"][0]["position_error_mm"] or 0 for each in results["captures"]}
    worst = sorted(errors_mm, key=errors_mm.get, reverse=True)[:3]
    assert [(card["title"], card["verdict"]) for card in groups["limit-1"]] == [
        (f"Case {case} (yaw_deg {12 * (case // 2) - 24})", f"position_error_mm is {shown(errors_mm[case])}")
        for case in worst
    ]
    assert [card["title"] for card in groups["limit-2"]] == ["Case 4 (yaw_deg 0)", "Case 5 (yaw_deg 0)"]
    assert (
        "matches nobody"
        in Path("whole/report.html")
        .read_text(encoding="utf-8")
        .partition('id="scenario-1-limit-3"')[2]
        .partition("</article>")[0]
    )
    check_replays(eyeshine, groups)


def test_cards_on_streams_of_several_people(eyeshine):
    groups, results = validated(eyeshine, CROWD)
    case, capture, person = map(int, re.findall(r"\d+", groups["limit-1"][0]["title"]))
    errors_deg = {
        (each["capture"], number): abs(face["angle_errors_deg"][0])
        for each in results["captures"]
        for number, face in enumerate(each["faces"])
        if each["case"] == case and face["angle_errors_deg"]
    }
    assert (capture, person) == max(errors_deg, key=errors_deg.get)
    check_replays(eyeshine, groups)


def test_every_kind_of_card_on_a_door(eyeshine):
    enrolment = {
        "subjects": [
            {"distance_mm": 600, "yaw_deg": {"choice": [0, 0, 0, 80]}, "pitch_deg": 0, "roll_deg": 0}
        ]
    }
    shown_as = {"shown_as": {"choice": ["person", "person", "photograph"]}}
    scenario = DOOR | {
        "recognition": DOOR["recognition"] | {"enrolment": enrolment},
        "subjects": [DOOR["subjects"][0] | shown_as],
    }
    groups, results = validated(eyeshine, scenario)
    assert list(groups) == ["limit-1", "limit-2", "accepted", "refused", "impostors", "typical"]
    check_replays(eyeshine, groups)
    for attempt in (results["attempts"][0], results["attempts"][-4]):  # a client and a stranger
        run = eyeshine("validate", "s.yaml", "--case", attempt["case"], "--out", "one", "--jobs", 1)
        (again,) = json.loads(Path("one/results.json").read_text())["scenarios"][0]["attempts"]
        assert again == attempt | {"verified": None}
    assert (run.status, "not judged on one case: client_accept_rate" in run.out) == (0, True)


def test_a_replay_is_verified_by_the_bar_of_the_whole_run(eyeshine):
    frontal = {"enrolment": {"subjects": [{"distance_mm": 600, "yaw_deg": 0, "pitch_deg": 0, "roll_deg": 0}]}}
    scenario = DOOR | {
        "count": 2,
        "recognition": {"enrolled": 2} | frontal,
        "limits": {"verified_rate": {"min": 1}},
    }
    groups, results = validated(eyeshine, scenario)
    check_replays(eyeshine, {"limit-1": groups["limit-1"]})
    (line,) = eyeshine("validate", "s.yaml", "--case", 0, "--out", "one", "--jobs", 1, "--json").lines
    assert line["metrics"]["verified_rate"] == results["attempts"][0]["verified"] == 1
