import json
from dataclasses import asdict

import numpy as np
import pytest

from eyeshine.scenarios.scoring.comparison import PairedRuns
from eyeshine.scenarios.scoring.metric import wilson
from eyeshine.scenarios.scoring.records import CaptureScore, FaceScore
from eyeshine.scenarios.scoring.scores import Scores


@pytest.fixture
def compare(eyeshine, tmp_path):
    """Of two lists of pose errors, with None for a missed face."""

    def write(name, errors, seed):
        faces = [
            FaceScore(
                0, 0, 0, 0, 1000, **({} if e is None else {"status": "ok", "angle_errors_deg": [e] * 3})
            )
            for e in errors
        ]
        captures = [asdict(CaptureScore(case, 0, True, 0, [face])) for case, face in enumerate(faces)]
        stored = {
            "name": "<b>a|b</b>",
            "seed": seed,
            "passed": True,
            "options": {},
            "captures": captures,
            "attempts": [],
        }
        stored["scenario"] = {"reference": "s.yaml", "seed": seed, "data": {}}
        (tmp_path / name).write_text(json.dumps({"format_version": 1, "scenarios": [stored]}))
        return tmp_path / name

    return lambda before, after, *options, seed=0: eyeshine(
        "compare", write("a.json", before, 0), write("b.json", after, seed), *options
    )


def test_noise_seldom_passes_for_a_regression(compare):
    errors = np.random.default_rng(0).exponential(1, (60, 2, 40))
    assert sum(compare(*pair.tolist()).status for pair in errors) <= 4


def test_a_small_steady_loss_shows_because_cases_are_paired(compare):
    before = np.random.default_rng(0).exponential(1, 40)
    run = compare(before.tolist(), (before + 0.15).tolist(), "--json")
    change, *by_angle = (each for each in run.lines[0]["changes"] if each["verdict"])
    assert [each["metric"] for each in by_angle] == [
        f"{angle}_{kind}_deg" for kind in ("mae", "bias") for angle in ("yaw", "pitch", "roll")
    ]
    assert (run.status, change["metric"], change["interval"]) == (
        1,
        "pose_mae_deg",
        pytest.approx([0.15, 0.15]),
    )
    assert (
        compare((before + 0.15).tolist(), before.tolist()).status
        == compare(before.tolist(), (before + 0.001).tolist()).status
        == 0
    )


def test_a_few_lost_faces_are_listed_but_prove_nothing(compare):
    few, many = compare([1.0] * 20, [1.0] * 18 + [None] * 2), compare([1.0] * 200, [1.0] * 180 + [None] * 20)
    assert (few.status, many.status) == (0, 1)
    assert "Case 19: `detected_rate` 1 to 0" in few.out and "eyeshine validate s.yaml --case 19" in few.out
    assert r"### \<b\>a\|b\</b\>" in few.out


def test_other_cases_cannot_be_paired(compare):
    run = compare([1.0], [1.0], seed=2)
    assert (run.status, "has seed 2 against 0" in run.err) == (2, True)


def test_a_status_that_no_run_writes_is_refused_and_not_counted(compare, eyeshine, tmp_path):
    compare([1.0], [1.0])
    (tmp_path / "b.json").write_text((tmp_path / "a.json").read_text().replace('"ok"', '"OK"'))
    run = eyeshine("compare", tmp_path / "a.json", tmp_path / "b.json")
    assert (run.status, "faces[0].status" in run.err) == (2, True), run.err


def test_twenty_cases_do_not_pass_for_proof():
    assert wilson(0.25, 2) == pytest.approx((0.0267, 0.8021), abs=1e-4)  # half a success, by Wilson's formula
    assert wilson(1.0, 20) == pytest.approx((0.839, 1), abs=1e-3)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda run: run["captures"][0].update(error="ValueError"), "the pipeline failed in 1 cases"),
        (lambda run: run["captures"].pop(), "1 of 2 cases are missing"),
        (lambda run: run.update(passed=False), "misses its limits"),
    ],
)
def test_a_later_run_that_is_broken_fails_however_few_its_cases(compare, eyeshine, tmp_path, damage, words):
    assert compare([1.0, 1.0], [1.0, 1.0]).status == 0
    results = json.loads((tmp_path / "b.json").read_text())
    damage(results["scenarios"][0])
    (tmp_path / "b.json").write_text(json.dumps(results))
    run = eyeshine("compare", tmp_path / "a.json", tmp_path / "b.json")
    assert (run.status, words in run.out) == (1, True)


def test_losing_every_face_or_a_whole_scenario_is_a_regression(compare, eyeshine, tmp_path):
    assert compare([1.0], [None]).status == 1
    assert "**worse**" in compare([1.0, 1.0], [None, None]).out
    results = json.loads((tmp_path / "a.json").read_text())
    results["scenarios"].append(results["scenarios"][0] | {"name": "second"})
    (tmp_path / "b.json").write_text(json.dumps(results))
    assert eyeshine("compare", tmp_path / "a.json", tmp_path / "b.json").status == 0
    assert eyeshine("compare", tmp_path / "b.json", tmp_path / "a.json").status == 1


def test_it_prints_the_figures_of_the_reports(eyeshine, tmp_path):
    rig = {"cameras": {"cam": {"band": "nir", "width_px": 320, "height_px": 240, "fov_deg": 30}}}
    scenario = {
        "count": 4,
        "rig": rig,
        "sequence": {"captures": 3},
        "subjects": [{"distance_mm": 800, "motion": "natural"}],
    }
    (tmp_path / "s.yaml").write_text(json.dumps(scenario))
    before, after = (
        eyeshine(
            "validate",
            tmp_path / "s.yaml",
            "--method",
            method,
            "--out",
            tmp_path / method,
            "--jobs",
            1,
            "--json",
        ).lines[0]["metrics"]
        for method in ("unfiltered", "fused")
    )
    (line,) = eyeshine("compare", tmp_path / "unfiltered", tmp_path / "fused", "--json").lines
    printed = {each["metric"]: (each["before"], each["after"]) for each in line["changes"]}
    counts = ("cases", "faces", "events")
    measured = [name for name in before if None not in (before[name], after[name]) and name not in counts]
    assert (
        printed == {name: (before[name], after[name]) for name in measured} and "position_error_mm" in printed
    )


def test_a_median_that_has_moved_is_a_regression_and_one_outlier_is_not():
    def verdict(errors_mm):
        runs = [
            Scores(
                [
                    CaptureScore(n, 0, True, 0, [FaceScore(n, 0, 0, 0, 1000, "ok", position_error_mm=mm)])
                    for n, mm in enumerate(own)
                ]
            )
            for own in (usual_mm, errors_mm)
        ]
        paired = PairedRuns(
            *runs, {"position_error_mm": np.median(usual_mm)}, {"position_error_mm": np.median(errors_mm)}
        )
        return paired.changes(20, {})[0].verdict

    usual_mm = np.random.default_rng(0).lognormal(1, 0.5, 40)
    assert [verdict(each) for each in (1.15 * usual_mm, [900, *usual_mm[1:]], 0.8 * usual_mm)] == [
        "worse",
        "",
        "better",
    ]
