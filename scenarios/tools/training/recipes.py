"""How each model is trained: joins the twin's labelled arrays to the pipeline's fitting code."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from rich.console import Console
from rich.progress import Progress, TaskID

from eyeshine.hardware.camera import Band
from eyeshine.pipeline.paper.landmarks import EYE_ASSISTED, THERMAL_ONLY
from eyeshine.pipeline.recognition.matchers import MATCHERS
from eyeshine.scenarios.tools.training import data as datasets
from eyeshine.twin.training import sets as training_sets
from eyeshine.twin.training.faces import VIEWS
from eyeshine.twin.training.window import FACE_WINDOW_MM, FACE_WINDOW_PX, Example

MODELS = (
    "reference_head",
    "eye_look",
    "thermal_cascade",
    "landmark_cascade",
    "five_point_cascade",
    "detector_thermal",
    "landmarks_nir",
    "landmarks_thermal",
    "pupil",
    "detector_nir",
    "nir_cascades",
    "matchers",
    "matcher_nir",
    "cohort",
)


def train_models(
    models: Sequence[str],
    out: Path,
    cache_folder: Path,
    seed: int,
    scale: float,
    jobs: int,
    weights_file: Path | None,
) -> None:
    import torch

    from eyeshine.pipeline.training import (
        backbone,
        cascades,
        cohort,
        detector,
        embedding,
        landmark_network,
        landmarks,
        loop,
        matchers,
        paper,
        pupil,
        reference,
        verifier,
    )

    @cache
    def data(training_set: datasets.TrainingSet) -> Example:
        return training_set.load(cache_folder, seed, scale, jobs)

    # Fetched now, so that a machine with no network finds out before hours of rendering.
    needs_imagenet = any(name.startswith("landmarks_") or name == "matcher_nir" for name in models or MODELS)
    imagenet = backbone.imagenet_weights(weights_file) if needs_imagenet else {}
    progress = _Progress()
    job, names = loop.Job(out, cache_folder, seed, scale, progress.update), training_sets.landmark_names()
    face_mm = FACE_WINDOW_MM / FACE_WINDOW_PX
    eye_mm = training_sets.EYE_WINDOW_MM / training_sets.EYE_WINDOW_PX
    surface_mm = training_sets.reference_surface_mm()

    def boxes() -> paper.Boxes:
        return paper.Boxes(data(datasets.FACES), names, face_mm)

    def crops(band: Band, *sets: datasets.TrainingSet) -> landmarks.FaceCrops:
        faces = datasets.joined([each.load(cache_folder, seed, scale, jobs) for each in sets])
        return landmarks.FaceCrops(band, faces, names, face_mm, VIEWS)

    @cache
    def early_nir_weights() -> list[backbone.Weights]:
        return landmark_network.begin_nir(job, crops("nir", datasets.NIR_BACKS, datasets.NIR_FACES), imagenet)

    def fit_matchers(chosen: list[str]) -> None:
        for name in chosen:
            if name == "nir":
                embedding.fit_embedding(job, data(datasets.PEOPLE), imagenet)
            matchers.fit_matcher(job, name, data(datasets.PEOPLE))

    fits: dict[str, Callable[[], object]] = {
        "reference_head": lambda: reference.fit_reference(
            job, data(datasets.FACES)["shape_mm"], names, surface_mm
        ),
        "eye_look": lambda: paper.fit_eye_look(job, data(datasets.SPOTS)),
        "thermal_cascade": lambda: paper.fit_face_detector(job, boxes()),
        "landmark_cascade": lambda: paper.fit_landmark_cascade(job, boxes(), EYE_ASSISTED),
        "five_point_cascade": lambda: paper.fit_landmark_cascade(job, boxes(), THERMAL_ONLY),
        "detector_thermal": lambda: verifier.fit_verifier(
            job,
            detector.fit_detector(job, "thermal", data(datasets.ROOMS)),
            data(datasets.ROOMS),
            data(datasets.FACES),
            face_mm,
        ),
        "landmarks_nir": lambda: landmark_network.finish_nir(
            job,
            early_nir_weights()[-1],
            crops("nir", datasets.NIR_BACKS, datasets.FRESH_NIR_FACES),
        ),
        "landmarks_thermal": lambda: landmark_network.fit_thermal(
            job, early_nir_weights()[0], crops("thermal", datasets.THERMAL_BACKS, datasets.THERMAL_FACES)
        ),
        "pupil": lambda: pupil.fit_pupil(job, data(datasets.FACES), eye_mm),
        "detector_nir": lambda: detector.fit_detector(job, "nir", detector.halved(data(datasets.NIR_ROOMS))),
        "nir_cascades": lambda: cascades.fit_cascades(job, data(datasets.PEOPLE), data(datasets.NIR_ROOMS)),
        "matchers": lambda: fit_matchers([name for name in MATCHERS if name != "nir"]),
        "matcher_nir": lambda: fit_matchers(["nir"]),
        "cohort": lambda: cohort.fit_cohort(job, data(datasets.COHORT)),
    }
    torch.set_num_threads(jobs)
    if {"matchers", "matcher_nir"} & set(models):  # the cohort is made of their templates
        models = [*(name for name in models if name != "cohort"), "cohort"]
    for name in models or MODELS:
        try:
            fits[name]()
        finally:
            progress.stop()


class _Progress:
    """Bars on a terminal, and a line every twentieth of the way in a log."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._bars = Progress(console=self._console, disable=not self._console.is_terminal)
        self._tasks: dict[str, TaskID] = {}

    def update(self, model: str, done: int, total: int, loss: float) -> None:
        if model not in self._tasks:
            self._bars.start()
            self._tasks[model] = self._bars.add_task(model, total=total)
        self._bars.update(self._tasks[model], completed=done, description=f"{model}, loss {loss:.3f}")
        if self._bars.disable and done % max(total // 20, 1) == 0:
            self._console.print(f"{model}: step {done} of {total}, loss {loss:.3f}")

    def stop(self) -> None:
        self._bars.stop()
