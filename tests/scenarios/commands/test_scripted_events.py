"""The twin's scripts, scored as a scenario, in shards and as a recording."""

import json

import pytest

from tests.rigs import FACING, nir, tiny
from tests.scripted import LIMITS

SCRIPT = [
    {"look_at": "road", "for_s": {"sweep": [0.5, 1.5]}},
    {"look_at": "lap", "for_s": 1, "expect": "distracted"},
    {"lids_closed": 1, "for_s": 1},
]
SCENARIO = {
    "count": 1,
    "rig": {"zones": "car", "cameras": {"cam": tiny(nir())}},
    "sequence": {"interval_s": 0.5},
}
SCENARIO |= {"subjects": [FACING | {"script": SCRIPT}], "limits": LIMITS}
# It warns from 1 s on, which is in time for the first case, and too early for the second.
BY_THE_CLOCK = """
from eyeshine import Face, Registration

class ByTheClock:
    def __init__(self, calibration):
        pass

    def register(self, capture):
        with open("asked", "a") as log:
            log.write(".")
        states = ["distracted"] * (capture.time_s > 0.9)
        return Registration([Face(position_mm=(0, 0, 750), zone="road", eyes_closed=False, states=states)])
"""
NAMES = ("events", "event_detected_rate", "event_latency_s", "false_events_per_hour")
NAMES += ("zone_accuracy", "closed_eye_accuracy", "perclos_error")


def test_a_scenario_its_shards_and_its_recording_agree(eyeshine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "drive.yaml").write_text(json.dumps(SCENARIO))
    (tmp_path / "clock.py").write_text(BY_THE_CLOCK)
    tested = ("--pipeline", "clock:ByTheClock", "--json")

    def figures(*arguments):
        run = eyeshine(*arguments, *tested)
        assert run.status in (0, 1), run.err
        (line,) = run.lines
        return [line["metrics"][name] for name in NAMES], line

    whole, line = figures("validate", "drive.yaml", "--out", "whole", "--jobs", 1)
    hours = 0.5 * line["metrics"]["faces"] / 3600
    assert whole[:4] == pytest.approx([2, 0.5, 0.5, 1 / hours], rel=1e-3) and None not in whole
    assert [each["metrics"]["event_detected_rate"] for each in line["study"]["tables"][0]["groups"]] == [1, 0]
    page = (tmp_path / "whole/report.html").read_text(encoding="utf-8")
    assert "look at lap" in page and "False events (1)" in page and "no pictures" not in page
    # Only the typical card's first capture is played again for its pictures.
    assert len((tmp_path / "asked").read_text()) == line["metrics"]["faces"] + 1

    eyeshine("validate", "drive.yaml", "--shard", "1/1", "--out", "shard", "--jobs", 1, *tested)
    assert figures("merge", "shard", "--out", "merged")[0] == whole
    eyeshine("render", "drive.yaml", "--out", "take", "--jobs", 1)
    assert figures("validate", "--recording", "take", "--out", "replayed")[0] == pytest.approx(whole)
