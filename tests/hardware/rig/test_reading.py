import textwrap

import numpy as np
import pytest

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.rig.reading import PRESETS, read_rig
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.api import create_pipeline
from eyeshine.scenarios.running.shots import first_shot
from tests.rigs import FACING, rig_of

LEAST = """\
format_version: 2
cameras:
  column: {band: nir, width_px: 1280, height_px: 800, focal_px: 1100, position_mm: [0, 300, 0], aim_at_mm: [0, 0, 700]}
  heat: {band: thermal, width_px: 160, height_px: 120, focal_px: 150, position_mm: [300, 0, 0], radiometric: true}
"""
LENS = "band: nir, width_px: 64, height_px: 48, focal_px: 60"


@pytest.fixture
def read(tmp_path):
    def written(text):
        (tmp_path / "rig.yaml").write_text(text)
        return read_rig(tmp_path / "rig.yaml")

    return written


def test_cameras_alone_are_a_whole_rig(read, scenario_of):
    rig = read(LEAST)
    assert rig.calibration["column"].project([0, 0, 700]) == pytest.approx((639.5, 399.5))
    assert rig.calibration["heat"].project([300, 0, 700]) == pytest.approx((79.5, 59.5))
    shot = first_shot(scenario_of(f"rig: rig.yaml\nsubjects: [{FACING | {'x_mm': 120}}]").case(0))
    assert 100 < np.percentile(shot.capture.frames["column"].pixels, 99.5) < 250
    (face,) = create_pipeline(shot.calibration).register(shot.capture).faces
    assert (face.status, set(face.cameras)) == ("ok", {"column", "heat"})
    assert face.rig_from_head.angle_to_deg(shot.truth.rig_from_head) < 5


def test_a_preset_keeps_whatever_is_not_changed():
    changes = {"nir": {"focal_px": 700, "sensor": {"f_number": 4}}, "heat": None}
    rig, door = rig_of({"preset": "door", "cameras": changes}), read_rig("door")
    camera = rig.cameras["nir"]
    assert (list(rig.cameras), camera.geometry.fx_px, camera.sensor.f_number) == (["nir"], 700, 4)
    assert (camera.readout_s, camera.k1, rig.lights) == (0.016, -0.1, door.lights)
    assert list(door.cameras) == ["nir", "heat"]


@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("door", {"cameras": {"nir": {"shutter": "global"}}}),
        ("door", {"cameras": {"nir": None}, "lights": None}),
        ("paper", {"cameras": {"nir1": {"exposure_s": "auto"}}}),
        ("cab", {"lights": {"left": {"position_mm": [-200, 0, 0]}}}),
    ],
)
def test_a_change_to_a_preset_drops_the_keys_that_it_replaces(preset, changes):
    assert rig_of({"preset": preset} | changes).model_dump() != read_rig(preset).model_dump()


def test_another_frame_size_does_not_keep_the_presets_principal_point():
    changes = {"nir1": {"width_px": 1280, "height_px": 960}}
    camera = rig_of({"preset": "li", "cameras": changes}).cameras["nir1"].geometry
    assert (camera.cx_px, camera.cy_px) == pytest.approx((640, 480), abs=1)


@pytest.mark.parametrize("moved", ["nir1", "nir2", "thermal"])
def test_moving_one_camera_moves_its_lights_and_no_other_camera(moved):
    before, after = read_rig(), rig_of({"preset": "paper", "cameras": {moved: {"position_mm": [200, 50, 0]}}})
    for name, camera in after.calibration.cameras.items():
        assert (camera.model_dump() == before.calibration[name].model_dump()) == (name != moved)
    assert after.calibration[moved].centre_mm == pytest.approx((200, 50, 0))
    for ring, name in zip(after.emitters["eye"], after.names("nir"), strict=True):
        assert ring.centre_mm == pytest.approx(after.calibration[name].centre_mm)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_calibration_gives_the_cameras(read, tmp_path, preset):
    given = read_rig(preset).calibration
    given.write(tmp_path / "cameras.json")
    rig, points = read("format_version: 2\ncalibration: cameras.json"), [[50, -40, 800], [-90, 60, 1100]]
    assert (list(rig.cameras), rig.geometry) == (list(given.cameras), "measured")
    for name, camera in given.cameras.items():
        assert rig.calibration[name].project(points) == pytest.approx(camera.project(points), abs=1e-6)


def test_a_placed_camera_carries_the_others_of_its_calibration_with_it(read, tmp_path):
    paper = read_rig().calibration
    given = Calibration.of({"a": paper["nir1"], "b": paper["nir2"]})
    given.write(tmp_path / "pair.json")
    cameras = "{a: {bits: 10}, b: {position_mm: [0, 300, 0], aim_at_mm: [0, 0, 700]}}"
    rig = read(f"calibration: pair.json\ncameras: {cameras}")
    placed = rig.calibration
    assert (placed["b"].centre_mm, rig.cameras["a"].bits) == (pytest.approx((0, 300, 0), abs=1e-9), 10)
    assert placed["b"].project([0, 0, 700]) == pytest.approx(given["b"].principal_px)
    then, now = (each["a"].camera_from_rig @ each["b"].camera_from_rig.inverse() for each in (given, placed))
    assert now.apply(100 * np.eye(3)) == pytest.approx(then.apply(100 * np.eye(3)), abs=1e-6)


def camera(keys):
    return f"cameras:\n  a: {{{LENS}}}\n  b: {{{LENS}, position_mm: [90, 0, 0],\n    {keys}}}"


def lit(lights, rest=""):
    return f"cameras:\n  a: {{{LENS}}}\nlights:\n  x: {{{lights}}}\n{rest}"


NONSENSE = [
    (camera("aim_at_mm: [0, 0, -700]"), 4, "cameras.b.aim_at_mm: the camera faces away"),
    (camera("aim_at_mm: [90, 0, 0]"), 4, "cameras.b.aim_at_mm: is where the camera itself is"),
    (camera("aim_at_mm: [0, 0, 0.7]"), 4, "cameras.b.aim_at_mm: .*metres"),
    (camera("k1: 0").replace("90", "0.09"), 3, "cameras.b.position_mm: .*metres"),
    (camera("k1: 0").replace("90, 0, 0", "90, 0, 1200"), 3, "cameras.b.position_mm: is behind the person"),
    (camera("expsure_s: 0.001"), 4, "cameras.b.expsure_s: unknown key; did you mean exposure_s"),
    (camera("sensor: {f_numbr: 2}"), 4, "cameras.b.sensor.f_numbr: .*did you mean f_number"),
    (camera("device: {driver: flea2, gain: 2}"), 4, "cameras.b.device.gain: .*did you mean gain_db"),
    (camera("device: {driver: flee2}"), 4, "cameras.b.device.*flea2"),
    (camera("device: {driver: tamarisk}"), 4, "cameras.b.device.driver: is not for a nir camera"),
    (camera("sensor: {netd_k: 0.05}"), 4, "cameras.b.sensor.netd_k: is not for a nir camera"),
    (camera("fov_deg: 60"), 3, "cameras.b.focal_px: give either"),
    (camera("bits: 24"), 4, "cameras.b.bits: .*16"),
    (camera("exposure_s: 0.02, rate_hz: 60"), 4, "cameras.b.exposure_s: is longer than a frame"),
    (camera("readout_s: 0.01"), 4, "cameras.b.readout_s: is for shutter: rolling"),
    (camera("k1: -3"), 3, "cameras.b.lens: .*folds back"),
    (camera("k1: 0").replace("focal_px: 60}", "focal_px: 6}"), 2, "cameras.a.focal_px.*10"),
    (camera("k1: 0").replace("  b:", "  A:"), 1, "cameras: .*differ by more than case"),
    (
        "cameras:\n" + "".join(f"  c{n}: {{{LENS}}}\n" for n in range(7)),
        1,
        "cameras: .*1 to 6 cameras, got 7",
    ),
    (lit("at: a, switching: strobe", "pattern: [[]]"), 4, "lights.x: no exposure uses it"),
    (lit("at: a", "pattern: [xx]"), 5, r"pattern\[0\]: no light is called 'xx'; did you mean x"),
    (lit("at: a", "pattern: [{cameras: c}]"), 5, r"pattern\[0\].cameras: no NIR camera is called 'c'"),
    (lit("at: b"), 4, "lights.x.at: no camera is called 'b'"),
    (lit("shape: ring"), 4, "lights.x.position_mm: give either"),
    (lit("at: a, aim_at_mm: [0, 0, -500]"), 4, "lights.x.aim_at_mm: the light faces away"),
    (lit("at: a, aim_at_mm: [0, 0, 0]"), 4, "lights.x.aim_at_mm: is where the light itself is"),
    (lit("at: a, switching: relay", "pattern: [x, [], x]"), 5, "pattern: closes the relay of x twice"),
    (
        lit("at: a, switching: relay, device: {chanel: 1}"),
        4,
        "lights.x.device.chanel: .*did you mean channel",
    ),
    (lit("at: a").replace("nir", "thermal"), 4, "lights.x: .*has no NIR camera"),
    (
        lit("at: a, switching: relay", "pattern: [x, x, x]"),
        5,
        "pattern: keeps x on for .* past timing.max_pulse_s",
    ),
    ("preset: door\ncameras: {heet: null}", 2, "cameras.heet: .*did you mean heat"),
    ("baselin_mm: 100", 1, "baselin_mm: unknown key; did you mean baseline_mm"),
    ("preset: dor", 1, "preset: unknown preset; did you mean door"),
    ("preset: door\ncameras:\n  nri: {bits: 10}", 3, "cameras.nri: .*did you mean nir"),
    ("preset: door\ncameras:\n  heat:\n    bits: 2", 4, "cameras.heat.bits"),
    ("camras: {}", 1, "camras: unknown key; did you mean cameras"),
    ("format_version: 3", 1, "format_version"),
]


@pytest.mark.parametrize(("text", "line", "message"), NONSENSE, ids=[each[2] for each in NONSENSE])
def test_a_rig_that_makes_no_sense_is_named_by_line_and_key(read, scenario_of, text, line, message):
    with pytest.raises(InputError, match=f"rig.yaml, line {line}: {message}"):
        read(text)
    with pytest.raises(InputError, match=f"case.yaml, line {line + 1}: rig.{message}"):
        scenario_of("rig:\n" + textwrap.indent(text, "  "))
