"""The stated false-accept rate, by the fixed margin and against a cohort."""

import os
import shutil
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks import margins
from eyeshine.pipeline.recognition.cohort import Cohort
from eyeshine.pipeline.recognition.roster import threshold

templates_in = cache(margins.templates_in)


@pytest.mark.parametrize("people", [5, 10, 30, 100])
@pytest.mark.parametrize("camera_shift", [-3, 0, 3])
def test_the_rate_holds_on_any_camera_for_a_cohort_of_any_size(people, camera_shift):
    rng, accepted, tried = np.random.default_rng(0), [], 60
    for _ in range(60):
        likeness = rng.normal(0, 0.45, people + tried)  # some resemble everybody
        pairs = np.triu(rng.normal(0, 1, (people + tried,) * 2), 1)
        pairs += pairs.T
        scores = camera_shift + likeness[:, None] + likeness + 0.8 * (pairs + 0.1 * (pairs**2 - 1))
        cohort = Cohort.of(scores[:people, :people], scores[:people, people:], [-1] * tried, 0.12)
        normalised = np.array([cohort.normalised(row[people:], row[:people]) for row in scores[people:]])
        accepted.append(normalised[~np.eye(tried, dtype=bool)] >= threshold(1))
    assert np.mean(accepted) <= 0.001


@pytest.mark.parametrize(
    ("folder", "matcher", "cohort", "least_own"),
    [
        ("photographs", "nir", 0, 0.55),
        ("photographs", "nir", 5, 0.5),
        ("photographs", "nir", 20, 0.55),
        ("photographs", "boosted", 0, 0.2),
        ("photographs", "boosted", 20, 0.25),
        ("nir-people", "nir", 0, 0.4),
        ("nir-people", "nir", 5, 0.5),
        ("nir-people", "boosted", 0, 0.2),
        ("thermal-people", "thermal", 0, 0.7),
        ("thermal-people", "thermal", 10, 0.75),
    ],
)
@pytest.mark.parametrize("views", [1, 3, 5])
def test_real_strangers_pass_at_no_more_than_the_stated_rates(
    real_data, folder, matcher, cohort, least_own, views
):
    people = templates_in(real_data / folder, "thermal" if matcher == "thermal" else "nir")[matcher]
    found = margins.attempts(matcher, people, views, cohort, draws=10)
    assert (found.false_accept_rate <= 0.001, found.passing_at_enrolment <= 0.02) == (True, True), str(found)
    assert found.accept_rate >= least_own


@pytest.mark.parametrize("folder", ["turned-heads", "nir-people"])
def test_a_cohort_from_another_camera_lets_no_more_strangers_in(real_data, folder):
    others, people = (templates_in(real_data / name, "nir")["nir"] for name in ("photographs", folder))
    found = margins.Attempts()
    for start in (0, 10, 20):
        cohort = [(f"cohort {number}", own[0]) for number, own in enumerate(others[start : start + 20])]
        margins.try_everybody("nir", people, 1, cohort, found)
    assert found.false_accept_rate <= 0.001


@pytest.fixture(scope="module")
def portraits(twin, tmp_path_factory):
    """Ada twice, and six other people, of whom the first has a folder with two images."""
    folder = tmp_path_factory.mktemp("portraits")
    names = {"ada1": 1, "ada2": 1, "others/bob/1": 2, "others/bob/2": 2} | {
        f"others/{n}": n for n in range(3, 8)
    }
    for seed, (name, identity) in enumerate(names.items()):
        shot = twin(seed, rig="li", identity=identity, distance_mm=750, yaw_deg=3, pitch_deg=0, roll_deg=0)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(f"{folder / name}.png", shot.capture.frames["nir1_face"].pixels)
    return folder


@pytest.fixture
def gallery(eyeshine, portraits, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(portraits, tmp_path / "work"))
    return lambda *arguments: eyeshine("gallery", *arguments, "--gallery", "people.db", "--json")


def decided(gallery, *arguments):
    (line,) = gallery(*arguments).lines
    return line["rule"], line["cohort"]


def test_a_folder_of_other_people_becomes_a_cohort_that_is_never_accepted(gallery):
    gallery("enroll", "ada", "ada1.png", "--band", "nir")
    attempt = ("verify", "ada", "ada2.png", "--band", "nir")
    (alone,) = gallery(*attempt).lines
    assert (alone["rule"], alone["cohort"]) == ("fixed", 0)
    (said,) = gallery("cohort", "others", "--band", "nir").lines
    assert said["cohorts"] == [{"view": "nir", "camera": "640x480", "members": 1, "strangers": 6}]
    assert gallery("cohort", "others", "--band", "nir").lines[0]["added"] == 0
    (measured,) = gallery(*attempt).lines
    assert (measured["rule"], measured["cohort"], measured["accepted"]) == ("cohort", 7, True)
    assert measured["score"] != alone["score"]
    assert [line["name"] for line in gallery("list").lines] == ["ada"]
    assert gallery("identify", "others/3.png", "--band", "nir").lines[0]["person"] == "unknown"
    assert "against a cohort of 6" in gallery("enroll", "ada", "others/3.png", "--band", "nir").err

    assert gallery("cohort", "--forget").lines[0]["forgotten"] == 6
    assert gallery(*attempt).lines == [alone]
    with closing(sqlite3.connect("people.db")) as database:
        assert database.execute("SELECT count(*) FROM views").fetchone() == (1,)


def test_members_are_a_cohort_for_their_own_camera_alone(gallery):
    for number in range(3, 8):
        assert number == 3 or decided(gallery, "identify", "ada1.png", "--band", "nir") == ("fixed", 0)
        gallery("enroll", number, f"others/{number}.png", "--band", "nir")
    assert decided(gallery, "identify", "ada1.png", "--band", "nir") == ("cohort", 5)
    cv2.imwrite("narrower.png", cv2.imread("ada1.png")[:, :-2])
    assert decided(gallery, "identify", "narrower.png", "--band", "nir") == ("fixed", 0)
    Path("twin.yaml").write_text("count: 1\nrig: {preset: li, accept_without_liveness: true}")
    assert decided(gallery, "identify", "--backend", "twin", "--scenario", "twin.yaml") == ("fixed", 0)


def test_match_follows_the_same_rule(eyeshine, gallery):
    pair = ("match", "ada1.png", "ada2.png", "--band", "nir", "--json")
    (fixed,), (measured,) = eyeshine(*pair).lines, eyeshine(*pair, "--cohort", "others").lines
    assert [(each["rule"], each["cohort"]) for each in (fixed, measured)] == [("fixed", 0), ("cohort", 6)]
    assert fixed["scores"][0][1] != measured["scores"][0][1] > measured["threshold"]


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_gallery_that_cannot_be_migrated_is_read_by_the_fixed_margin(
    eyeshine, tmp_path, monkeypatch, version
):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "stored" / version, tmp_path / "stored"))
    monkeypatch.setattr("os.access", lambda path, mode: mode != os.W_OK)
    (line,) = eyeshine(
        "gallery", "identify", "--recording", "recording", "--gallery", "gallery.db", "--json"
    ).lines
    assert (line["person"], line["rule"]) == ("Twin 1", "fixed")
    assert "no cohort" in eyeshine("gallery", "cohort", "--gallery", "gallery.db").out
