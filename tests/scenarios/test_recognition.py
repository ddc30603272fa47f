import csv
import json

import cv2
import numpy as np
import pytest

from eyeshine.pipeline.recognition.samples import SampleReader
from eyeshine.scenarios.cases.scenario import BUILT_IN
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.runner import run_scenario
from eyeshine.scenarios.scoring.metrics import METRICS
from eyeshine.scenarios.scoring.records import AttemptScore, Participant
from eyeshine.scenarios.scoring.scores import Scores
from eyeshine.twin.rendering.spectra import transmission

FACING = {"distance_mm": 800, "yaw_deg": 6, "pitch_deg": -4, "roll_deg": 3}


@pytest.fixture
def gallery(eyeshine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: eyeshine("gallery", *arguments, "--gallery", "people.db", "--json")


def before_the_rig(tmp_path, seed, **subject):
    (tmp_path / "sitting.yaml").write_text(
        json.dumps({"count": 1, "seed": seed, "subjects": [FACING | subject]})
    )
    return "--backend", "twin", "--scenario", "sitting.yaml"


def test_a_day_at_the_door(gallery, eyeshine, tmp_path):
    for identity, name in ((1, "=SUM(1)"), (2, "two")):
        assert gallery("enroll", name, *before_the_rig(tmp_path, identity, identity=identity)).status == 0
    assert [line["views"] for line in gallery("list").lines] == [{"nir": 1, "thermal": 1}] * 2
    again = before_the_rig(tmp_path, 9, identity=1)
    assert gallery("identify", *again).lines[0]["person"] == "=SUM(1)"
    assert (gallery("verify", "=sum(1)", *again).status, gallery("verify", "two", *again).status) == (0, 1)
    (line,) = eyeshine(
        "run", *before_the_rig(tmp_path, 9, identity=2), "--gallery", "people.db", "--json"
    ).lines
    assert [(face["person"], face["status"]) for face in line["faces"]] == [("two", "ok")]
    assert gallery("identify", *before_the_rig(tmp_path, 9, identity=3)).lines[0]["person"] == "unknown"

    assert gallery("log", "--csv", "log.csv").status == 0
    with (tmp_path / "log.csv").open(encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file)] == ["'=SUM(1)", "two"]
    assert "nothing was overwritten" in gallery("log", "--csv", "people.db").err
    gallery("forget", "two")
    assert gallery("identify", *before_the_rig(tmp_path, 9, identity=2)).lines[0]["person"] == "unknown"


@pytest.mark.parametrize(
    ("shown_as", "refusals"),
    [("person", [()]), ("photograph", []), ("screen", []), ("heated_photograph", [("no_depth",)])],
)
def test_a_picture_has_no_warmth_or_no_depth(twin, shown_as, refusals):
    shot = twin(1, **FACING, shown_as=shown_as)
    assert [
        each.refusals for each in SampleReader(shot.calibration, {"nir"}).samples(shot.capture)
    ] == refusals
    # To one camera, every one of them is a face.
    assert [each.refusals for each in SampleReader(None, {"nir"}).samples(shot.capture)] == [()]


@pytest.mark.parametrize("method", ["fused", "paper"])
def test_images_are_detected_matched_and_enrolled(eyeshine, gallery, twin, method):
    shots = [
        twin(seed, rig="li", identity=identity, expression="neutral", **FACING)
        for seed, identity in enumerate((5, 5, 6))
    ]
    for name, shot in zip("abc", shots, strict=True):
        cv2.imwrite(f"{name}.png", shot.capture.frames["nir1_face"].pixels)
    cv2.imwrite("empty.png", twin(subjects=[], rig="li").capture.frames["nir1_face"].pixels)
    options = ("--band", "nir", "--method", method)
    (face,) = eyeshine("detect", "a.png", *options, "--json").lines[0]["faces"]
    assert face["landmarks_px"]["left_eye"] == pytest.approx(
        shots[0].truth.landmarks_px["nir1"]["left_eye"], abs=4.5
    )
    (matched,) = eyeshine("match", "a.png", "b.png", "c.png", "empty.png", *options, "--json").lines
    _, same, other, nobody = matched["scores"][0]
    assert (same > other + 1, other < matched["threshold"], nobody) == (True, True, None)
    assert (
        "empty.png: cannot be enrolled (no_face)"
        in gallery("enroll", "five", "a.png", "empty.png", *options).err
    )
    assert "no such gallery" in gallery("list").err
    gallery("enroll", "five", "a.png", "b.png", *options)
    assert [line["person"] for line in gallery("identify", "a.png", "c.png", *options).lines] == [
        "five",
        "unknown",
    ]


def test_the_long_pass_filter_has_the_papers_curve():
    assert transmission("longpass", np.array([600, 720, 800, 850, 880, 1000])) == pytest.approx(
        [0, 0, 0.5, 0.88, 0.99, 0.99]
    )


def test_a_side_lamp_hardly_changes_the_image_and_the_sun_swamps_it(twin):
    def face(**environment):
        shot = twin(rig="li", environment=environment | {"light_azimuth_deg": 60}, x_mm=0, y_mm=0, **FACING)
        return shot.capture.frames["nir1_face"].pixels[230:330, 270:350].astype(float)

    dark = face()
    assert 1.005 < face(ambient_lux=300, light="tungsten").mean() / dark.mean() < 1.15
    assert face(ambient_lux=60_000, light="sun").mean() / dark.mean() > 2


def test_validate_plots_curves_for_every_matcher(eyeshine, tmp_path):
    text = (
        (BUILT_IN / "second-sitting.yaml")
        .read_text()
        .replace("count: 600", "count: 40")
        .replace("enrolled: 200", "enrolled: 20, strangers: 8")
    )
    (tmp_path / "few.yaml").write_text(text)
    (line,) = eyeshine(
        "validate", tmp_path / "few.yaml", "--yardstick", "--out", tmp_path, "--jobs", 1, "--json"
    ).lines
    assert (line["metrics"]["rank1_rate"] >= 0.95, line["metrics"]["stranger_accept_rate"]) == (True, 0)
    assert line["yardsticks"]["paper"]["rank1_rate"] > line["yardsticks"]["pca"]["rank1_rate"]
    (stored,) = json.loads((tmp_path / "results.json").read_text())["scenarios"]
    assert set(stored["curves"]) == {"fused", "paper", "chi_square", "pca", "lda"}
    assert stored["groups"]["sex female"]["attempts"] + stored["groups"]["sex male"]["attempts"] == 40
    assert "ROC curve" in (tmp_path / "report.html").read_text(encoding="utf-8")
    (alone,) = eyeshine(
        "validate", tmp_path / "few.yaml", "--case", 3, "--out", tmp_path, "--jobs", 1, "--json"
    ).lines
    assert (alone["metrics"]["cases"], alone["passed"]) == (1, True)


def test_thermal_faces_are_recognised_when_turned(scenario_of):
    text = (
        (BUILT_IN / "thermal-turned.yaml")
        .read_text()
        .replace("count: 400", "count: 12")
        .replace("enrolled: 200", "enrolled: 12")
    )
    assert run_scenario(scenario_of(text), Options()).metrics["rank1_rate"] > 0.9


def test_the_equal_error_rate():
    def rate(clients, strangers):
        pairs = [("client", own, -9.0) for own in clients] + [("stranger", None, best) for best in strangers]
        people = (Participant(role, 0, "person", 30, "male", 0) for role, *_ in pairs)
        attempts = [
            AttemptScore(0, who, 0, [], *scores, None, None, None)
            for who, (_, *scores) in zip(people, pairs, strict=True)
        ]
        return METRICS["equal_error_rate"].of(Scores(attempts=attempts))

    assert (rate([None, 5, 6, 7], [1, 2, 3, 5.5]), rate([5, 6], [1, 4])) == (0.25, 0)


@pytest.mark.parametrize(("band", "target"), [("nir", 0.90), ("thermal", 0.95)])
def test_real_people_are_verified(eyeshine, real_data, band, target):
    images = sorted((real_data / f"{band}-people").glob("*/*.*"))
    scores = np.array(eyeshine("match", "--band", band, *images, "--json").lines[0]["scores"], float)
    first, second = np.triu_indices(len(images), 1)
    people = np.array([image.parent.name for image in images])
    same, scores = people[first] == people[second], np.nan_to_num(scores[first, second], nan=-99)
    assert np.mean(scores[same] > np.quantile(scores[~same], 0.99)) >= target


@pytest.mark.parametrize("band", ["nir", "thermal"])
def test_real_strangers_stay_unknown_at_the_default_threshold(gallery, real_data, band):
    folders = sorted((real_data / f"{band}-people").glob("*/"))
    enrolled = {folder.name: sorted(folder.glob("*.*"))[:2] for folder in folders[::2]}
    for name, images in enrolled.items():
        for image in images:
            assert gallery("enroll", name, image, "--band", band, "--same-person").status == 0
    others = [
        image
        for folder in folders
        for image in sorted(folder.glob("*.*"))
        if image not in enrolled.get(folder.name, [])
    ]
    answers = list(
        zip(
            others,
            (line["person"] for line in gallery("identify", *others, "--band", band).lines),
            strict=True,
        )
    )
    assert all(person in (image.parent.name, "unknown") for image, person in answers)
    assert (
        np.mean([person != "unknown" for image, person in answers if image.parent.name in enrolled]) >= 0.65
    )
