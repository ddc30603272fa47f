from dataclasses import replace

import numpy as np
import pytest

from eyeshine.hardware.capture import Frame
from eyeshine.pipeline.api import create_pipeline
from eyeshine.pipeline.fused import following, stream
from eyeshine.pipeline.fused.motion_filter import MotionFilter, NoiseMeter
from tests.rigs import FACING, nir

RIG = {"cameras": {"only": nir(width_px=400)}}
TIMES_S = np.arange(90) / 30


def filtered(path, noise=0.3):
    measured = path[:, None] + np.random.default_rng(0).normal(0, noise, (len(path), 3))
    meter, estimates = NoiseMeter(3), [measured[0]]
    own = MotionFilter(meter.shares)
    for time_s, values in zip(TIMES_S[1:], measured[1:], strict=True):
        meter.add(time_s, values, np.ones(3))
        estimates.append(estimates[-1] + own.update(values - estimates[-1], meter.shares, 1 / 30))
    return np.array(estimates) - path[:, None], np.sqrt(meter.shares)


@pytest.mark.parametrize("noise", [0.05, 0.2, 0.5])
def test_the_filter_learns_any_noise_and_more_than_halves_it_at_rest(noise):
    errors, learnt = filtered(0 * TIMES_S, noise)
    assert errors.std(0).mean() < 0.5 * noise
    assert learnt.mean() == pytest.approx(noise, rel=0.5)


@pytest.mark.parametrize(
    "path", [30 * np.sin(4 * TIMES_S), 120 * (TIMES_S - 1).clip(0, 0.5), 40.0 * (TIMES_S > 1)]
)
def test_the_filter_keeps_up_with_turns_starts_and_jumps(path):
    errors = np.abs(filtered(path)[0])
    assert errors.mean() < 0.3 and errors.max() < 1.5


@pytest.fixture(scope="module")
def scenes(shoot):
    left, right = FACING | {"x_mm": -140}, FACING | {"x_mm": 150, "identity": 5}
    cast = {
        "one": [left],
        "two": [left, right],
        "none": [],
        "turned": [left | {"yaw_deg": 35, "roll_deg": -20}],
    }
    return {name: shoot(rig=RIG, subjects=subjects) for name, subjects in cast.items()}


def played(scenes, names, method="fused", continues=True):
    """At 30 Hz, with new noise in each frame."""
    pipeline, rng, results = create_pipeline(scenes["one"].calibration, method), np.random.default_rng(0), []
    for time_s, capture in zip(TIMES_S, (scenes[name].capture for name in names), strict=False):
        pixels = capture.frames["only"].pixels
        frame = Frame((pixels + rng.normal(0.5, 2, pixels.shape)).clip(0, 255).astype(np.uint8), time_s)
        results.append(pipeline.register(replace(capture, frames={"only": frame}, continues=continues)).faces)
    return results


def test_a_tracked_face_takes_one_look_and_its_interval_does_not_shrink(scenes, monkeypatch):
    calls = []
    for module, name in ((stream, "find_sightings"), (following, "find_landmarks")):
        own = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *given, own=own, name=name: calls.append(name) or own(*given)
        )
    faces = [face for (face,) in played(scenes, ["one"] * 16)]
    assert (calls.count("find_sightings"), calls.count("find_landmarks")) == (2, 15)
    assert {(face.status, face.track) for face in faces} == {("ok", 0)}
    assert (faces[-1].uncertainty_deg > 0.9 * faces[0].uncertainty_deg).all()


def test_a_new_face_is_found_within_a_quarter_of_a_second(scenes):
    assert [face.track for face in played(scenes, ["one"] * 2 + ["two"] * 8)[-1]] == [0, 1]


def test_a_vanished_face_is_predicted_for_a_while_and_never_as_ok(scenes):
    results = played(scenes, ["one"] * 4 + ["none"] * 20 + ["one"])
    predicted = [face for faces in results[4:-1] for face in faces]
    assert 15 <= len(predicted) < 20 and {face.reasons for face in predicted} == {("predicted",)}
    assert (np.diff([face.uncertainty_deg[0] for face in predicted]) > 0).all()
    assert predicted[-1].rig_from_head.angle_to_deg(results[3][0].rig_from_head) < 1
    assert [(face.status, face.track) for face in results[-1]] == [("ok", 0)]


@pytest.mark.parametrize("keys", [{"method": "unfiltered"}, {"continues": False}])
def test_nothing_is_predicted_without_the_filter_or_across_scenes(scenes, keys):
    assert played(scenes, ["one"] * 4 + ["none"], **keys)[-1] == []


def test_a_jump_in_a_stream_is_not_smoothed(scenes):
    (face,) = played(scenes, ["one"] * 4 + ["turned"])[-1]
    (alone,) = played(scenes, ["turned"])[0]
    assert face.status == alone.status and face.rig_from_head.angle_to_deg(alone.rig_from_head) < 1.5
