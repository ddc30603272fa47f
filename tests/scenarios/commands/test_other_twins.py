"""Wherever the results or frames of two twins could meet."""

import json
import shutil
from pathlib import Path

import pytest

from eyeshine.scenarios.tools.page.explorer.starts import starts_in
from eyeshine.twin.version import TWIN_VERSION

STORED = Path(__file__).parents[2] / "stored/v3"
SMALL = """
count: 2
rig: {cameras: {cam: {band: nir, width_px: 160, height_px: 160, fov_deg: 30}}}
subjects: [{distance_mm: 700}]
"""


@pytest.fixture(autouse=True)
def small(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("s.yaml").write_text(SMALL)


def edit(path, change):
    data = json.loads(Path(path).read_text())
    change(data)
    Path(path).write_text(json.dumps(data))


def twin_of(folder):
    return json.loads(Path(folder, "recording.json").read_text()).get("twin_version")


def test_compare_gives_no_verdict_on_what_it_would_call_a_regression_within_one_twin(eyeshine):
    assert eyeshine("validate", "s.yaml", "--jobs", 1, "--out", "before", "--json").status == 0
    assert f"twin {TWIN_VERSION}." in Path("before/report.html").read_text()
    shutil.copytree("before", "after")
    edit("after/results.json", lambda data: data["scenarios"][0].update(passed=False))
    assert eyeshine("compare", "before", "after").status == 1

    edit("before/results.json", lambda data: data["scenarios"][0].pop("twin_version"))
    run = eyeshine("compare", "before", "after", "--out", "comparison.md")
    assert (run.status, "run the baseline again" in run.err) == (2, True)
    text = Path("comparison.md").read_text()
    assert (
        text.startswith("## Eyeshine: no verdict") and "regression" not in text and "`pose_mae_deg`" in text
    )
    (line,) = eyeshine("compare", "before", "after", "--json").lines
    assert (line["twins"], line["regressed"], line["worse_cases"]) == ([1, TWIN_VERSION], False, [])
    assert {(change["verdict"], change["interval"]) for change in line["changes"]} == {("", None)}


def test_a_recording_hands_its_twin_on(eyeshine):
    eyeshine("render", "s.yaml", "--jobs", 1, "--out", "new")
    shutil.copytree("new", "old")
    edit("old/recording.json", lambda data: data.pop("twin_version"))
    shutil.copytree("old", "real", ignore=shutil.ignore_patterns("truth*"))
    edit("real/recording.json", lambda data: data.pop("is_rendered"))
    for name, twin in (("new", TWIN_VERSION), ("old", 1), ("real", None)):
        (line,) = eyeshine("validate", "--recording", name, "--out", f"on-{name}", "--json").lines
        eyeshine("run", "--backend", "replay", "--recording", name, "--out", f"{name}-again")
        assert line["twin_version"] == twin_of(f"{name}-again") == twin
        assert (f"by twin {twin}" in Path(f"on-{name}/report.html").read_text()) == bool(twin)
    edit("on-new/results.json", lambda data: data["scenarios"][0].update(name="old"))
    run = eyeshine("compare", "on-old", "on-new")
    assert (run.status, "score both pipelines on one recording" in run.err) == (2, True)
    for name in ("old", "real"):  # as the release that named no twin scored them
        shutil.copytree(f"on-{name}", f"then-{name}")
        edit(f"then-{name}/results.json", lambda data: data["scenarios"][0].pop("twin_version"))
        assert eyeshine("compare", f"then-{name}", f"on-{name}").status == 0


def test_merged_shards_keep_their_twin_and_two_twins_are_not_merged(eyeshine):
    for part in (1, 2):
        eyeshine("render", "s.yaml", "--jobs", 1, "--shard", f"{part}/2", "--out", part)
    eyeshine("merge", 1, 2, "--out", "new")
    edit("1/recording.json", lambda data: data.pop("twin_version"))
    assert "another twin" in eyeshine("merge", 1, 2, "--out", "mixed").err
    edit("2/recording.json", lambda data: data.pop("twin_version"))
    eyeshine("merge", 1, 2, "--out", "old")
    assert (twin_of("new"), twin_of("old")) == (TWIN_VERSION, None)


@pytest.mark.parametrize(
    ("line", "is_said"),
    [
        ("twin_version: 1", True),
        ("description: 'Misses the wrong_rate of s. What matters: yaw_deg 40.'", True),
        (f"twin_version: {TWIN_VERSION}", False),
        ("", False),
    ],
)
def test_a_case_that_was_kept_from_another_twin_says_so(eyeshine, line, is_said):
    Path("s.yaml").write_text(SMALL + line)
    run = eyeshine("validate", "s.yaml", "--case", 0, "--jobs", 1, "--out", "out")
    assert (run.status, "kept from twin 1" in run.out) == (0, is_said)


def test_a_kept_case_names_its_twin(scenario_of):
    assert scenario_of(SMALL).pinned(0)["twin_version"] == TWIN_VERSION


def test_the_explorer_holds_no_score_of_another_twin_against_new_frames(monkeypatch):
    monkeypatch.chdir(STORED)
    (start,) = starts_in("results.json", None, None)
    assert start.scores == [] and "kept from twin 1" in start.description
