"""A user's own pipeline, and runs that are cut off, split up or sent to a cluster."""

import json
import subprocess
import sys
import time

import pytest

OWN = """
import os, sys
import numpy as np
from eyeshine.hardware.geometry import Transform
from eyeshine.pipeline.api import create_pipeline
from eyeshine.pipeline.results import Face, Registration

class Moody:
    def __init__(self, calibration):
        self.inner = create_pipeline(calibration)

    def register(self, capture):
        print("chatter")
        os.write(1, b"native chatter")
        (face,) = self.inner.register(capture).faces
        yaw = face.rig_from_head.as_angles()[0]
        if yaw > 25:
            exec(os.environ["MOOD"])
        return Registration([Face(face.rig_from_head)])
"""
FOUR = "count: 1\npaired: false\nsubjects: [{distance_mm: 1200, yaw_deg: {sweep: [0, 35, -10, 10]}}]\nlimits: {registered_rate: {min: 0.7}}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "moody.py").write_text(OWN)
    (tmp_path / "four.yaml").write_text(FOUR)


def captures(path):
    return json.loads((path / "results.json").read_text())["scenarios"][0]["captures"]


@pytest.fixture
def local(eyeshine, tmp_path):
    eyeshine("validate", "four.yaml", "--out", "local", "--jobs", 1)
    return (tmp_path / "local/results.json").read_text()


@pytest.mark.parametrize(
    ("mood", "jobs", "error"),
    [("1 / 0", 1, "ZeroDivisionError"), ("os.abort()", 2, "the worker process died")],
)
def test_an_error_that_a_limit_allows_costs_its_case_alone(
    eyeshine, tmp_path, monkeypatch, mood, jobs, error
):
    monkeypatch.setenv("MOOD", mood)
    (tmp_path / "four.yaml").write_text(
        FOUR.replace("limits: {", "limits: {pipeline_error_rate: {max: 0.25}, ")
    )
    run = eyeshine(
        "validate", "four.yaml", "--pipeline", "moody:Moody", "--out", "out", "--jobs", jobs, "--json"
    )
    assert (run.status, run.lines[0]["metrics"]["pipeline_error_rate"]) == (0, 0.25)
    assert [each["faces"][0]["status"] for each in captures(tmp_path / "out")] == ["ok", "missed", "ok", "ok"]
    assert error in (tmp_path / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "message"),
    [("nowhere:make", "No module named"), ("moody:Missing", "Missing"), ("moody", "module:factory")],
)
def test_a_pipeline_that_cannot_be_loaded_is_bad_input(eyeshine, name, message):
    run = eyeshine("validate", "four.yaml", "--pipeline", name, "--out", "out")
    assert (run.status, message in run.err) == (2, True)


def test_a_killed_run_resumes_and_an_edited_one_does_not(eyeshine, started, tmp_path, local):
    process, journal = (
        started("validate", "four.yaml", "--out", "out", "--jobs", 1),
        tmp_path / "out/cases.jsonl",
    )
    while not journal.exists() or len(journal.read_text().splitlines()) < 3:
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    process.wait()
    cut_short = journal.read_text() + '{"scenario": 0, "res'
    journal.write_text(cut_short)
    assert "Resuming with" in eyeshine("validate", "four.yaml", "--out", "out", "--jobs", 1).err
    assert ((tmp_path / "out/results.json").read_text(), journal.exists()) == (local, False)
    journal.write_text(cut_short)
    (tmp_path / "four.yaml").write_text(FOUR.replace("1200", "1300"))
    assert "Resuming" not in eyeshine("validate", "four.yaml", "--out", "out", "--jobs", 1).err


def test_shards_merge_into_the_same_results(eyeshine, tmp_path, local):
    for part in (1, 2, 3):
        assert (
            eyeshine("validate", "four.yaml", "--shard", f"{part}/3", "--out", part, "--jobs", 1).status == 0
        )
    assert "shard 2 of 3 is missing" in eyeshine("merge", 1, 3, "--out", "out").err
    assert eyeshine("merge", 3, 1, 2, "--out", "out").status == 0
    assert (tmp_path / "out/results.json").read_text() == local
    eyeshine("validate", "four.yaml", "--shard", "2/3", "--out", 2, "--jobs", 1, "--seed", 5)
    assert "from other scenarios" in eyeshine("merge", 1, 2, 3, "--out", "out").err


@pytest.fixture
def cluster(started, tmp_path):
    quiet = {"program": "dask", "stderr": subprocess.DEVNULL}
    loopback = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "where.json",
    )
    scheduler = started("scheduler", "--port", 0, *loopback, **quiet)
    for _ in range(2):
        started("worker", "--nthreads", 1, "--no-nanny", *loopback, **quiet)
    while not (tmp_path / "where.json").exists() or not (tmp_path / "where.json").read_text().endswith("}"):
        assert scheduler.poll() is None
        time.sleep(0.05)
    return scheduler, json.loads((tmp_path / "where.json").read_text())["address"]


def test_a_dask_cluster_gives_the_same_verdicts_until_it_is_lost(
    eyeshine, cluster, tmp_path, local, monkeypatch
):
    from distributed import Client

    scheduler, address = cluster
    with Client(address) as client:
        client.wait_for_workers(2, timeout=120)
        assert eyeshine("validate", "four.yaml", "--scheduler", address, "--out", "out").status == 0
        assert list(client.run(lambda: "eyeshine.twin.world" in sys.modules).values()) == [True, True]
    assert (tmp_path / "out/results.json").read_text() == local

    remote = ("validate", "four.yaml", "--scheduler", address, "--out", "out")
    (tmp_path / "stuck.py").write_text("import time\ndef make(calibration): time.sleep(1e4)")
    run = eyeshine(*remote, "--pipeline", "stuck:make", "--case", 0, "--case-timeout", 2)
    assert (run.status, "no answer within 2 s" in run.out) == (1, True)

    with monkeypatch.context() as patch:
        patch.setattr("eyeshine.scenarios.running.cluster.eyeshine_digest", lambda: "of an edited copy")
        run = eyeshine(*remote)
    assert (run.status, "other Eyeshine code" in run.err) == (3, True)

    monkeypatch.setattr("eyeshine.scenarios.running.journal.Journal.add", lambda *_: scheduler.kill())
    (tmp_path / "four.yaml").write_text(FOUR.replace("count: 1", "count: 100"))
    run = eyeshine(*remote)
    assert (run.status, "the scheduler was lost" in run.err) == (3, True)
    assert not (tmp_path / "out/results.json").exists()
