"""From the twin's radiometric camera to a face's temperatures and their score."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine import Frame, InputError, create_pipeline
from eyeshine.hardware.face.regions import CANTHI, CHEEKS, REGIONS
from eyeshine.hardware.face.truth import Truth
from eyeshine.hardware.radiometry import BlackBody, band_radiance, temperature_c
from eyeshine.pipeline.results import Registration
from eyeshine.pipeline.temperatures.skin_view import skin_emissivity
from eyeshine.scenarios.scoring.scorer import score_of
from eyeshine.twin.rendering.radiometric import RadiometricError
from tests.playing import moment_of, samples, scored
from tests.rigs import FACING, nir, rig_of, thermal

EXACT = thermal(radiometric=True, sensor={"accuracy_k": 0})
BLACK_BODY = {"position_mm": [160, -130, 900], "size_mm": 60}
BARE = FACING | {"hair": "bald", "beard": "none"}


@pytest.fixture(scope="module")
def seen(shoot):
    def take(camera=EXACT, rig=None, **settings):
        shot = shoot(rig={"cameras": {"heat": camera}} | (rig or {}), **BARE | settings)
        return shot, registered(shot).faces[0]

    return take


@pytest.fixture(scope="module")
def bare(seen):
    return seen()


@pytest.fixture(scope="module")
def referenced(seen):
    return seen(EXACT | {"faults": {"offset_k": 3}}, {"black_body": BLACK_BODY})


def registered(shot, pixels=None, **radiometry):
    capture = shot.capture
    if pixels is not None:
        capture = replace(capture, frames={"heat": Frame(pixels, capture.time_s)})
    if radiometry:
        source = capture.sources["heat"]
        changed = source.model_copy(update={"radiometry": source.radiometry.model_copy(update=radiometry)})
        capture = replace(capture, sources={"heat": changed})
    return create_pipeline(shot.calibration).register(capture)


def errors_k(shot, face):
    return scored(shot, face).temperatures.errors_k


@given(st.floats(-40, 150))
def test_radiance_and_temperature_undo_each_other(celsius):
    assert temperature_c(band_radiance(celsius)) == pytest.approx(celsius, abs=1e-6)


def test_skin_emits_less_at_a_slant():
    assert skin_emissivity(np.cos(np.radians([0, 60, 90]))) == pytest.approx([0.98, 0.94, 0], abs=0.003)


def test_an_exact_camera_gives_every_region(bare):
    errors = errors_k(*bare)
    assert errors.keys() == {"inner_canthus", *REGIONS} and not bare[0].truth.skin.hidden
    assert max(map(abs, errors.values())) < 0.5 and abs(errors["inner_canthus"]) < 0.3


@pytest.mark.parametrize(("nose_c", "yaw_deg"), [(27, 0), (31, 40)])
def test_the_nose_is_as_warm_as_the_scenario_says(seen, nose_c, yaw_deg):
    shot, face = seen(nose_c=nose_c, yaw_deg=yaw_deg)
    assert shot.truth.skin.temperatures_c["nose"] == pytest.approx(nose_c, abs=0.4)
    assert face.temperatures_c["nose"] == pytest.approx(nose_c, abs=0.5)


def test_the_cold_that_skin_mirrors_is_allowed_for(seen):
    shot, face = seen(environment={"air_c": -10}, yaw_deg=35)
    (as_if_colder,) = registered(shot, surroundings_c=-40).faces
    assert abs(errors_k(shot, face)["forehead"]) < 0.3
    assert as_if_colder.temperatures_c["forehead"] > face.temperatures_c["forehead"] + 0.25


@pytest.mark.parametrize(
    ("settings", "hidden", "given"),
    [
        ({"eyewear": "clear"}, {"inner_canthus", *CANTHI}, {"forehead", "nose", "mouth"}),
        ({"occluder": "mask"}, {"nose", "mouth", *CHEEKS}, {"inner_canthus", "forehead"}),
        ({"occluder": "hat"}, {"forehead"}, {"nose", "mouth"}),
    ],
)
def test_what_is_covered_is_withheld(seen, settings, hidden, given):
    shot, face = seen(**settings)
    assert {face.temperatures_withheld.get(region) for region in hidden} == {"covered"}
    assert all(face.temperatures_c[region] is None for region in hidden)
    assert given <= errors_k(shot, face).keys()
    if settings != {"occluder": "hat"}:  # whose rim takes less than half of the region
        assert hidden - {"nose"} <= set(shot.truth.skin.hidden)


def test_small_regions_need_more_pixels_than_large_ones(seen):
    _, face = seen(EXACT | {"focal_px": 115, "width_px": 120, "height_px": 120})
    assert face.temperatures_withheld["inner_canthus"] == "too_few_pixels"
    assert face.temperatures_c["forehead"] is not None


def test_a_room_as_warm_as_the_face_gives_none(bare):
    (face,) = registered(bare[0], surroundings_c=34).faces
    assert set(face.temperatures_withheld.values()) == {"low_contrast"}


def test_a_camera_that_is_not_radiometric_gives_none(seen):
    shot, face = seen(thermal())
    assert shot.truth.skin is None and "temperatures_c" not in face.as_json()


def test_each_cheek_comes_from_the_camera_that_sees_it(seen):
    cameras = {name: EXACT | {"position_mm": [x_mm, 0, 150]} for name, x_mm in (("a", -600), ("b", 600))}
    errors = errors_k(*seen(rig={"cameras": cameras}))
    assert all(abs(errors[cheek]) < 0.4 for cheek in CHEEKS)


def test_units_differ_as_their_data_sheet_says_and_drift():
    camera = rig_of({"cameras": {"heat": thermal(radiometric=True)}}).cameras["heat"]
    units = [RadiometricError(camera, np.random.default_rng(seed)) for seed in range(400)]
    offsets_k = np.array([[unit.offset_k(time_s) for time_s in (0, 1, 3600)] for unit in units])
    assert 2 * offsets_k[:, 0].std() == pytest.approx(camera.sensor.accuracy_k, rel=0.15)
    in_a_second_k, in_an_hour_k = np.diff(offsets_k).std(0)
    assert in_a_second_k < 0.03 and in_an_hour_k == pytest.approx(0.3 * 2**0.5, rel=0.2)


def test_the_black_body_takes_the_offset_away(referenced):
    shot, face = referenced
    (uncorrected,) = registered(shot, black_body=None).faces
    assert errors_k(shot, uncorrected)["forehead"] == pytest.approx(3, abs=0.4)
    assert abs(errors_k(shot, face)["forehead"]) < 0.15
    assert face.black_body_correction_k == pytest.approx(-3, abs=0.4)


def test_the_black_body_is_found_a_little_off_its_stated_place(referenced):
    shot, face = referenced
    (found,) = registered(shot, black_body=BlackBody(position_mm=(180, -115, 940), size_mm=60)).faces
    assert found.black_body_correction_k == pytest.approx(face.black_body_correction_k, abs=0.05)


@pytest.mark.parametrize("hidden_by", ["a coat", "a hand over half", "a face"])
def test_a_hidden_black_body_is_noticed(referenced, hidden_by):
    shot, _ = referenced
    pixels, (x, y) = shot.capture.thermal.pixels.copy(), shot.calibration["heat"].project([160, -130, 900])
    if hidden_by == "a face":
        result = registered(shot, black_body=BlackBody(position_mm=(0, -60, 1000), size_mm=60))
    else:
        pixels[int(y) - 30 : int(y) + 30, int(x) - (30 if hidden_by == "a coat" else 0) :] = (
            100 * band_radiance(35)
        )
        result = registered(shot, pixels)
    assert result.faults == ("black_body_hidden:heat",)
    assert set(result.faces[0].temperatures_c.values()) == {None}


@pytest.mark.parametrize(
    ("camera", "keys", "message"),
    [
        (
            thermal(),
            {"black_body": BLACK_BODY},
            "black_body: is for a rig whose thermal camera has radiometric",
        ),
        (EXACT, {"black_body": {"position_mm": [900, 0, 900]}}, "position_mm: is not in the view of heat"),
        (EXACT, {"black_body": {"position_mm": [0.2, 0, 0.9]}}, "is it in metres"),
        (EXACT, {"black_body": BLACK_BODY | {"size_mm": 15}}, r"size_mm: spans 6\.\d pixels"),
        (nir(sensor={"accuracy_k": 0}), {}, "accuracy_k: is for a camera with radiometric"),
        (thermal(faults={"offset_k": 1}), {}, "offset_k: is for a camera with radiometric"),
    ],
)
def test_a_rig_that_cannot_work_is_refused(camera, keys, message):
    with pytest.raises(InputError, match=message):
        rig_of({"cameras": {"heat": camera}} | keys)


def test_neither_guessing_nor_silence_scores_well(bare):
    shot, face = bare
    truth = replace(shot.truth.skin, hidden=("mouth",))
    guessing = replace(face, temperatures_c=dict.fromkeys(face.temperatures_c, 30.0))
    moment = replace(moment_of(shot, [guessing]), truth=Truth([replace(shot.truth, skin=truth)]))
    (guessed,), missed = score_of(moment).faces, score_of(replace(moment, result=Registration([]))).faces[0]
    assert samples("hidden_given_rate", guessed) == samples("canthus_off_rate", guessed) == [True]
    assert samples("canthus_error_k", guessed) == [truth.temperatures_c["inner_canthus"] - 30]
    assert (
        samples("temperature_given_rate", missed) == [False] * 6 and samples("canthus_error_k", missed) == []
    )
