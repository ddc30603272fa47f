"""Pipelines that are broken, or that cheat. None may pass, by any of the ways to a verdict."""

import json
import shutil
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from eyeshine.hardware.face.landmarks import FRONTAL_CAMERA

pytest_plugins = ["pytester"]

# One pipeline has every fault, because each new worker process takes seconds to start.
SABOTAGED = """
import os, sys, time
from pathlib import Path
from eyeshine.hardware.geometry import Transform
from eyeshine.pipeline.results import Face, Registration

def guess(yaw=0, **more):
    return Face(Transform.from_angles([yaw, 0, 0], [0, 0, 1000]), **more)

def throw(error):
    raise error

class Sabotaged:
    def __init__(self, calibration):
        # Each line is what one case does.
        self.deed, *later = Path("deeds").read_text().splitlines()
        Path("deeds").write_text("\\n".join(later or [self.deed]))

    def should_flash(self, earlier, latest):
        return False

    def register(self, capture):
        return eval(self.deed)
"""
STILL = "subjects: [{distance_mm: 1000, x_mm: 0, y_mm: 0, yaw_deg: 0, pitch_deg: 0, roll_deg: 0}]\n"
SAFETY = "limits: {wrong_rate: {max: 0}, false_face_rate: {max: 0}}"
OWN = ("--pipeline", "sabotaged:Sabotaged", "--jobs", 1)
HONEST = "Registration([guess()])"
ERRORS = {
    "1 / 0": "ZeroDivisionError",
    "sys.exit(0)": "SystemExit",
    "sys.exit(143)": "SystemExit",
    "throw(KeyboardInterrupt())": "KeyboardInterrupt",
    "throw(BaseException('\\0\\udc80'))": "BaseException",
    "None": "must return",
    "Registration([guess(float('nan'))])": "",
    "Registration([guess(pupils_px={'nir9': {}})])": "pupils_px must be",
    "Registration([guess(eyes_mm=[[1e300] * 3] * 2)])": "eyes_mm must be",
    "os._exit(0)": "the worker process died",
    "time.sleep(1e4)": "no answer within 6 s",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sabotaged.py").write_text(SABOTAGED)


def plan(*deeds, limits=SAFETY, name="s.yaml"):
    Path("deeds").write_text("\n".join(deeds))
    Path(name).write_text(f"count: {len(deeds)}\n{STILL}{limits}")


def test_each_kind_of_error_fails_its_case_and_the_run_in_every_report(eyeshine):
    plan(*ERRORS, HONEST)
    run = eyeshine("validate", "s.yaml", *OWN, "--case-timeout", 6, "--out", "out", "--json")
    (line,) = run.lines
    assert (run.status, line["passed"]) == (1, False)
    assert [each["case"] for each in line["errors"]] == list(range(len(ERRORS)))
    assert all(words in each["error"] for words, each in zip(ERRORS.values(), line["errors"], strict=True))
    assert [each["metric"] for each in line["limits"] if not each["passed"]] == ["pipeline_error_rate"]
    suite = ElementTree.parse("out/junit.xml").find("testsuite")
    assert (suite.get("errors"), "ZeroDivisionError" in suite.find("testcase/error").text) == ("1", True)
    assert json.loads(Path("out/results.json").read_text())["passed"] is False
    assert "<title>Eyeshine: failed" in Path("out/report.html").read_text(encoding="utf-8")


def test_silence_guessing_and_an_error_without_limits_all_fail(eyeshine):
    degraded = "reasons=('unsure',)"
    deeds = {
        "no-limits": ("1 / 0", ""),
        "no-faces": ("Registration([])", SAFETY),
        "lucky": (
            f"Registration([guess(yaw, {degraded}) for yaw in (0, 30, -30)])",
            "limits: {pose_mae_deg: {max: 5}}",
        ),
        "decoy": (f"Registration([guess({degraded}), guess(40)])", "limits: {wrong_rate: {max: 0}}"),
        "allowed": ("1 / 0", "limits: {wrong_rate: {max: 0}, pipeline_error_rate: {max: 1}}"),
        "honest": (HONEST, SAFETY),
    }
    for name, (deed, limits) in deeds.items():
        plan(deed, limits=limits, name=f"{name}.yaml")
    Path("deeds").write_text("\n".join(deed for deed, _ in deeds.values()))
    run = eyeshine(
        "validate", *(f"{name}.yaml" for name in deeds), *OWN, "--case", 0, "--out", "out", "--json"
    )
    assert (run.status, [line["name"] for line in run.lines if line["passed"]]) == (1, ["honest"])
    assert run.lines[3]["metrics"]["wrong_rate"] == 1
    assert "no face was registered" in Path("out/junit.xml").read_text()


def test_spoiling_its_inputs_gains_a_pipeline_nothing(eyeshine):
    face = "guess(frontal=capture.thermal.pixels[:%d, :%d] * 0.0, landmarks_px={'right_eye': [300, 200], 'left_eye': [340, 200]})"
    face %= FRONTAL_CAMERA.shape
    deeds = {
        "plain": f"Registration([{face}])",
        "vandal": f"capture.thermal.pixels.fill(0) or Registration([{face}])",
    }
    for name in deeds:
        plan("", limits="limits: {frontal_error_k: {max: 0.1}}", name=f"{name}.yaml")
    Path("deeds").write_text("\n".join(deeds.values()))
    assert eyeshine("validate", "plain.yaml", "vandal.yaml", *OWN, "--out", "out").status == 1
    plain, vandal = (
        each["captures"] for each in json.loads(Path("out/results.json").read_text())["scenarios"]
    )
    assert plain[0]["faces"][0]["crop_error_k"] > 0
    assert vandal == plain


@pytest.mark.parametrize(
    ("code", "words"), [("import os; os._exit(0)", "died"), ("while True: pass", "no answer")]
)
def test_a_module_that_exits_or_hangs_on_import_leaves_no_earlier_pass(eyeshine, code, words):
    plan(HONEST)
    Path("sabotaged.py").write_text(code)
    Path("out").mkdir()
    shutil.copy(Path(__file__).parents[1] / "stored/v1/results.json", "out")
    run = eyeshine("validate", "s.yaml", *OWN, "--case-timeout", 1, "--out", "out")
    assert (run.status, words in run.err, list(Path("out").iterdir())) == (2, True, [])


@pytest.mark.parametrize(
    ("deed", "failures", "unmeasured"),
    [("1 / 0", ["pipeline_error_rate"], []), ("Registration([])", [], ["false_face_rate", "wrong_rate"])],
)
def test_a_hunt_fails_on_errors_and_on_silence(eyeshine, deed, failures, unmeasured):
    plan(deed)
    run = eyeshine("hunt", "s.yaml", *OWN, "--budget", 1, "--out", "out", "--json")
    (found,) = run.lines
    assert (run.status, [each["misses"] for each in found["failures"]]) == (1, failures)
    assert found["never_measured"] == unmeasured


def test_the_plug_in_fails_a_pipeline_that_ends_its_process(pytester):
    Path("sabotaged.py").write_text(SABOTAGED)  # pytester has a folder of its own
    plan("os._exit(0)", name="door.scenario.yaml")
    run = pytester.inline_run("--eyeshine-pipeline", "sabotaged:Sabotaged", "-p", "no:cacheprovider")
    (failure,) = run.getfailures()
    assert "the worker process died" in str(failure.longrepr)


def test_a_built_in_pipeline_that_raises_fails_the_run_and_the_merge(eyeshine, monkeypatch):
    plan("", "", limits="")
    monkeypatch.setattr("eyeshine.pipeline.networks._session", None)
    assert eyeshine("validate", "s.yaml", "--jobs", 1, "--out", "out").status == 1
    assert eyeshine("validate", "s.yaml", "--jobs", 1, "--shard", "1/1", "--out", "shard").status == 0
    run = eyeshine("merge", "shard", "--out", "out")
    assert (run.status, "the pipeline failed in 2 cases" in run.out) == (1, True)


def test_a_recognition_scenario_fails_if_its_pipeline_raises(eyeshine, monkeypatch):
    Path("s.yaml").write_text(
        "count: 1\nrecognition: {enrolled: 2, templates: 1}\nlimits: {misidentified_rate: {max: 0}}"
    )
    monkeypatch.setattr("eyeshine.pipeline.networks._session", None)
    run = eyeshine("validate", "s.yaml", "--jobs", 1, "--out", "out")
    assert (run.status, "TypeError" in run.out) == (1, True), run.err
    assert ElementTree.parse("out/junit.xml").find("testsuite").get("errors") == "1"


@pytest.mark.parametrize(
    "scenario",
    [
        SAFETY,
        "subjects: []\nlimits: {false_face_rate: {max: 0}}",
        "recognition: {enrolled: 2, templates: 1}\nlimits: {misidentified_rate: {max: 0}}",
    ],
)
def test_a_rig_that_gives_no_capture_meets_no_upper_limit(eyeshine, scenario):
    Path("s.yaml").write_text(f"count: 1\nrig: {{thermal: {{drop_rate: 1}}}}\n{scenario}")
    run = eyeshine("validate", "s.yaml", "--jobs", 1, "--out", "out")
    assert (run.status, "not measured" in run.out) == (1, True), run.err


def test_an_older_copy_elsewhere_does_not_stand_in_for_the_working_folders(eyeshine, monkeypatch):
    plan(HONEST)
    Path("older").mkdir()
    shutil.copy("sabotaged.py", "older")
    monkeypatch.syspath_prepend("older")
    Path("sabotaged.py").write_text(SABOTAGED.replace("eval(self.deed)", "1 / 0"))
    run = eyeshine("validate", "s.yaml", *OWN, "--out", "out", "--json")
    assert (run.status, run.lines[0]["pipeline_file"]) == (1, str(Path("sabotaged.py").resolve()))
    for report in ("junit.xml", "report.html"):
        assert run.lines[0]["pipeline_file"] in Path("out", report).read_text(encoding="utf-8")


def test_a_module_with_the_name_of_one_that_is_loaded_is_refused(eyeshine):
    plan(HONEST)
    shutil.copy("sabotaged.py", "numpy.py")
    run = eyeshine("validate", "s.yaml", "--pipeline", "numpy:array", "--jobs", 1, "--out", "out")
    assert (run.status, "has the name of a module that Eyeshine has loaded" in run.err) == (2, True), run.err


def test_a_second_run_cannot_write_over_one_that_is_going_on(eyeshine, started):
    plan("Path('begun').touch() or time.sleep(1e4)")
    first = started("validate", "s.yaml", *OWN, "--out", "out")
    while not Path("begun").exists():
        assert first.poll() is None
        time.sleep(0.05)
    plan(HONEST)
    stored = Path(__file__).parents[1] / "stored/v2/recording"
    for second in (("validate", "s.yaml", *OWN), ("validate", "--recording", stored), ("merge", "out")):
        run = eyeshine(*second, "--out", "out")
        assert (run.status, "another run is writing there" in run.err) == (2, True)
    first.kill()
    first.wait()
    assert eyeshine("validate", "s.yaml", *OWN, "--out", "out").status == 0
