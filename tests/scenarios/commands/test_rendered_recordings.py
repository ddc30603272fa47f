"""A rendered recording is scored as its scenario is, and can be made in parts."""

import json
from pathlib import Path

import pytest

from eyeshine.hardware.formats.recording import Recording

NIR = {"band": "nir", "width_px": 320, "height_px": 240, "fov_deg": 30}
HEAT = {"band": "thermal", "width_px": 160, "height_px": 120, "fov_deg": 30, "position_mm": [60, 0, 0]}
NEAR = {"distance_mm": 700, "eyewear": {"choice": ["none", "clear"]}}
MOVING = NEAR | {"motion": {"yaw_deg_s": 60, "period_s": 1}}
SCENARIOS = {
    "stills": {
        "count": 3,
        "subjects": [NEAR],
        "rig": {"preset": "paper", "cameras": {"nir2": {"faults": {"knocked_deg": 0.5}}}},
    },
    "crowd": {
        "count": 2,
        "subjects": [{"distance_mm": 1500}] * 2,
        "rig": {"cameras": {"cam": NIR, "heat": HEAT | {"radiometric": True}}},
    },
    "mirrored": {
        "count": 2,
        "subjects": [NEAR],
        "rig": {"cameras": {"cam": NIR | {"faults": {"mirrored": True}}}},
    },
    "one stream": {
        "count": 1,
        "subjects": [MOVING],
        "rig": {"cameras": {"cam": NIR}},
        "sequence": {"captures": 14},
    },
    "flashed stream": {"count": 1, "subjects": [MOVING], "sequence": {"captures": 4, "interval_s": 1.1}},
}
SMALL = {"count": 3, "rig": {"cameras": {"cam": NIR}}, "sequence": {"captures": 2}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.yaml").write_text(json.dumps(SMALL))


@pytest.mark.parametrize("name", SCENARIOS)
def test_it_gives_every_figure_that_its_scenario_gives(eyeshine, name):
    limits = {"stray_pupil_rate": {"max": 1}, "device_fault_rate": {"max": 0}}
    Path("s.yaml").write_text(json.dumps(SCENARIOS[name] | {"limits": limits}))
    eyeshine(
        "render", "s.yaml", "--out", "take", "--jobs", 1, *["--flash-for", "fused"] * ("flashed" in name)
    )
    (direct,) = eyeshine("validate", "s.yaml", "--out", "a", "--jobs", 1, "--json").lines
    (line,) = eyeshine(
        "validate", "s.yaml", "--recording", "take", "--by", "sex", "--out", "b", "--json"
    ).lines
    expected = direct["metrics"] | {"device_fault_rate": None, "scored_rate": 1}
    assert line["metrics"] == {
        name: value and pytest.approx(value, rel=1e-3, abs=2e-4) for name, value in expected.items()
    }
    assert sum(value is not None for value in expected.values()) > 25
    assert line["intervals"] == {
        key: pytest.approx(ends) for key, ends in direct["intervals"].items() if key != "device_fault_rate"
    }
    assert line["passed"] and 'skipped="1"' in Path("b/junit.xml").read_text()
    assert "frames are renders" in Path("b/report.html").read_text(encoding="utf-8")


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


def test_shards_are_recordings_and_merge_into_the_whole(eyeshine):
    eyeshine("render", "s.yaml", "--coco", "--out", "whole", "--jobs", 1)
    for part in range(1, 5):  # the last has no case
        run = eyeshine(
            "render", "s.yaml", "--coco", "--shard", f"{part}/4", "--out", part, "--jobs", 1, "--json"
        )
        assert run.lines[0]["captures"] == 2 * (part < 4)
    assert list(Recording("2").capture_folders) == [2, 3]
    assert (
        eyeshine("validate", "--recording", "2", "--out", "scored", "--json").lines[0]["metrics"]["cases"]
        == 1
    )
    assert eyeshine("merge", 3, 1, 4, 2, "--out", "joined").status == 0
    assert files_in("joined") == files_in("whole")

    eyeshine("render", "s.yaml", "--coco", "--shard", "3/4", "--seed", 5, "--out", "other", "--jobs", 1)
    for shards, words in (
        ((1, 2, 4), "shard 3 of 4 is missing"),
        ((1, 2, "other", 4), "other: is from another scenario"),
        ((1, "whole"), "whole: is a recording that `eyeshine render --shard` did not write"),
    ):
        run = eyeshine("merge", *shards, "--out", "refused")
        assert (run.status, words in run.err, Path("refused").exists()) == (2, True, False), run.err
    assert "nothing was overwritten" in eyeshine("merge", 1, 2, 3, 4, "--out", "whole").err


def test_a_cluster_writes_the_same_files(eyeshine):
    from distributed import LocalCluster

    eyeshine("render", "s.yaml", "--out", "here", "--jobs", 1)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        assert (
            eyeshine("render", "s.yaml", "--out", "there", "--scheduler", cluster.scheduler_address).status
            == 0
        )
    assert files_in("there") == files_in("here")
