import json
import shutil
import tracemalloc

import cv2
import numpy as np
import pytest
import tifffile

from eyeshine.hardware.formats import sensor_series
from eyeshine.hardware.formats.emva1288 import read_descriptor
from eyeshine.hardware.support.documents import Document
from eyeshine.twin import noise
from tests.rigs import nir, rig_of
from tests.stand_ins.light_box import EFFICIENCY, LightBox


@pytest.fixture
def measured(eyeshine):
    def measure(*arguments):
        run = eyeshine("calibrate", "sensor", *arguments, "--json")
        assert run.status == 0, run.err
        return run.lines[0]

    return measure


@pytest.fixture
def refusal(eyeshine):
    def refuse(*arguments):
        run = eyeshine("calibrate", "sensor", *arguments)
        assert (run.status, run.out) == (2, "") and "Traceback" not in run.err
        return run.err

    return refuse


def test_a_real_cameras_figures_are_those_of_the_standards_own_program(measured, real_data):
    expected = json.loads((real_data / "sensor/expected.json").read_text())
    figures = measured(real_data / "sensor/EMVA1288_Data.txt")
    assert {key: figures[key] for key in expected} == pytest.approx(expected, rel=0.01)


def test_the_twin_with_a_real_cameras_keys_has_its_noise_from_dark_to_saturated(measured, real_data):
    path = real_data / "sensor/EMVA1288_Data.txt"
    keys = measured(path, "--wavelength-nm", 850)["rig_keys"]
    twin = LightBox(keys["bits"], (128, 96), vignetting=0, **keys["sensor"])
    efficiency, means = twin.spec.quantum_efficiency[850], []
    for series in read_descriptor(path).series:
        real = np.array(list(series.frames()), float)
        # At the real frames' own level, since the real sensor is linear to 1 % only.
        mean_e = (real.mean() / 4095 - twin.spec.black_level) * twin.spec.full_well_e
        if (clipped := np.mean(real == 4095)) > 0.05:
            if clipped == 1:
                assert twin.levels(1.02 * series.photons * efficiency).min() == 4095
            continue
        assert mean_e == pytest.approx(series.photons * efficiency, rel=0.02, abs=5)
        made = np.array([twin.levels(max(mean_e, 0), series.exposure_s) for _ in real], float)
        for noise_of in (lambda x: np.diff(x, axis=0).std(), lambda x: x[0].std(), lambda x: x.mean(0).std()):
            assert noise_of(made) == pytest.approx(noise_of(real), rel=0.1)
        means.append(real.mean())
    assert min(means) < 20 and max(means) > 4000


CAMERAS = {
    "eight bits": (8, {"full_well_e": 4000, "read_noise_e": 12, "black_level": 0.04, "vignetting": 0.2}),
    "stripes": (
        10,
        {"black_level": 0.03, "read_noise_e": 15, "row_noise_share": 0.3, "vignetting": 0.5}
        | {"dark_pattern_e": 14, "row_pattern_e": 12, "column_pattern_e": 20, "gain_pattern": 0.02},
    ),
    "an early well": (
        12,
        {"full_well_e": 30_000, "saturation_e": 24_000, "vignetting": 0, "dark_pattern_e": 9},
    ),
    "hot": (
        16,
        {
            "dark_current_e_per_s": 2000,
            "hot_pixel_share": 0.005,
            "hot_pixel_e_per_s": 8000,
            "vignetting": 0.3,
        },
    ),
}
TOLERANCES = {
    "full_well_e": {"rel": 0.02},
    "read_noise_e": {"rel": 0.04},
    "black_level": {"abs": 0.0005},
    "vignetting": {"abs": 0.015},
    "gain_pattern": {"rel": 0.05},
    "row_noise_share": {"abs": 0.08},
    "dark_pattern_e": {"rel": 0.1, "abs": 1.5},
    "row_pattern_e": {"rel": 0.2, "abs": 1},
    "column_pattern_e": {"rel": 0.2, "abs": 1},
    "hot_pixel_share": {"rel": 0.3, "abs": 1e-4},
}


@pytest.mark.parametrize("name", CAMERAS)
def test_a_twins_keys_come_back_in_a_file_that_a_rig_takes(measured, tmp_path, name):
    bits, sensor = CAMERAS[name]
    box = LightBox(bits, **sensor)
    measured(
        box.write_folders(tmp_path / "in", count=8, dark_ms=(1, 10, 100)), "--out", tmp_path / "keys.yaml"
    )
    camera = rig_of({"cameras": {"a": nir(**Document.read(tmp_path / "keys.yaml").data)}}).cameras["a"]
    assert camera.bits == bits
    assert (camera.sensor.saturation_e or 0) == pytest.approx(box.spec.saturation_e or 0, rel=0.02)
    hot = {"dark_current_e_per_s": {"rel": 0.04}, "hot_pixel_e_per_s": {"rel": 0.25}} if name == "hot" else {}
    for key, tolerance in (TOLERANCES | hot).items():
        assert getattr(camera.sensor, key) == pytest.approx(getattr(box.spec, key), **tolerance), key


@pytest.mark.parametrize(
    ("bits", "sensor", "options"),
    [
        (8, {"full_well_e": 3000, "black_level": 0.03}, {}),
        (10, {"saturation_e": 7000}, {"one_exposure": True}),
        (12, {}, {"suffix": "pgm"}),
        (14, {"full_well_e": 60_000, "read_noise_e": 30, "dark_current_e_per_s": 20_000}, {"suffix": "tif"}),
    ],
)
def test_descriptors_of_other_cameras(measured, tmp_path, bits, sensor, options):
    box = LightBox(bits, vignetting=0, **sensor)
    figures, spec = measured(box.write_descriptor(tmp_path / "test.txt", **options)), box.spec
    assert figures["gain_dn_per_e"] == pytest.approx((2**bits - 1) / spec.full_well_e, rel=0.02)
    assert figures["read_noise_e"] == pytest.approx(spec.read_noise_e, rel=0.03)
    assert figures["quantum_efficiency"] == pytest.approx(EFFICIENCY, rel=0.02)
    assert 0.88 < figures["saturation_e"] / (spec.saturation_e or spec.full_well_e) < 1.01
    assert "quantum_efficiency" not in figures["rig_keys"]["sensor"] and figures["vignetting"] is None


@pytest.fixture(scope="module")
def descriptor(tmp_path_factory):
    return LightBox(vignetting=0).write_descriptor(tmp_path_factory.mktemp("emva") / "EMVA1288.txt", steps=8)


def test_a_descriptor_from_windows_gives_the_same_and_so_does_its_folder(measured, descriptor):
    lines = descriptor.read_text().replace("/", "\\").splitlines()
    lines = [line if line[0] == "i" else line.replace(".", ",").replace(" ", "\t") for line in lines]
    (other := descriptor.with_name("windows.txt")).write_bytes("\r\n\r\n".join(lines).encode("utf-16"))
    assert measured(other) == measured(descriptor) == measured(descriptor.parent)


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("n 12 160 120", "", "has no line 'n BITS WIDTH HEIGHT'"),
        ("n 12 160 120", "n 12 120 160", "4.png: has 160x120 pixels, where 120x160 were expected"),
        ("n 12 160 120", "n 10 160 120", "which 10 bits cannot give"),
        ("n 12 160 120", "n 12 160 nan", "line 3: expected 'n BITS WIDTH HEIGHT'"),
        ("v 3.1", "i flat images/4.png", "line 2: an image before any"),
        ("v 3.1", "cameras:", "line 2: an EMVA 1288 descriptor's lines start with"),
        ("/4.png", "/lost.png", "line 5: there is no file"),
        ("i flat images/4.png", "", "line 4: too few frames"),
        ("/4.png", "/5.png", "line 4: its frames are copies"),
    ],
)
def test_a_faulty_descriptor_is_refused_with_its_line(refusal, descriptor, before, after, cause):
    (other := descriptor.with_name("faulty.txt")).write_text(descriptor.read_text().replace(before, after))
    assert cause in refusal(other)


def test_a_descriptor_of_a_camera_with_a_mild_tone_curve_is_refused(refusal, tmp_path):
    box = LightBox(vignetting=0, dark_current_e_per_s=1e4, processing={"gamma": 1.2})
    assert "out of proportion to its photons" in refusal(
        box.write_descriptor(tmp_path / "a.txt", one_exposure=True)
    )


def test_a_descriptor_that_stops_short_of_saturation_does_not_give_it(measured, tmp_path):
    figures = measured(LightBox(vignetting=0).write_descriptor(tmp_path / "a.txt", most_share=0.6))
    assert figures["saturation_e"] is None and figures["gain_dn_per_e"] == pytest.approx(0.4095, rel=0.02)


def test_two_folders_give_what_they_can_and_say_what_they_cannot(measured, tmp_path):
    folders = list(LightBox().write_folders(tmp_path, [0.5], 2, stored=lambda frame: frame >> 4).iterdir())
    figures = measured(*folders)
    assert figures["gain_dn_per_e"] == pytest.approx(0.4095, rel=0.03)
    unknown = {
        "saturation_e",
        "quantum_efficiency",
        "dark_current_e_per_s",
        "bits",
        "full_well_e",
        "black_level",
    }
    assert unknown <= {key for key, value in figures.items() if value is None} == set(figures["not_measured"])
    assert not unknown & set(figures["rig_keys"]["sensor"]) and "linear" in figures["notes"][0]
    assert measured(*folders, "--bits", 12)["full_well_e"] == pytest.approx(10_000, rel=0.03)


@pytest.mark.parametrize("stored", [lambda x: x >> 4, lambda x: x | x >> 12, lambda x: np.dstack([x] * 3)])
def test_it_does_not_matter_how_twelve_bits_are_stored(measured, tmp_path, stored):
    usual = measured(LightBox().write_folders(tmp_path / "usual"))
    other = measured(LightBox().write_folders(tmp_path / "other", stored=stored))
    for key in ("bits", "gain_dn_per_e", "black_level", "saturation_e"):
        assert other[key] == pytest.approx(usual[key], rel=0.01)


def test_a_series_may_be_one_file_of_pages(measured, tmp_path):
    box = LightBox()
    for name, electrons in (("Dark", 0), ("flat", 5000)):
        tifffile.imwrite(tmp_path / f"{name}.tif", np.array([box.frame(electrons) for _ in range(5)]))
    assert measured(tmp_path)["full_well_e"] == pytest.approx(10_000, rel=0.03)


def test_a_hot_pixel_that_blooms_counts_once_and_is_measured_in_a_shorter_exposure(measured, tmp_path):
    box = LightBox(size_px=(320, 240), hot_pixel_share=0.002, hot_pixel_e_per_s=50_000)
    figures = measured(box.write_folders(tmp_path, dark_ms=(10, 1000)))
    assert figures["hot_pixel_share"] == pytest.approx(0.002, rel=0.25)
    assert figures["hot_pixel_e_per_s"] == pytest.approx(50_000, rel=0.2)


def scene(shift_px, grain_px=6):
    return 1 + 0.15 * np.roll(noise.tile(grain_px, grain_px), shift_px, 1)[:120, :160]


def test_a_still_scene_gives_the_noise_but_no_shading(measured, tmp_path):
    figures = measured(LightBox().write_folders(tmp_path, [0.2, 0.5], light=lambda _: scene(0)))
    assert figures["full_well_e"] == pytest.approx(10_000, rel=0.03)
    assert figures["vignetting"] is figures["gain_pattern"] is None


def test_a_read_noise_that_rounding_hides_is_called_a_bound(measured, tmp_path):
    figures = measured(LightBox(8, read_noise_e=3, black_level=0.02).write_folders(tmp_path))
    assert figures["read_noise_e"] > 3 and "upper bound" in figures["notes"][0]
    assert "read_noise_e" not in figures["rig_keys"]["sensor"]


def averaged_in_time():
    last = {}

    def stored(frame):
        level = round(frame.mean() / 2000)
        last[level] = (last.get(level, frame) + frame.astype(float)) / 2
        return last[level].astype(np.uint16)

    return stored


def curved(gamma, bits):
    """As a program might do it afterwards, to the black level too."""
    return lambda frame: np.rint((2**bits - 1) * (frame / 65520) ** (1 / gamma)).astype(np.uint16)


def bands(number):
    return 1 + 0.02 * np.sin(np.arange(120) * np.pi / 15 + 2 * number)[:, None]


@pytest.mark.parametrize(
    ("sensor", "options", "cause"),
    [
        ({"black_level": 0}, {}, "dark-10ms: clipped at black"),
        ({}, {"shares": [1.1, 2]}, "lit0-10ms: clipped at white"),
        ({"saturation_e": 5000}, {"shares": [0.9]}, "saturated"),
        ({"processing": {"jpeg_quality": 85}, "black_level": 0.05}, {}, "compressed"),
        ({"processing": {"noise_reduction": 0.3}}, {}, "denoised"),
        ({"processing": {"sharpening": 0.3}}, {}, "sharpened"),
        ({"processing": {"gamma": 2.2}}, {"shares": [0.4]}, "tone-mapped"),
        ({"processing": {"gamma": 1.2}}, {}, "tone-mapped"),
        ({"black_level": 0.05}, {"stored": curved(1.3, 12)}, "out of proportion"),
        (
            {"read_noise_e": 4},
            {"stored": curved(2.2, 12), "shares": [0.4]},
            "steps apart, so it is tone-mapped",
        ),
        ({}, {"stored": averaged_in_time(), "count": 8, "shares": [0.5]}, "denoised in time"),
        ({}, {"light": lambda number: 1 + 0.03 * (-1) ** number}, "lit0-10ms: the light flickers"),
        ({}, {"light": bands}, "the light flickers"),
        ({}, {"light": lambda number: scene(2 * number, 12)}, "the scene moves"),
        ({}, {"light": lambda number: scene(number, 1)}, "the scene moves"),
        ({}, {"count": 1}, "dark-10ms: too few frames"),
        ({}, {"shares": [0.001]}, "hardly brighter"),
        ({}, {"shares": []}, "no lit frames"),
        ({}, {"dark_ms": []}, "no dark frames"),
        ({}, {"stored": lambda x: np.dstack([x, x, x // 2])}, "0.png: is in colour"),
    ],
)
def test_frames_that_cannot_give_the_figures_are_refused(refusal, tmp_path, sensor, options, cause):
    frames = LightBox(**sensor).write_folders(tmp_path / "frames", **options)
    said = refusal(frames, "--out", tmp_path / "keys.yaml")
    assert str(frames) in said and cause in said
    assert not (tmp_path / "keys.yaml").exists()


def test_a_jpeg_a_damaged_file_and_too_many_frames_are_named(refusal, tmp_path, monkeypatch):
    box = LightBox(8, black_level=0.03)
    box.write_folders(tmp_path)
    cv2.imwrite(str(tmp_path / "lit1-10ms/9.jpg"), box.frame(3500))
    assert "9.jpg: is compressed" in refusal(tmp_path)
    (tmp_path / "lit0-10ms/2.png").write_bytes((tmp_path / "lit0-10ms/2.png").read_bytes()[:900])
    assert "2.png: truncated" in refusal(tmp_path)
    monkeypatch.setattr(sensor_series, "MAX_FRAMES", 3)
    assert "dark-10ms: more than the limit of 3 frames" in refusal(tmp_path)


def test_nothing_is_overwritten(refusal, descriptor, tmp_path):
    (tmp_path / "rig.yaml").write_text("mine")
    assert "already exists" in refusal(descriptor, "--out", tmp_path / "rig.yaml")
    assert (tmp_path / "rig.yaml").read_text() == "mine"


def test_memory_does_not_grow_with_the_count_of_frames(measured, tmp_path):
    peaks = []
    for count in (4, 4, 60):  # the first also imports the code
        folder = LightBox(size_px=(320, 240)).write_folders(tmp_path / "frames", [0.5], count)
        tracemalloc.start()
        measured(folder)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        shutil.rmtree(folder)
    assert peaks[2] < 1.2 * peaks[1]
