"""Status 1 is only ever a verdict, and no command replaces a file that it did not write."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.scenarios.tools.calibrating import solving as calibrating

PAPER = read_rig().calibration
STORED = Path(__file__).parent / "stored/v1/results.json"
VALIDATE = ("validate", "one.yaml", "--out", "out", "--jobs", 1)
REPORTS = ["cases.csv", "junit.xml", "report.html", "results.json", "verdicts.md"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("one.yaml").write_text("count: 1\nsubjects: []\nlimits: {false_face_rate: {max: 0}}")
    Path("out").mkdir()


def written():
    return sorted(path.name for path in Path("out").iterdir())


@pytest.mark.parametrize("name", [*REPORTS, "cases.jsonl"])
def test_someone_elses_file_is_refused_before_any_case_is_run(eyeshine, monkeypatch, name):
    monkeypatch.setattr("eyeshine.scenarios.tools.validating.scenarios.run_and_keep", None)
    shutil.copy(STORED, "out")
    Path("out", name).write_text("mine")
    run = eyeshine(*VALIDATE)
    assert (run.status, f"{name}: exists" in run.err, Path("out", name).read_text()) == (2, True, "mine")
    assert "results.json" in written()


def test_its_own_output_is_replaced_and_a_result_is_not_a_comparison(eyeshine):
    shutil.copy(STORED, "out")
    assert [eyeshine(*VALIDATE).status for _ in range(2)] == [0, 0]
    results = Path("out/results.json").read_text()
    assert eyeshine("compare", "out", "out", "--out", "out/results.json").status == 2
    assert Path("out/results.json").read_text() == results
    assert [eyeshine("compare", "out", "out", "--out", "c.md").status for _ in range(2)] == [0, 0]
    Path("out/report.html").write_text("mine")
    assert "did not write it" in eyeshine("merge", "shard", "--out", "out").err


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return os.fdopen(writer, "w")


@pytest.mark.parametrize(("stream", "status"), [(closed_pipe, 0), (lambda: Path("/dev/full").open("w"), 3)])  # noqa: SIM115
def test_the_reports_are_written_though_nothing_can_be_printed(started, stream, status):
    with stream() as lost:
        assert (started(*VALIDATE, stdout=lost, stderr=lost).wait(), written()) == (status, REPORTS)


@pytest.mark.parametrize("command", ["--help", "scenarios"])
def test_a_command_that_only_prints_ends_with_its_reader(eyeshine, monkeypatch, command):
    with closed_pipe() as lost, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", lost)
        assert eyeshine(command).status == 141


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (KeyError(), 3),
        (EOFError(), 3),
        (BrokenPipeError(32, ""), 3),
        (SystemExit(1), 3),
        (MemoryError(), 3),
        (KeyboardInterrupt(), 130),
    ],
)
def test_an_accident_is_not_a_verdict_and_leaves_no_earlier_one(eyeshine, monkeypatch, error, status):
    def fail(*_):
        raise error

    shutil.copy(STORED, "out")
    monkeypatch.setattr("eyeshine.scenarios.running.twin_take.truth_of", fail)
    assert (eyeshine(*VALIDATE).status, written()) == (status, ["cases.jsonl"])


def test_a_missing_extra_is_status_3(eyeshine, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    run = eyeshine("train", "--out", "models")
    assert (run.status, "needs the extra 'train'" in run.err) == (3, True)


def test_ctrl_c_ends_a_hung_pipeline_too(started):
    Path("stuck.py").write_text(
        "import os, time\ndef make(_):\n os.mkdir(f'pid-{os.getpid()}')\n time.sleep(1e4)"
    )
    process = started(*VALIDATE, "--pipeline", "stuck:make", stderr=subprocess.PIPE)
    while not (marks := list(Path().glob("pid-*"))):
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == ("", 130)
    assert not psutil.pid_exists(int(marks[0].name.removeprefix("pid-")))


@pytest.mark.parametrize(
    "setting",
    [
        "rig: {timing: {exposure_s: 1e-300}}",
        "rig: {nir: {read_noise_e: 1e300}}",
        "subjects: [{motion: {period_s: 1e-300}}]",
        "rig: {devices: {thermal: {shutter_interval_s: 1e300}}}",
    ],
)
def test_an_absurd_number_is_bad_input(eyeshine, setting):
    Path("one.yaml").write_text(setting)
    run = eyeshine(*VALIDATE)
    assert (run.status, "one.yaml, line 1" in run.err) == (2, True)


def test_a_calibrations_plot_replaces_no_picture(monkeypatch):
    monkeypatch.setattr(calibrating, "coverage_png", lambda solution: b"plot")
    Path("rig-coverage.png").write_text("mine")
    assert calibrating._plotted(None, Path("rig.json")) == Path("rig-coverage-2.png")
    assert Path("rig-coverage.png").read_text() == "mine"


def test_an_absurd_focal_length_is_bad_input(eyeshine):
    long = PAPER["nir2"].changed(fx_px=1e9)
    Calibration.of(PAPER.cameras | {"nir2": long}).write(Path("long.json"))
    Path("one.yaml").write_text("rig: {calibration: long.json}")
    run = eyeshine(*VALIDATE)
    assert (run.status, "nir2.focal_px" in run.err) == (2, True)
