"""Identifying one NIR image among 7,350 templates, and among ten times as many."""

import sqlite3
import tempfile
import tracemalloc
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.speed import timed_ms
from eyeshine.hardware.support.threads import one_thread
from eyeshine.pipeline.recognition.gallery import open_gallery
from eyeshine.pipeline.recognition.matchers import MATCHERS, templates_of
from eyeshine.pipeline.recognition.samples import samples_in_image
from eyeshine.pipeline.recognition.views import Views
from eyeshine.scenarios.running.shots import shoot

TEMPLATES_EACH = 5


def measure(path: Path, people: int) -> None:
    """One real person among random templates, which cost as much to compare as any."""
    image = shoot(rig="li", distance_mm=700).capture.frames["nir1_face"].pixels
    (views,) = (Views(sample.views, sample.cameras) for sample in samples_in_image("nir", image, {"nir"}))
    with open_gallery(path, create=True) as gallery:
        gallery.enroll("real", [views] * TEMPLATES_EACH)
        _pad(path, people, len(templates_of(views.pixels, ["nir"])["nir"]), views.cameras["nir"])
        loading_ms, roster = timed_ms(lambda: gallery.roster(["nir"]))
        tracemalloc.start()
        gallery.roster(["nir"])
        peak_mb = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        cohort_ms, _ = timed_ms(
            lambda: roster.cohort_size(templates_of(views.pixels, ["nir"]), views.cameras)
        )

    def identify() -> None:
        (sample,) = samples_in_image("nir", image, {"nir"})
        match = roster.best_match(templates_of(sample.views, ["nir"]), sample.cameras)
        assert match is not None and match.person == "real" and match.cohort

    whole_ms = np.median([timed_ms(identify)[0] for _ in range(20)])
    print(
        f"{people * TEMPLATES_EACH:,} templates: {whole_ms:.0f} ms from image to name;"
        f" {loading_ms:.0f} ms and {peak_mb:.0f} MB to load them and {cohort_ms:.0f} ms for the cohort, once"
    )


def _pad(path: Path, people: int, size: int, camera: str) -> None:
    rng = np.random.default_rng(0)
    with closing(sqlite3.connect(path)) as database, database:
        for person in range(2, people + 1):
            database.execute("INSERT INTO people VALUES (?1, ?1, ?1, '', 0)", (person,))
            for template in rng.normal(size=(TEMPLATES_EACH, size)).astype("<f2"):
                view = database.execute(
                    "INSERT INTO views VALUES (NULL, ?, 'nir', zeroblob(15232), ?)", (person, camera)
                ).lastrowid
                database.execute(
                    "INSERT INTO templates VALUES (?, ?, ?)",
                    (view, MATCHERS["nir"].version, template.tobytes()),
                )


if __name__ == "__main__":
    with one_thread, tempfile.TemporaryDirectory() as folder:
        for count in (1_470, 14_700):
            measure(Path(folder, f"{count}.db"), count)
