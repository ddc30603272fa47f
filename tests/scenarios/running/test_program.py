"""A program as the pipeline under test: what it is given, and what becomes of one that does wrong."""

import json
import shlex
import signal
import sys
import tempfile
import time
from pathlib import Path

import cv2
import psutil
import pytest

from eyeshine import Calibration, render
from tests.answering import CAMERA

SCENARIO = {
    "seed": 2,
    "count": 2,
    "rig": {"cameras": {"cam": CAMERA}},
    "limits": {"detected_rate": {"min": 1}},
}
SCENARIO["subjects"] = [
    {"distance_mm": 800, "x_mm": 0, "y_mm": 0, "yaw_deg": 0, "pitch_deg": 0, "roll_deg": 0}
]
PROGRAM = """
import json, os, shutil, signal, subprocess, sys, time
ANSWER = json.dumps({{"faces": [{{"box_px": [85, 60, 70, 75], "yaw_deg": 1, "pitch_deg": 2, "roll_deg": 3}}]}})

def orphan():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
    print(os.getpid(), child.pid, file=open("pids", "a"), flush=True)

for line in sys.stdin:
    request = json.loads(line)
    {step}
    print(ANSWER, flush=True)
open("ended", "w")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    (tmp_path / "case.yaml").write_text(json.dumps(SCENARIO))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setattr(tempfile, "tempdir", None)


def program(step="pass"):
    Path("my program.py").write_text(PROGRAM.format(step=step))
    return ["--program", shlex.join([sys.executable, "my program.py", "; touch by-a-shell"])]


def validate(eyeshine, tested, *more):
    return eyeshine("validate", "case.yaml", *tested, "--out", "out", "--jobs", 1, *more)


def left_behind():
    ids = map(int, Path("pids").read_text().split())
    alive = [
        each
        for each in ids
        if psutil.pid_exists(each) and psutil.Process(each).status() != psutil.STATUS_ZOMBIE
    ]
    return alive + list(Path("temp").glob("eyeshine-*"))


@pytest.mark.parametrize("jobs", [1, 2])
def test_it_is_scored_run_without_a_shell_and_ended_in_good_order(eyeshine, jobs):
    run = validate(eyeshine, program("orphan()"), "--json", "--jobs", jobs)
    assert run.status == 0 and run.lines[0]["metrics"]["pose_mae_deg"] == pytest.approx(2, abs=0.01)
    assert len(set(Path("pids").read_text().split()[::2])) <= 2 * jobs - 1  # pictures may take one more
    assert Path("ended").exists() and not Path("by-a-shell").exists() and not left_behind()
    assert "--program" in Path("out/report.html").read_text(encoding="utf-8")


KEEP = """if not os.path.exists(kept := f"kept{request['capture']}"):
        shutil.copytree(os.path.dirname(request["calibration"]), kept)
        open(f"{kept}/request", "w").write(line)"""


def test_it_is_given_the_cameras_own_levels_or_ordinary_pictures(eyeshine):
    cameras = {"cam": CAMERA, "heat": CAMERA | {"band": "thermal"}}
    keys = SCENARIO | {"rig": {"cameras": cameras}, "sequence": {"captures": 2, "interval_s": 0.1}}
    Path("case.yaml").write_text(json.dumps(keys))
    validate(eyeshine, program(KEEP))
    for number, shot in enumerate(render(keys)):
        request = json.loads(Path(f"kept{number}/request").read_text())
        assert (request["continues"], request["time_s"]) == (number % 2 == 1, shot.capture.time_s)
        assert Calibration.read(f"kept{number}/calibration.json").is_same_as(shot.calibration)
        for name, frame in request["frames"].items():
            assert (frame["camera"], frame["band"]) == (name, cameras[name]["band"])
            pixels = cv2.imread(f"kept{number}/{Path(frame['path']).name}", cv2.IMREAD_UNCHANGED)
            assert (pixels == shot.capture.frames[name].pixels).all()
    validate(eyeshine, program(KEEP.replace('"kept{', '"shown{')), "--frames", "8bit")
    picture = cv2.imread("shown0/heat.png", cv2.IMREAD_UNCHANGED)
    assert picture.dtype == "uint8" and picture[90, 120] > 150 > 60 > picture[5, 5]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("time.sleep(600)", "gave no answer within 3 s"),
        (
            "signal.signal(signal.SIGTERM, signal.SIG_IGN); print(ANSWER, end='', flush=True); time.sleep(600)",
            "no answer",
        ),
        ("sys.exit(7)", "ended with status 7"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "ended with signal 9"),
        (
            "os.kill(int(open('pids').read().split()[1]), 9); os.close(1); time.sleep(600)",
            "closed its standard output",
        ),
        ("ANSWER += chr(10) + ANSWER", "answered twice"),
        (
            "ANSWER = json.dumps({'capture': 5, 'faces': []})",
            "answered for capture 5 when asked for capture 0",
        ),
        (
            "print('loading <b>', flush=True); time.sleep(600)",
            "not JSON: Expecting value, at column 1; the line was loading <b>",
        ),
        ("any(print('x' * 9999, end='') for _ in iter(int, 1))", "longer than the limit"),
        ("ANSWER = json.dumps({'faces': [{'box_px': 'big'}]})", "faces[0]: box_px must be"),
    ],
)
def test_one_that_does_wrong_fails_that_case_alone_with_its_last_output(eyeshine, step, words):
    tested = program(f"if request['capture'] == 0: orphan(); print('last words', file=sys.stderr); {step}")
    run = validate(eyeshine, tested, "--json", "--case-timeout", 3)
    (error,) = run.lines[0]["errors"]
    assert run.status == 1 and error["case"] == 0 and run.lines[0]["metrics"]["detected_rate"] == 0.5
    assert words in error["error"] and "its last output was: last words" in error["error"]
    assert "last words" in Path("out/junit.xml").read_text(encoding="utf-8") and not left_behind()


@pytest.mark.parametrize(
    ("way", "jobs"), [(signal.SIGINT, 1), (signal.SIGTERM, 2), (signal.SIGKILL, 1), (signal.SIGKILL, 2)]
)
def test_nothing_is_left_when_eyeshine_is_stopped(started, way, jobs):
    process = started(
        "validate", "case.yaml", *program("orphan(); time.sleep(600)"), "--out", "out", "--jobs", jobs
    )
    while not Path("pids").exists() or len(Path("pids").read_text().split()) < 2 * jobs:
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(way)
    process.wait(60)
    for _ in range(300 if way == signal.SIGKILL else 0):
        time.sleep(0.1 if left_behind() else 0)
    assert not left_behind()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-program", "is not found"),
        ("./case.yaml", "is not executable"),
        ("a 'b", "no closing quotation"),
        (" ", "expected a command"),
    ],
)
def test_a_command_that_cannot_run_is_bad_input(eyeshine, command, words):
    run = validate(eyeshine, ["--program", command])
    assert run.status == 2 and words in run.err


# It has a part that its command does not name.
WITH_HELPER = "ANSWER = ANSWER.replace('85', open('helper').read()) if request['capture'] == 1 else ANSWER"


def test_it_is_never_resumed(eyeshine):
    Path("helper").write_text("85")
    validate(eyeshine, tested := program(WITH_HELPER), "--shard", "1/1")
    Path("helper").write_text("500")
    run = validate(eyeshine, tested)
    assert run.status == 1 and "Starting afresh" in run.err


def test_its_shards_are_merged_only_on_evidence(eyeshine):
    Path("helper").write_text("85")
    validate(eyeshine, tested := program(WITH_HELPER), "--shard", "1/1")

    def merge(*more):
        return eyeshine("merge", "out", "--out", "merged", *more)

    assert "add --program" in merge().err and "add --program" in merge("--program", "true").err
    assert merge(*tested).status == 0
    Path("helper").write_text("80")
    assert "case 1 of case now gives another result" in merge(*tested).err
    Path("helper").unlink()
    assert "case 1 of case now fails" in merge(*tested).err
    assert "my program.py: the pipeline reads this file, and it has changed" in merge(*program()).err


def test_its_own_log_is_not_taken_for_a_part_of_it(eyeshine):
    Path("log").write_text("of an earlier run")
    option, command = program("print(line, file=open('log', 'a'), flush=True)")
    assert validate(eyeshine, [option, f"{command} --log=log"]).status == 0


def test_run_hunt_and_the_plug_in_take_it_too(eyeshine, started):
    tested, source = program(), ["--backend", "twin", "--scenario", "case.yaml"]
    assert (
        "yaw +1.0°, pitch +2.0°, roll +3.0° in a box at 85, 60"
        in eyeshine("run", *source, *tested, "--video", "v.mp4").out
    )
    assert [
        each["faces"][0]["position_mm"] for each in eyeshine("run", *source, *tested, "--json").lines
    ] == [None] * 2
    Path("wide.yaml").write_text(
        json.dumps(SCENARIO | {"subjects": [{"distance_mm": 800, "x_mm": {"uniform": [150, 200]}}]})
    )
    hunt = eyeshine("hunt", "wide.yaml", *tested, "--budget", 2, "--jobs", 1, "--out", "hunt", "--json")
    assert hunt.status == 1 and hunt.lines[0]["failures"][0]["misses"] == "detected_rate"
    Path("case.yaml").rename("case.scenario.yaml")
    assert started("case.scenario.yaml", f"--eyeshine-program={tested[1]}", program="pytest").wait() == 0
    assert started("case.scenario.yaml", "--eyeshine-program=false", program="pytest").wait() == 1
