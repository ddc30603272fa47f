"""What the door must refuse: poor images, a second person under one name, and pictures."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from pydantic import TypeAdapter

from benchmarks import door
from benchmarks.poor_cameras import PoorCamera
from eyeshine.hardware.capture import Capture
from eyeshine.pipeline.recognition import quality
from eyeshine.pipeline.recognition.enrolment import EnrolmentSample, enrol
from eyeshine.pipeline.recognition.matchers import MATCHERS, Matcher
from eyeshine.pipeline.recognition.roster import threshold
from eyeshine.pipeline.recognition.samples import SampleReader, samples_in_image
from eyeshine.pipeline.recognition.views import Views
from eyeshine.scenarios.running.shots import shoot
from eyeshine.scenarios.scoring.metric import wilson
from eyeshine.scenarios.scoring.metrics import intervals_of, summarise
from eyeshine.scenarios.scoring.recognition import Presentation, score_recognition
from eyeshine.scenarios.scoring.records import Participant

FACING = {"distance_mm": 750, "yaw_deg": 4, "pitch_deg": -3, "roll_deg": 2, "expression": "neutral"}
STORED = Path(__file__).parents[1] / "stored/v1"


@pytest.fixture(scope="module")
def faces():
    """By band: two images of one person, then one each of three others, in eight bits."""
    images = {"nir": [], "thermal": []}
    for seed, identity in enumerate((1, 1, 2, 3, 4)):
        frames = shoot(seed, identity=identity, **FACING).capture.frames
        for band, name in (("nir", "nir1_face"), ("thermal", "thermal")):
            images[band].append(cv2.normalize(frames[name].pixels, None, 0, 230, cv2.NORM_MINMAX, cv2.CV_8U))
    return images


@pytest.fixture
def gallery(eyeshine, faces, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for band, images in faces.items():
        for name, image in zip(("ada1", "ada2", "bob"), images, strict=False):
            cv2.imwrite(f"{name}-{band}.png", image)
    return lambda *arguments: eyeshine("gallery", *arguments, "--gallery", "people.db", "--json")


def through(band, image, *faults):
    ((_, samples),) = door.of_image("", band, image)
    return samples(PoorCamera("", faults), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("band", "fault", "refusal"),
    [
        ("nir", ("dark", 0.06), "too_dark"),
        ("nir", ("noise", 30), "noisy"),
        ("nir", ("blur", 0.07), "blurred"),
        ("nir", ("rows", 16), "striped"),
        ("thermal", ("columns", 10), "striped"),
        ("thermal", ("fixed noise", 16), "noisy"),
        ("thermal", ("clipped", 1.4), "clipped"),
        ("thermal", ("small, enlarged", 6), "blurred"),
    ],
)
def test_a_refusal_names_what_is_poor(faces, band, fault, refusal):
    assert {each.refusals for each in through(band, faces[band][0])} == {()}
    poor = through(band, faces[band][0], fault)
    assert {(refusal in each.refusals, bool(each.views)) for each in poor} == {(True, False)}


@pytest.mark.parametrize(("band", "other"), [("nir", "thermal"), ("thermal", "nir")])
def test_the_wrong_band_and_black_hot_are_told_from_the_view(faces, band, other):
    for image in faces[band]:
        view = samples_in_image(band, image, {band})[0].views[band]
        assert quality.band_refusals(other, view) == ("wrong_band",)
        assert quality.band_refusals(band, 255 - view) == ("wrong_polarity",)


@pytest.mark.parametrize("band", ["nir", "thermal"])
def test_what_a_poor_camera_adds_to_every_face_does_not_count(faces, band):
    """Views like these are in galleries from before images were judged."""
    matcher, stripes = MATCHERS[band], np.random.default_rng(0).normal(0, 22, (136, 1))
    views = [samples_in_image(band, image, {band})[0].views[band] for image in faces[band][1:]]
    first, *others = np.array([matcher.template((view + stripes).clip(0, 255)) for view in views], np.float32)
    uncorrected, corrected = (
        Matcher.scores(matcher, first, np.array(others)),
        matcher.scores(first, np.array(others)),
    )
    assert corrected.max() < threshold(1) < uncorrected.max()


def test_poor_views_from_an_earlier_release_still_know_their_person(gallery, faces):
    view = samples_in_image("nir", faces["nir"][0], {"nir"})[0].views["nir"]
    noisy = (view + np.random.default_rng(0).normal(0, 8, view.shape)).clip(0, 255).astype(np.uint8)
    enrol(Path("people.db"), "ada", [EnrolmentSample("", Views({"nir": noisy}))])
    lines = gallery("identify", "ada1-nir.png", "bob-nir.png", "--band", "nir").lines
    assert [line["person"] for line in lines] == ["ada", "unknown"]


def test_the_benchmark_finds_no_stranger_let_in(faces):
    photographs = [
        each
        for name, image in zip("aabcd", faces["thermal"], strict=True)
        for each in door.of_image(name, "thermal", image)
    ]
    faults = [
        (),
        (("rows", 3),),
        (("dark, noise of 3", 0.5),),
        (("dark, noise of 3", 0.08),),
        (("clipped", 1.6),),
    ]
    tally = door.tallies(photographs, [PoorCamera("", each) for each in faults], ["thermal"])["thermal"]
    assert (tally.false_accepts, len(tally.impostor_scores) > 50) == (0, True)
    assert max(tally.genuine_scores) > threshold(1)


@pytest.mark.parametrize(
    ("band", "fault"),
    [
        ("thermal", ("dark, noise of 3", 0.15)),
        ("thermal", ("clipped", 1.15)),
        ("nir", ("dark, noise of 3", 0.08)),
    ],
)
def test_real_strangers_are_not_let_in_by_a_poor_camera(real_data, band, fault):
    paths = [min(folder.glob("*.*")) for folder in sorted((real_data / f"{band}-people").glob("*/"))[:10]]
    photographs = [
        each for path in paths for each in door.of_image(path.parent.name, band, cv2.imread(str(path), 0))
    ]
    tally = door.tallies(photographs, [PoorCamera(""), PoorCamera("", (fault,))], [band])[band]
    assert (tally.false_accepts, tally.usable >= len(paths)) == (0, True)


def test_a_poor_image_is_refused_by_every_command(gallery, eyeshine, faces):
    noise = np.random.default_rng(0).normal(0, 30, faces["nir"][0].shape)
    cv2.imwrite("poor.png", (faces["nir"][0] + noise).clip(0, 255).astype(np.uint8))
    assert "poor.png: cannot be enrolled (noisy)" in gallery("enroll", "ada", "poor.png", "--band", "nir").err
    gallery("enroll", "ada", "ada1-nir.png", "--band", "nir")
    refused = gallery("verify", "ada", "poor.png", "--band", "nir")
    assert (refused.status, refused.lines[0]["refusals"]) == (1, ["noisy"])
    (matched,) = eyeshine("match", "ada1-nir.png", "poor.png", "--band", "nir", "--json").lines
    assert (matched["scores"][0][1], matched["refusals"]) == (None, [[], ["noisy"]])


@pytest.mark.parametrize("method", ["fused", "paper"])
def test_one_name_is_one_face(gallery, method):
    def enroll(name, *images):
        return gallery(
            "enroll", name, *(f"{each}-nir.png" for each in images), "--band", "nir", "--method", method
        )

    mixed = enroll("ada", "ada1", "bob", "ada2")
    assert (mixed.status, Path("people.db").exists()) == (2, False)
    assert "bob-nir.png: does not match the face in ada1-nir.png" in mixed.err
    assert enroll("ada", "ada1").status == 0
    assert "bob-nir.png: does not match the face that is enrolled" in enroll("Ada", "ada2", "bob").err
    assert enroll("Ada", "ada2").lines == [{"name": "ada", "added": 1}]
    assert [sum(line["views"].values()) for line in gallery("list").lines] == [2]


def test_a_second_band_must_be_vouched_for(gallery):
    gallery("enroll", "ada", "ada1-nir.png", "--band", "nir")
    thermal = ("enroll", "ada", "--band", "thermal", "ada1-thermal.png")
    assert "add --same-person" in gallery(*thermal).err
    assert "does not match" in gallery(*thermal, "bob-thermal.png", "--same-person").err
    assert gallery(*thermal, "--same-person").status == 0
    assert gallery("list").lines[0]["views"] == {"nir": 1, "thermal": 1}


def before(rig, **subject):
    Path("case.yaml").write_text(
        json.dumps({"count": 1, "rig": rig, "subjects": [FACING | {"identity": 5} | subject]})
    )
    return "--backend", "twin", "--scenario", "case.yaml"


def test_one_camera_accepts_nobody_until_its_rig_file_says_so(gallery, eyeshine):
    assert gallery("enroll", "ada", *before("li")).status == 0
    for shown_as in ("person", "photograph"):
        refused = gallery("verify", "ada", *before("li", shown_as=shown_as))
        assert (refused.status, refused.lines[0]["refusals"]) == (1, ["no_liveness_check"])
    Path("open.yaml").write_text((STORED / "rigs/li.yaml").read_text() + "accept_without_liveness: true\n")
    for rig, person in (("li", "unknown"), ("open.yaml", "ada")):
        assert gallery("log").lines == []
        (line,) = eyeshine("run", *before(rig), "--gallery", "people.db", "--out", person, "--json").lines
        assert [(face["person"], face["checked"]) for face in line["faces"]] == [(person, [])]
        assert gallery("identify", "--recording", person).lines[0]["person"] == person
    assert [entry["checked"] for entry in gallery("log").lines] == [[]]


def test_a_replay_logs_nothing(gallery, eyeshine):
    gallery("enroll", "ada", *before({}))
    eyeshine("render", "case.yaml", "--out", "old")
    old = ("--backend", "replay", "--recording", "old")
    (replayed,) = eyeshine("run", *old, "--gallery", "people.db", "--json").lines
    decisions = [*replayed["faces"], *gallery("identify", *old).lines, *gallery("verify", "ada", *old).lines]
    assert ([each["person"] for each in decisions], gallery("log").lines) == (["ada"] * 3, [])


@pytest.mark.parametrize("is_there", [False, True])
def test_a_recording_with_names_is_its_owners_alone(gallery, eyeshine, is_there):
    gallery("enroll", "ada", "ada1-nir.png", "--band", "nir")
    if is_there:
        Path("take").mkdir(0o755)
    assert eyeshine("run", *before({}), "--gallery", "people.db", "--out", "take").status == 0
    modes = {path.name: path.stat().st_mode & 0o777 for path in [Path("take"), *Path("take").rglob("*")]}
    assert (modes["take"], modes["result.json"], set(modes.values())) == (0o700, 0o600, {0o600, 0o700})


@pytest.mark.parametrize("camera", ["nir2", "thermal"])
def test_a_dead_camera_is_named_at_the_door(camera):
    shot = shoot(0, **FACING)
    frames = {
        name: replace(frame, pixels=0 * frame.pixels) if name.startswith(camera) else frame
        for name, frame in shot.capture.frames.items()
    }
    (sample,) = SampleReader(shot.calibration, {"thermal"}).samples(Capture(frames, shot.capture.sources))
    assert (sample.refusals, sample.views) == ((f"dead_camera:{camera}",), {})


def test_drawn_faces_are_their_owners_alone(gallery, eyeshine):
    eyeshine("detect", "ada1-nir.png", "--band", "nir", "--out", "drawn")
    assert [path.stat().st_mode & 0o777 for path in Path("drawn").iterdir()] == [0o600]


def test_a_first_version_gallery_is_migrated_and_then_logs_what_was_checked(gallery):
    shutil.copy(STORED / "gallery.db", "people.db")
    with closing(sqlite3.connect("people.db")) as database, database:
        database.execute("UPDATE log SET time = '2020-01-01T00:00:00+00:00'")
    assert gallery("identify", "--recording", STORED / "recording").lines[0]["person"] == "Twin 1"
    gallery("enroll", "ada", *before({}))
    (line,) = gallery("identify", *before({})).lines
    assert (line["person"], line["checked"][:2]) == ("ada", ["warmth", "depth"])
    assert [entry["checked"] for entry in gallery("log", "--csv", "log.csv").lines] == [None, line["checked"]]
    with Path("log.csv").open(encoding="utf-8-sig") as file:
        assert [row["checked"] for row in csv.DictReader(file)] == ["not recorded", " ".join(line["checked"])]
    with closing(sqlite3.connect("people.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (3,)


def presentation(role, person):
    template = np.eye(192, dtype="<f2")[person].tobytes()
    return Presentation(0, Participant(role, person, "person", 30, "male", 0), 0, [{"thermal": template}], [])


def test_intervals_count_people_not_their_attempts():
    cases = [("enrolment", 0), ("enrolment", 1), ("client", 0), ("client", 1), ("stranger", 2)] * 30
    trial = score_recognition(
        [replace(presentation(*case), case=index) for index, case in enumerate(cases)], 2, ["thermal"]
    )
    spans = intervals_of(trial.scores, summarise(trial.scores))
    assert spans["rank1_rate"] == spans["enrolled_rate"] == wilson(1, 2)
    assert spans["stranger_accept_rate"] == wilson(0, 1)
    assert trial.groups["sex male"]["missed_high"] == wilson(0, 2)[1]


def test_templates_pass_through_json():
    adapter, original = TypeAdapter(list[Presentation]), [presentation("client", 1)]
    original[0].tries.append({"thermal": bytes(range(256))})
    assert adapter.validate_json(adapter.dump_json(original)) == original


def test_templates_pass_through_a_shards_journal(eyeshine, tmp_path):
    scenario = {"count": 1, "rig": "li", "recognition": {"enrolled": 2}, "subjects": [FACING]}
    (tmp_path / "few.yaml").write_text(json.dumps(scenario))
    eyeshine("validate", tmp_path / "few.yaml", "--out", tmp_path / "shard", "--shard", "1/1", "--jobs", 1)
    (line,) = eyeshine("merge", tmp_path / "shard", "--out", tmp_path / "out", "--json").lines
    assert (line["metrics"]["enrolled_rate"], line["metrics"]["rank1_rate"]) == (1, 1)
