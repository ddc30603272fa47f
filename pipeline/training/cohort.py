"""The cohort: what each matcher makes of the twin's people through many poor cameras."""

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.networks import models_from
from eyeshine.pipeline.recognition.matchers import MATCHERS
from eyeshine.pipeline.recognition.quality import APPEARANCES, appearance_features
from eyeshine.pipeline.recognition.views import as_stored
from eyeshine.pipeline.training import loop
from eyeshine.pipeline.training.matchers import as_the_cascade_aligns

CAMERAS, PEOPLE_EACH = 200, 16
AXES = 8  # further ones hold more of the people than of the cameras
APPEARANCE_RIDGE = 3.0


def fit_cohort(job: loop.Job, people: dict[str, Array]) -> None:
    rng, cameras = np.random.default_rng(job.seed), max(round(CAMERAS * min(job.scale, 1)), AXES)
    model = {}
    for band in ("nir", "thermal"):
        views, means = people[f"{band}_frontal"], []
        with models_from(job.out):
            for done in range(cameras):
                poor = through_poor_camera(views[rng.integers(len(views), size=PEOPLE_EACH)], rng)
                # The people average out, and what the camera adds to each of them remains.
                means.append(np.mean([MATCHERS[band].template(view) for view in poor], 0, np.float32))
                job.progress(f"cohort, {band}", done + 1, cameras, float(np.square(means[-1]).sum()))
            model[f"{band}_version"] = np.array(MATCHERS[band].version)
        model[f"{band}_axes"] = np.linalg.svd(means, full_matrices=False)[2][:AXES].astype(np.float16)
    loop.save_arrays(job, "cohort", model | _appearance_classifier(people, job.seed, rng))


def _appearance_classifier(people: dict[str, Array], seed: int, rng: np.random.Generator) -> dict[str, Array]:
    """Ridge regression on each appearance's indicator, from good and poor views and their negatives."""
    rows, labels = [], []
    for band in ("nir", "thermal"):
        good = np.concatenate(
            [people[f"{band}_frontal"], as_the_cascade_aligns(people[f"{band}_window"], seed)]
        )
        good = good[rng.integers(len(good), size=len(people["nir_frontal"]))]
        for view in [*good, *(through_poor_camera(each[None], rng)[0] for each in good)]:
            rows += [appearance_features(view), appearance_features(as_stored(-view.astype(np.float32)))]
            labels += [APPEARANCES.index(band), APPEARANCES.index(f"negative_{band}")]
    mean = np.mean(rows, 0)
    centred = np.array(rows) - mean
    scatter = centred.T @ centred
    ridge = APPEARANCE_RIDGE * np.trace(scatter) / len(scatter) * np.eye(len(scatter))
    weights = np.linalg.solve(scatter + ridge, centred.T @ np.eye(len(APPEARANCES))[labels])
    return {"appearance_mean": mean, "appearance_weights": weights.astype(np.float32)}


def through_poor_camera(views: Array, rng: np.random.Generator) -> Array:
    """All the views suffer the same faults. Sizes are in a view's pixels and grey levels (all assumed)."""
    faults = set(rng.choice(9, rng.integers(1, 4), replace=False))

    def drawn(fault: int, low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high)))) if fault in faults else 0.0

    blur_px, smear_px, pixel_px = drawn(0, 0.7, 4), drawn(1, 3, 14), drawn(2, 1.4, 5)
    noise, stripes, step = drawn(3, 2, 25), drawn(4, 1.5, 15), drawn(5, 4, 25)
    clipped_percent, jpeg_quality, gamma = drawn(6, 10, 85), drawn(7, 4, 40), drawn(8, 0.4, 2.5)
    zoom, along, is_blocky = rng.uniform(0.4, 1.6), rng.integers(2), rng.random() < 0.4
    size, poor = views.shape[:0:-1], []
    for view in views.astype(np.float32):
        if gamma:
            view = 255 * (view / 255) ** gamma
        if blur_px:
            view = cv2.GaussianBlur(view, (0, 0), blur_px)
        if smear_px:
            view = cv2.blur(view, (round(smear_px), 1) if along else (1, round(smear_px)))
        if pixel_px:
            shrink = rng.uniform(0.9, 1.1) / pixel_px
            small = cv2.resize(view, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            view = cv2.resize(small, size, interpolation=cv2.INTER_NEAREST if is_blocky else cv2.INTER_CUBIC)
        own_zoom = zoom * rng.uniform(0.9, 1.1)
        image = cv2.resize(view, None, fx=own_zoom, fy=own_zoom)
        image += noise * rng.standard_normal(image.shape, np.float32)
        image += stripes * rng.standard_normal((1, image.shape[1]) if along else (len(image), 1), np.float32)
        if clipped_percent:
            middle = image[len(image) // 5 : -len(image) // 5, image.shape[1] // 5 : -image.shape[1] // 5]
            image = np.minimum(image, np.percentile(middle, 100 - clipped_percent))
        if step:
            image = np.floor(image / step + rng.random()).astype(np.float32) * step
        if jpeg_quality:
            options = [cv2.IMWRITE_JPEG_QUALITY, round(jpeg_quality)]
            content = cv2.imencode(".jpg", image.clip(0, 255).astype(np.uint8), options)[1]
            image = np.asarray(cv2.imdecode(content, cv2.IMREAD_GRAYSCALE), np.float32)
        poor.append(as_stored(cv2.resize(image.astype(np.float32), size)))
    return np.array(poor)
