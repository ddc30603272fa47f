"""`rig match` on renders of other people, under a rig that was altered in a known way."""

import copy
import json
import shutil
from pathlib import Path

import cv2
import pytest

from eyeshine import Recording
from tests.stand_ins.footage import write_video

LENS = {"width_px": 256, "height_px": 240, "focal_px": 500}
LAMP = {"shape": "board", "at": "cam", "offset_mm": [50, 0, 0], "led_mw_per_sr": 100}
NIR = {"cameras": {"cam": LENS | {"band": "nir", "exposure_s": 0.002}}, "lights": {"lamp": LAMP}}
HEAT = {"cameras": {"cam": LENS | {"band": "thermal", "focal_px": 400}}}
SENSOR, LEDS = "cameras.cam.sensor.", "lights.lamp.led_mw_per_sr"


def changed(rig, keys):
    rig = copy.deepcopy(rig)
    for path, value in keys.items():
        *parents, key = path.split(".")
        part = rig
        for name in parents:
            part = part.setdefault(name, {})
        part[key] = value
    return rig


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def record(eyeshine):
    def render(rig, seed=1, captures=1, count=3, out="take", **subject):
        person = {"distance_mm": 700, "x_mm": 0, "y_mm": -20, "yaw_deg": {"uniform": [-15, 15]}} | subject
        scenario = {"seed": seed, "count": count, "rig": rig, "subjects": [person]}
        Path("s.yaml").write_text(json.dumps(scenario | {"sequence": {"captures": captures}}))
        assert eyeshine("render", "s.yaml", "--jobs", 1, "--out", out).status == 0

    return render


@pytest.fixture
def match(eyeshine):
    def run(rig, *options, take="take"):
        Path("rig.yaml").write_text(json.dumps(rig))
        done = eyeshine("rig", "match", take, "--rig", "rig.yaml", "--people", 8, "--json", *options)
        assert done.status == 0, done.err
        return done.lines[0]

    return run


def advice(found):
    return {each["key"]: each["to"] for each in found["advice"]}


def differing(found, key="differs"):
    return {row["measure"] for frame in found["frames"] for row in frame["measures"] if row[key]}


@pytest.mark.parametrize(
    ("rig", "keys", "tolerance"),
    [
        (NIR, {SENSOR + "full_well_e": 1500, "cameras.cam.exposure_s": None}, 0.3),
        (NIR, {SENSOR + "processing.gamma": 2.2}, 0.2),
        (NIR, {SENSOR + "processing.sharpening": 2}, 0.3),
        (NIR, {SENSOR + "processing.jpeg_quality": 70}, 0.05),
        (NIR, {SENSOR + "black_level": 0.15}, 0.3),
        (HEAT, {SENSOR + "netd_k": 0.25, SENSOR + "blur_px": 1.8}, 0.35),
        (changed(HEAT, {"cameras.cam.radiometric": True}), {SENSOR + "netd_k": 0.12}, 0.1),
        (HEAT, {SENSOR + "fixed_pattern": 5}, 0.5),
    ],
    ids=lambda value: " ".join(key.rpartition(".")[2] for key in value) if isinstance(value, dict) else "",
)
def test_it_names_the_keys_that_were_altered(record, match, rig, keys, tolerance):
    record(changed(rig, keys))
    found = match(rig, "--people", 12)
    assert advice(found) == pytest.approx({key: to for key, to in keys.items() if to}, rel=tolerance)
    assert not differing(found) & differing(found, "still_differs")


def test_a_rig_that_follows_the_advice_gets_no_more(record, match):
    rig = changed(NIR, {"cameras.cam.exposure_s": 0.005})
    record(changed(rig, {SENSOR + "blur_px": 2.0, SENSOR + "read_noise_e": 50, LEDS: 30}))
    found = match(rig)
    assert advice(found) == {
        SENSOR + "blur_px": pytest.approx(2.0, rel=0.3),
        SENSOR + "read_noise_e": pytest.approx(50, rel=0.2),
        LEDS: pytest.approx(30, rel=0.4),
    }
    again = match(changed(rig, advice(found)))
    assert differing(found) >= {"level", "shade_noise"}
    assert (advice(again), differing(again) & differing(found)) == ({}, set())


@pytest.mark.parametrize(
    "subject",
    [{"eyewear": "clear", "beard": "full"}, {"motion": {"yaw_deg_s": 60, "x_mm_s": 100}, "captures": 4}],
    ids=["spectacles and a beard", "moving"],
)
def test_one_other_person_under_the_same_rig_gets_no_advice(record, match, subject):
    record(NIR, count=1, **subject)
    assert advice(match(NIR, "--people", 12)) == {}


def test_every_frame_of_a_pattern_is_compared_and_the_weak_lamp_is_told_from_the_other(record, match):
    lights = {
        name: LAMP | {"switching": "strobe", "offset_mm": [x, 0, 0]} for name, x in (("a", 20), ("b", 90))
    }
    cameras = NIR["cameras"] | {"heat": HEAT["cameras"]["cam"]}
    rig = {"cameras": cameras, "lights": lights, "pattern": ["a", "b", {"name": "unlit"}]}
    record(changed(rig, {"lights.b.led_mw_per_sr": 30}), count=2)
    found = match(rig)
    assert advice(found) == pytest.approx({"lights.b.led_mw_per_sr": 30}, rel=0.4)
    frames = {each["frame"]: each for each in found["frames"]}
    assert frames.keys() == {"cam_1", "cam_2", "cam_unlit", "heat"}
    assert "no lamp" in frames["cam_unlit"]["unmeasured"]["level"]


def test_one_dim_camera_is_not_laid_to_a_lamp_that_the_other_finds_right(record, match):
    other = NIR["cameras"]["cam"] | {"position_mm": [-80, 0, 0], "aim_at_mm": [0, 0, 700]}
    rig = NIR | {"cameras": NIR["cameras"] | {"other": other}}
    record(changed(rig, {SENSOR + "f_number": 4}), count=2)
    assert advice(match(rig)) == pytest.approx({SENSOR + "f_number": 4}, rel=0.2)


def test_a_level_is_judged_only_where_the_exposure_is_known(eyeshine, record, match):
    automatic = changed(NIR, {"cameras.cam.exposure_s": "auto"})
    record(changed(automatic, {LEDS: 30}), count=2)
    assert advice(match(automatic)) == pytest.approx({LEDS: 30}, rel=0.4)

    frames = [capture.frames["cam"] for _, capture, _ in Recording("take")]
    write_video(Path("clip.mkv"), [frames[0].pixels])
    assert (
        eyeshine("import", "front=clip.mkv", "--calibration", "take/calibration.json", "--out", "clip").status
        == 0
    )
    found = match(automatic, take="clip")
    assert (advice(found), "--exposure-s" in found["frames"][0]["unmeasured"]["level"]) == ({}, True)
    found = match(automatic, "--exposure-s", frames[0].exposure_s, take="clip")
    assert advice(found) == pytest.approx({LEDS: 30}, rel=0.5)
    assert Path(found["page"]).stat().st_mode & 0o077 == 0  # it may show a real person


def test_with_no_rig_file_it_takes_the_recordings_cameras_and_keeps_names_as_text(eyeshine, record):
    record(changed(NIR, {SENSOR + "blur_px": 2.5}), out="<b>take")
    run = eyeshine("rig", "match", "<b>take", "--people", 8)
    assert (run.status, "cameras.cam.sensor.blur_px" in run.out, "add --rig" in run.out) == (0, True, True)
    page = Path("<b>take-match.html").read_text()
    assert "<b>take" not in page and "&lt;b&gt;take" in page and page.count("data:image/png") == 10


def test_a_long_recording_is_only_sampled(record, match, monkeypatch):
    record(NIR, count=1)
    for number in range(1, 300):
        Path(f"take/{number:06d}").symlink_to("000000")
    Path("take/recording.json").write_text('{"format_version": 3, "captures": 300}')
    read, numbers = Recording.read, []
    monkeypatch.setattr(Recording, "read", lambda self, number: numbers.append(number) or read(self, number))
    match(NIR)
    assert len(numbers) < 20 and max(numbers) > 250


def test_what_cannot_be_matched_is_refused(eyeshine, record):
    record(NIR, count=1)
    shutil.copytree("take", "empty")
    cv2.imwrite("empty/000000/cam.png", cv2.imread("take/000000/cam.png", 0) * 0)
    Path("mine.html").write_text("mine")
    strobed = changed(NIR, {"lights.lamp.switching": "strobe", "pattern": ["lamp", {}]})
    for rig, arguments, words in (
        (NIR, ["empty"], "no face"),
        (HEAT, ["take"], "the rig has no nir camera called cam"),
        (changed(NIR, {"cameras.cam.width_px": 320}), ["take"], "cam is 256x240"),
        (strobed, ["take"], "the rig's pattern gives cam_1, cam_2"),
        (changed(NIR, {"cameras.cam.focal_px": 150}), ["take"], "where the twin can put nobody"),
        (NIR, ["take", "--out", "mine.html"], "nothing was overwritten"),
        (NIR, ["take", "--out", "take/recording.json"], "must end in .html"),
        (NIR, ["take", "--exposure-s", "other=0.1"], "there is no camera other"),
    ):
        Path("rig.yaml").write_text(json.dumps(rig))
        run = eyeshine("rig", "match", *arguments, "--rig", "rig.yaml")
        assert (run.status, words in run.err) == (2, True), run.err
    assert [path.name for path in Path().glob("*.html")] == ["mine.html"]
