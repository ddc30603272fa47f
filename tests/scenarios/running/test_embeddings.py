"""Recognition scenarios score a user's own embeddings."""

import json
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from eyeshine import Options, run_scenario
from eyeshine.hardware.geometry import unit
from eyeshine.scenarios.scoring.embeddings import EmbeddingGallery
from tests.answering import CAMERA

# The cases are 6 clients' attempts, 2 strangers' and 6 enrolments.
DOOR = {
    "seed": 1,
    "count": 6,
    "rig": {"cameras": {"cam": CAMERA}},
    "recognition": {"enrolled": 6, "strangers": 2},
}
DOOR |= {
    "subjects": [{"distance_mm": 450, "yaw_deg": 0, "pitch_deg": 0}],
    "limits": {"rank1_rate": {"min": 1}},
}
PROGRAM = """
import json, random, sys
for request in map(json.loads, sys.stdin):
    case = request["capture"]
    person, more = case if case < 8 else case - 8, {{}}
    {step}
    own, noise = random.Random(person), random.Random(100 + case)
    embedding = [3 * own.gauss(0, 1) + noise.gauss(0, 1) for _ in range(128)]
    print(json.dumps({{"faces": [{{"box_px": [70, 40, 100, 110], "embedding": embedding, **more}}]}}), flush=True)
"""


def program(step="pass"):
    return shlex.join([sys.executable, "-c", PROGRAM.format(step=step)])


def test_good_embeddings_pass_and_the_threshold_is_stated(eyeshine, tmp_path):
    (tmp_path / "door.yaml").write_text(json.dumps(DOOR))
    run = eyeshine(
        "validate",
        tmp_path / "door.yaml",
        "--program",
        program(),
        "--yardstick",
        "--jobs",
        1,
        "--out",
        tmp_path / "out",
        "--json",
    )
    metrics = run.lines[0]["metrics"]
    assert run.status == 0 and metrics["verified_rate"] == metrics["client_accept_rate"] == 1
    assert metrics["stranger_accept_rate"] == metrics["equal_error_rate"] == 0
    assert run.lines[0]["yardsticks"]["paper"]["cases"] == 14
    assert "accepted from a cosine of 0." in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_each_kind_of_mistake_is_counted():
    step = "person = {0: 1, 6: 2}.get(case, person); more = {1: {'reasons': ['blurred']}, 2: {'embedding': None}, 3: {'embedding': [1, 2]}}.get(case, {})"
    outcome = run_scenario(DOOR, Options(program=program(step)))
    assert [(each.case, each.accepted_as, each.refusals) for each in outcome.attempts] == [
        (0, 1, []), (1, None, ["blurred"]), (2, None, ["no_embedding"]), (4, 4, []), (5, 5, []), (6, 2, []), (7, None, []),
    ]  # fmt: skip
    assert outcome.errors == {3: "an embedding has 2 numbers, and others have 128"} and not outcome.passed


def test_a_threshold_of_ones_own():
    metrics = run_scenario(DOOR, Options(program=program(), threshold=0.99)).metrics
    assert (metrics["rank1_rate"], metrics["client_accept_rate"]) == (1, 0)


def test_a_factory_is_given_the_scenarios_band_alone_and_gains_nothing_by_a_constant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("constant.py").write_text(
        "from eyeshine import Face, Registration\n"
        "class Pipeline:\n"
        "    def __init__(self, calibration): pass\n"
        "    def register(self, capture):\n"
        "        assert list(capture.frames) == ['heat']\n"
        "        return Registration([Face(box_px=(1, 2, 3, 4), embedding=[1, 2, 3])])\n"
    )
    rig = {"cameras": {"cam": CAMERA, "heat": CAMERA | {"band": "thermal"}}}
    keys = DOOR | {"count": 3, "rig": rig, "recognition": {"enrolled": 3, "strangers": 1, "band": "thermal"}}
    outcome = run_scenario(keys, Options("constant:Pipeline"))
    assert not outcome.errors and outcome.metrics["usable_rate"] == 1
    assert [outcome.metrics[f"{name}_rate"] for name in ("rank1", "verified", "stranger_accept")] == [0, 0, 0]


@pytest.mark.parametrize(("people", "size"), [(5, 128), (30, 16), (200, 512)])
def test_the_threshold_keeps_its_rate_on_strangers(people, size):
    rng, rates = np.random.default_rng(0), []
    for _ in range(20):
        enrolled, strangers = (unit(rng.normal(0.5, 1, (count, size))) for count in (people, 2000))
        rates.append(
            (
                (strangers @ enrolled.T).max(1) >= EmbeddingGallery(list(enumerate(enrolled))).threshold()
            ).mean()
        )
    assert np.mean(rates) < 0.0015
