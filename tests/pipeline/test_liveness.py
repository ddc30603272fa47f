"""Recognition uses the bands and the signs of life that a rig has."""

import json
from pathlib import Path

import pytest

from tests.rigs import FACING, ONE_THERMAL, TWO_NIR, bright_and_dark, nir


@pytest.fixture
def present(eyeshine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def to_gallery(command, rig, seed, **subject):
        subjects = [FACING | {"identity": 5, "distance_mm": 450 if rig == "door" else 750} | subject]
        Path("case.yaml").write_text(json.dumps({"count": 1, "seed": seed, "rig": rig, "subjects": subjects}))
        source = ("--backend", "twin", "--scenario", "case.yaml")
        return eyeshine("gallery", command, "ada", *source, "--gallery", "people.db", "--json")

    return to_gallery


@pytest.mark.parametrize(
    ("rig", "bands", "sign", "refusal"),
    [
        ("door", {"nir", "thermal"}, "warmth", "no_face"),
        (TWO_NIR, {"nir"}, "depth", "no_depth"),
        (bright_and_dark(nir()), {"nir"}, "reflex", "no_reflex"),
        (ONE_THERMAL, {"thermal"}, "warmth", "no_face"),
    ],
    ids=["door", "two-nir", "bright-and-dark", "thermal"],
)
def test_a_client_is_accepted_and_their_photograph_is_not(present, eyeshine, rig, bands, sign, refusal):
    assert (enrolled := present("enroll", rig, 0)).status == 0, enrolled.err
    assert set(eyeshine("gallery", "list", "--gallery", "people.db", "--json").lines[0]["views"]) == bands
    live, picture = (present("verify", rig, 1, shown_as=shown_as) for shown_as in ("person", "photograph"))
    assert (live.status, live.lines[0]["checked"]) == (0, [sign]), live.out
    assert (picture.status, picture.lines[0]["refusals"]) == (1, [refusal])


def test_a_rig_with_no_sign_of_life_accepts_nobody_until_its_file_says_so(present):
    assert present("enroll", "cab", 0).status == 0
    refused = present("verify", "cab", 1)
    assert (refused.status, refused.lines[0]["refusals"]) == (1, ["no_liveness_check"])
    assert present("verify", {"preset": "cab", "accept_without_liveness": True}, 1).status == 0
