"""The Python API, as docs/python.md describes it."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import eyeshine
from eyeshine import FaceTruth, InputError, Options, Recording, Truth, read_rig, render, run_scenario
from eyeshine.hardware.rig.reading import PRESETS
from eyeshine.hardware.support.threads import one_blas_thread
from eyeshine.twin.world import World

NIR = {"band": "nir", "width_px": 160, "height_px": 120, "fov_deg": 30}
HEAT = {"band": "thermal", "width_px": 160, "height_px": 120, "fov_deg": 30, "radiometric": True}
RIG = {"cameras": {"cam": NIR, "heat": HEAT | {"position_mm": [60, 0, 0]}}}
STREAMS = {
    "count": 2,
    "rig": RIG,
    "sequence": {"captures": 3},
    "subjects": [{"distance_mm": 800, "eyewear": "clear", "motion": {"yaw_deg_s": 30}}],
}


def pixels(shot):
    return {name: frame.pixels.tobytes() for name, frame in shot.capture.frames.items()}


def test_shots_are_the_commands_captures_in_any_order(eyeshine, tmp_path):
    (tmp_path / "s.yaml").write_text(json.dumps(STREAMS))
    eyeshine("render", tmp_path / "s.yaml", "--out", tmp_path / "take", "--layers")
    shots, recording = render(STREAMS), Recording(str(tmp_path / "take"))
    assert len(shots) == len(recording) == 6
    for index in (4, 1, 2, 0, np.int64(5), 3):
        shot, (capture, calibration) = shots[index], recording.read(index)
        assert (shot.case, shot.number) == divmod(index, 3)
        assert pixels(shot) == {name: each.pixels.tobytes() for name, each in capture.frames.items()}
        assert shot.calibration.is_same_as(calibration)
        assert shot.truth.rig_from_head.angle_to_deg(recording.truths(index)[0].rig_from_head) < 1e-4
    stored, layers = np.load(tmp_path / "take/000003/truth_layers_cam.npz"), shot.layers("cam")
    assert (
        set(stored) == set(layers) and np.array_equal(stored["skin"], layers["skin"]) and layers["skin"].any()
    )
    assert [pixels(each) for each in shots[-2:]] == [pixels(shots[4]), pixels(shots[-1])]
    with pytest.raises(IndexError, match="there are 6 shots"):
        shots[6]
    with pytest.raises(InputError, match="nir1: no such frame; this capture has cam, heat"):
        shot.layers("nir1")


def test_nothing_is_rendered_until_it_is_asked_for_and_a_stream_only_once(monkeypatch):
    frames, radiance = [], World.nir_radiance
    monkeypatch.setattr(World, "nir_radiance", lambda *given: frames.append(0) or radiance(*given))
    shots = render(STREAMS | {"count": 30_000})
    assert (len(shots), frames) == (90_000, [])
    list(shots[:3])
    once = len(frames)
    shots[2]
    assert len(frames) == 2 * once > 0


def test_every_sitting_of_an_enrolment_is_one_shot():
    shots = render({"count": 2, "rig": "li", "sequence": {"captures": 2}, "recognition": {"enrolled": 2}})
    assert [(each.case, each.number) for each in shots[3:]] == [(1, 1), (2, 0), (3, 0)]


def test_shots_and_their_truth_pickle_and_the_truth_goes_to_json_and_back():
    subject = STREAMS["subjects"][0] | {"script": [{"for_s": 1, "expect": "distracted"}]}
    zones = {"screen": {"at_mm": [0, 0, 0], "size_mm": [500, 300, 0]}}
    shots = render(STREAMS | {"subjects": [subject], "environment": {"zones": zones}})
    shot = shots[1]
    again = pickle.loads(pickle.dumps(shot))
    assert pixels(again) == pixels(pickle.loads(pickle.dumps(shots))[1]) == pixels(shot)
    assert np.array_equal(again.layers("heat")["person"], shot.layers("heat")["person"])
    stored = json.loads(json.dumps(again.capture_truth.as_json(), allow_nan=False))
    read = Truth.from_json(stored)
    assert all(getattr(read.faces[0], name) is not None for name in vars(shot.truth))
    assert read.events == shot.capture_truth.events != ()
    assert read.faces[0].skin.hidden == shot.truth.skin.hidden and read.faces[0].traits == shot.truth.traits
    assert np.array_equal(read.faces[0].frontal_mask, shot.truth.frontal_mask)
    assert np.abs(read.faces[0].frontal - shot.truth.frontal).max() <= 0.5
    point_mm = shot.truth.landmarks_mm["nose_tip"]
    assert np.array_equal(
        read.calibration["cam"].project(point_mm), shot.world.cameras["cam"].project(point_mm)
    )
    tracked = Truth.from_json(Truth([FaceTruth(shot.truth.rig_from_head, has_position=False)]).as_json())
    assert (tracked.faces[0].has_position, tracked.faces[0].gaze_deg, tracked.calibration) == (
        False,
        None,
        None,
    )


@pytest.mark.parametrize(
    ("damage", "place"),
    [
        (lambda face: face.update(yaw_deg="left"), r"faces\[0\].yaw_deg"),
        (lambda face: face.update(position_mm=[1, None, 3]), r"faces\[0\].position_mm"),
        (lambda face: face["landmarks_mm"].update(chin=[1, 2]), "landmarks_mm.chin"),
        (lambda face: face.update(frontal_mask="AAAA"), "frontal_mask"),
        (lambda face: face.update(nir=[]), r"faces\[0\].nir"),
    ],
)
def test_a_damaged_truth_is_named_by_its_key(damage, place):
    stored = json.loads(json.dumps(eyeshine.shoot(rig=RIG).capture_truth.as_json()))
    damage(stored["faces"][0])
    with pytest.raises(InputError, match=f"truth.json.*{place}"):
        Truth.from_json(stored, "truth.json")


def test_a_rig_may_be_a_name_a_path_keys_or_a_rig(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rig.yaml").write_text(json.dumps(RIG))
    Path("s.yaml").write_text("{count: 1, rig: rig.yaml}")
    first, *others = (
        pixels(eyeshine.shoot(rig=rig)) for rig in (RIG, "rig.yaml", Path("rig.yaml"), read_rig("rig.yaml"))
    )
    assert others == [first] * 3
    lazy = [render(given) for given in ("s.yaml", Path("s.yaml"), eyeshine.Scenario.load(Path("s.yaml")))]
    lazy.append(render({"count": 1}, rig=read_rig("rig.yaml")))
    monkeypatch.chdir("/")
    assert [pixels(each[0]) for each in lazy] == [first] * 4
    assert pixels(render({"rig": RIG}, seed=1)[0]) != first
    for preset in PRESETS:
        assert (
            eyeshine.Scenario.of({"rig": read_rig(preset)}).case(0).rig.model_dump()
            == read_rig(preset).model_dump()
        )


def test_paths_may_be_strings(tmp_path):
    eyeshine.shoot(rig=RIG).calibration.write(path := str(tmp_path / "c.yaml"))
    assert eyeshine.Calibration.read(path).names("thermal") == ["heat"] and eyeshine.Document.read(path).data
    assert run_scenario({"count": 1, "rig": RIG}, Options(calibration=path)).metrics["cases"] == 1


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: eyeshine.shoot(no_such_key=1), InputError, "no_such_key"),
        (lambda: eyeshine.shoot(subjects=[{}], yaw_deg=50), InputError, "yaw_deg: with `subjects`"),
        (lambda: eyeshine.shoot(seed=-1), InputError, "seed"),
        (lambda: render("nominal", yaw_deg=3), TypeError, "yaw_deg"),
        (lambda: render({"cuont": 3}), InputError, "did you mean count"),
        (lambda: render({"limits": {"pose_mae": {"max": 1}}}), InputError, "did you mean pose_mae_deg"),
        (lambda: render("nominal", renderer="opengl"), InputError, "opengl: no such renderer"),
        (lambda: render("nomnal"), InputError, "did you mean nominal"),
        (lambda: eyeshine.create_pipeline(None, "best"), InputError, "best: no such method"),
    ],
)
def test_what_is_not_known_is_refused(call, error, words):
    with pytest.raises(error, match=words):
        call()


UNTOUCHED = """
import gc, logging, multiprocessing, os, random, signal, sys, threading
import cv2, numpy as np, psutil, scipy.linalg, threadpoolctl

def state():
    pools = {each["filepath"]: each["num_threads"] for each in threadpoolctl.threadpool_info()}
    handlers = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
    process = (list(sys.path), os.getcwd(), sys.stdout, sys.stderr, logging.root.level, list(logging.root.handlers))
    draws = (random.getstate(), np.random.get_state()[1].tolist(), np.geterr(), np.get_printoptions())
    running = (threading.active_count(), multiprocessing.active_children())
    return dict(os.environ), cv2.getNumThreads(), pools, handlers, process, draws, running

cv2.setNumThreads(3)
threadpoolctl.threadpool_limits(2)
before = state()
import eyeshine
shot = eyeshine.render(KEYS)[0]
shot.truths, shot.layers("cam"), eyeshine.create_pipeline(shot.calibration).register(shot.capture)
assert eyeshine.run_scenario(KEYS).metrics["registered_rate"] == 1
assert not eyeshine.run_scenario(KEYS, eyeshine.Options("mine:Pipeline"), jobs=2).errors
for old, new in zip(before, state()):
    assert old == new, f"{old!r:.300} became {new!r:.300}"
assert "mine" not in sys.modules
"""


def test_the_callers_process_is_left_as_it_was(tmp_path):
    (tmp_path / "mine.py").write_text("from eyeshine import create_pipeline as Pipeline")
    script = f"KEYS = {STREAMS | {'sequence': {}}}\n{UNTOUCHED}"
    kept = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=kept, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_threads_that_overlap_put_the_limits_back():
    def counts():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2):
        for _ in ("one thread", "another"):
            one_blas_thread.__enter__()
        one_blas_thread.__exit__()
        assert counts() == {1}
        one_blas_thread.__exit__()
        assert counts() == {2}
