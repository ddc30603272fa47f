import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from scipy.stats import norm

from eyeshine.hardware.face.landmarks import FRONTAL_CAMERA
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.networks import SHIPPED, models_from
from eyeshine.pipeline.recognition.gallery import open_gallery
from eyeshine.pipeline.recognition.matchers import MATCHERS, templates_of
from eyeshine.pipeline.recognition.roster import Roster, threshold
from eyeshine.pipeline.recognition.views import Views

ENROLLING = """
import sys, numpy as np
from pathlib import Path
from eyeshine.pipeline.recognition.gallery import open_gallery
from eyeshine.pipeline.recognition.views import Views
for number in range(int(sys.argv[3])):
    with open_gallery(Path(sys.argv[1]), create=True) as gallery:
        print(gallery.enroll(f"{sys.argv[2]}{number}", [Views({"thermal": np.full((136, 112), number % 255, np.uint8)})] * 3), flush=True)
"""


def view(seed):
    return {"thermal": np.random.default_rng(seed).integers(256, size=FRONTAL_CAMERA.shape, dtype=np.uint8)}


def identified(path, seed):
    with open_gallery(path) as gallery:
        return gallery.roster(["thermal"]).best_match(templates_of(view(seed), ["thermal"]))


def people(path):
    with open_gallery(path) as gallery:
        return {person["name"]: person["views"] for person in gallery.people()}


def enrolling(path, prefix, count):
    return subprocess.Popen(
        [sys.executable, "-c", ENROLLING, path, prefix, str(count)], stdout=subprocess.PIPE, text=True
    )


@pytest.fixture
def path(tmp_path):
    with open_gallery(tmp_path / "équipe ?#.db", create=True) as gallery:
        for seed in range(30):
            gallery.enroll(f"Person {seed}.", [Views(view(seed))])
    return tmp_path / "équipe ?#.db"


def test_only_the_owner_can_read_it_even_after_a_copy(path):
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o644)
    people(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_forgetting_leaves_no_trace_and_the_others_whole(path):
    template = MATCHERS["thermal"].template(view(7)["thermal"]).tobytes()
    traces = [
        b"Person 7.",
        b"person 7.",
        template[:32],
        *(row.tobytes()[:32] for row in view(7)["thermal"][::9]),
    ]
    with open_gallery(path) as gallery:
        gallery.note("Person 7.", "identified", 9.0)
        assert sum(trace in path.read_bytes() for trace in traces) > len(traces) - 3
        gallery.forget("PERSON 7.")
        assert gallery.log() == []
    assert [each.name for each in path.parent.iterdir()] == [path.name]
    assert not any(trace in path.read_bytes() for trace in traces)
    assert (len(people(path)), identified(path, 8).person) == (29, "Person 8.")


def test_a_gallery_outlives_a_retrained_model(path, tmp_path, monkeypatch):
    before, model = identified(path, 3), dict(np.load(SHIPPED / "matcher_thermal.npz"))
    (tmp_path / "new").mkdir()
    np.savez(
        tmp_path / "new/matcher_thermal.npz", **model | {"axes": model["axes"][:, ::-1]}
    )  # old templates mean nothing
    monkeypatch.setenv("EYESHINE_MODELS", str(tmp_path / "new"))
    with pytest.raises(InputError, match="eyeshine train cohort"):
        identified(path, 3)
    cohort = dict(np.load(SHIPPED / "cohort.npz"))
    refitted = {
        "thermal_axes": cohort["thermal_axes"][:, ::-1],
        "thermal_version": MATCHERS["thermal"].version,
    }
    with models_from(tmp_path / "new"):
        np.savez(tmp_path / "new/cohort.npz", **cohort | refitted)
    after = identified(path, 3)
    assert (after.person, after.score) == ("Person 3.", pytest.approx(before.score, abs=0.02))
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT count(DISTINCT model), count(*) FROM templates").fetchone() == (2, 60)


def test_two_processes_at_once_lose_nothing(tmp_path):
    both = [enrolling(tmp_path / "new.db", prefix, 40) for prefix in "ab"]
    assert [len(process.communicate()[0].split()) for process in both] == [40, 40]
    assert list(people(tmp_path / "new.db").values()) == [{"thermal": 3}] * 80


def test_a_kill_during_a_write_loses_nothing_that_was_confirmed(path):
    process = enrolling(path, "k", 10_000)
    confirmed = [process.stdout.readline().strip() for _ in range(5)]
    while not path.with_name(f"{path.name}-journal").exists():
        assert process.poll() is None
    process.kill()
    confirmed += process.communicate()[0].split()
    kept = {name: views for name, views in people(path).items() if name.startswith("k")}
    assert kept.keys() >= set(confirmed)
    assert all(views == {"thermal": 3} for views in kept.values())


def test_names_are_text_and_one_spelling_is_one_person(path):
    with open_gallery(path) as gallery:
        assert gallery.enroll("Zo\u00eb'); DROP TABLE people;--", [Views(view(40))]) == gallery.enroll(
            " zoe\u0308'); drop table  people;--", [Views(view(41))]
        )
        for name in ("", "Unknown", "a\x00b", "x" * 201):
            with pytest.raises(InputError):
                gallery.enroll(name, [Views(view(0))])
    assert len(people(path)) == 31


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 4", "needs a later"),
        ("PRAGMA application_id = 5", "another program's"),
        (None, "not a database"),
    ],
)
def test_other_files_are_refused_and_left_as_they_are(path, statement, message):
    if statement:
        with closing(sqlite3.connect(path)) as database:
            database.execute(statement)
    else:
        shutil.copy(__file__, path)
    content = path.read_bytes()
    with pytest.raises(InputError, match=message), open_gallery(path, create=True):
        pass
    assert path.read_bytes() == content


def test_the_threshold_keeps_the_false_accept_rate_as_the_gallery_grows():
    assert [size * norm.sf(threshold(size, 0.001)) for size in (1, 1470)] == pytest.approx([0.001] * 2)


def test_a_face_is_never_compared_across_bands():
    roster = Roster([("a", "thermal", templates_of(view(1), ["thermal"])["thermal"])])
    assert roster.best_match(templates_of({"nir": view(1)["thermal"]}, ["nir"])) is None
