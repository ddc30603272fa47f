"""The matchers that need no network, and the scale of every matcher's scores."""

import cv2
import numpy as np
from scipy.linalg import eigh
from scipy.special import ndtri

from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.boosting import LEVELS
from eyeshine.pipeline.networks import models_from
from eyeshine.pipeline.recognition import histograms
from eyeshine.pipeline.recognition.matchers import MATCHERS, Subspace, distance_levels
from eyeshine.pipeline.recognition.views import (
    EYE_SPACING_PX,
    EYES_ABOVE_CENTRE_PX,
    as_stored,
    eye_aligned,
    frontal_part,
)
from eyeshine.pipeline.training import loop
from eyeshine.pipeline.training.boosting import boost_once

DIMENSIONS = {"nir": 440, "thermal": 192, "thermal_crop": 192, "pca": 150, "lda": 150}
RIDGE = {"nir": 0.2, "thermal": 0.5, "thermal_crop": 0.5, "lda": 0.1}  # on the variation within a person
MAX_TURN_DEG = 28  # for Li et al.'s crops, whose people cooperate
EYE_ERROR_PX = 0.7  # of the eye cascade, along each axis
ROUNDS, BOOSTING_RATE, MAX_REGIONS, PAIRED_VIEWS = 900, 0.3, 160, 6_000
REGION_SIDES_PX = (9, 14, 21, 30)
TAIL_SHARE = 1e-4


class LabelledViews:
    """One kind of view, with who each shows. The last twentieth of the people are held out."""

    def __init__(self, people: dict[str, Array], view: str, seed: int) -> None:
        band = view.split("_")[0]
        self.views, self.identities = people[f"{band}_frontal"], people[f"{band}_identity"]
        if view.endswith("crop"):
            self.views = frontal_part(people[f"{band}_window"])
        if view == "nir_crop":
            facing = (np.abs(people["nir_angles_deg"][:, :2]) < MAX_TURN_DEG).all(1)
            self.views = as_the_cascade_aligns(people["nir_window"][facing], seed)
            self.identities = self.identities[facing]
        is_held_out = np.isin(self.identities, loop.split(np.unique(self.identities))[1])
        self.training, self.held_out = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)


def fit_matcher(job: loop.Job, name: str, people: dict[str, Array]) -> None:
    matcher = MATCHERS[name]
    sittings, model = LabelledViews(people, matcher.view, job.seed), {}
    if isinstance(matcher, Subspace):
        views, who = sittings.views[sittings.training], sittings.identities[sittings.training]
        if name == "nir":
            views, who = _with_distorted_copies(views, np.random.default_rng(job.seed)), np.repeat(who, 2)
        model = _subspace(name, np.array([matcher.features(view) for view in views], np.float32), who)
    elif name == "boosted":
        model = _boosted(job, sittings)
    loop.save_arrays(job, f"matcher_{name}", model)
    with models_from(job.out):
        chosen = np.concatenate([sittings.held_out, sittings.training])[: max(len(sittings.held_out), 8)]
        templates = np.array([matcher.template(view) for view in sittings.views[chosen]], np.float32)
        likenesses = np.array([matcher.likeness(template, templates) for template in templates])
    who = sittings.identities[chosen]
    wrong = likenesses[who[:, None] != who]
    right = likenesses[(who[:, None] == who) & ~np.eye(len(who), dtype=bool)]
    # The normal law that has their mean and their far tail, which is where thresholds lie.
    tail = max(TAIL_SHARE, 4 / len(wrong)) if len(wrong) > 16 else 0.25
    spread = max((np.quantile(wrong, 1 - tail) - wrong.mean()) / -ndtri(tail), wrong.std(), 1e-6)
    loop.save_arrays(job, f"matcher_{name}", model | {"strangers": np.array([wrong.mean(), spread])})
    job.progress(f"matcher_{name}, missed at 0.1 %", 1, 1, float(np.mean(right <= np.quantile(wrong, 0.999))))


def _subspace(name: str, rows: Array, who: Array) -> dict[str, Array]:
    """Whitened principal components, or Fisher's discriminants with a ridge."""
    mean, size = rows.mean(0), rows.shape[1]
    rows -= mean
    total, largest = rows.T @ rows / len(rows), (size - DIMENSIONS[name], size - 1)
    if name == "pca":
        variances, axes = eigh(total, subset_by_index=largest)
        axes /= np.sqrt(np.maximum(variances, 1e-4))
    else:
        _, starts, counts = np.unique(who, return_index=True, return_counts=True)
        sums = (np.add.reduceat(rows, starts) / np.sqrt(counts)[:, None]).astype(np.float32)
        between = sums.T @ sums / len(rows)
        ridge = np.float32(RIDGE[name] * np.trace(total - between) / size + 1e-6) * np.eye(
            size, dtype=np.float32
        )
        axes = eigh(between, total - between + ridge, subset_by_index=largest)[1]
    return {"mean": mean, "axes": axes.astype(np.float16)}


def _with_distorted_copies(views: Array, rng: np.random.Generator) -> Array:
    """Each view, and then the same with another blur, tone curve, expression and sometimes mouth."""
    (rows, columns), both = np.indices(views.shape[1:], np.float32), np.repeat(views, 2, axis=0)
    for copy in both[1::2]:
        slide = cv2.resize(
            rng.normal(0, rng.uniform(0, 1.5), (8, 7, 2)).astype("f4"),
            copy.shape[::-1],
            interpolation=cv2.INTER_CUBIC,
        )
        across, down = np.moveaxis(slide, 2, 0) * np.where(rows > 80, 2, 1).astype("f4")
        image = cv2.GaussianBlur(copy.astype(np.float32), (0, 0), rng.uniform(0.3, 1.2))
        image = cv2.remap(image, columns + across, rows + down, cv2.INTER_LINEAR)
        radii = np.hypot((rows - 94) / rng.uniform(10, 24), (columns - 55.5) / rng.uniform(20, 34))
        image += (3 - 3 * radii).clip(0, 1) * (rng.random() < 0.5) * (views[rng.integers(len(views))] - image)
        copy[:] = 255 * (image.clip(0, 255) / 255) ** rng.uniform(0.7, 1.6)
    return both


def _boosted(job: loop.Job, sittings: LabelledViews) -> dict[str, Array]:
    """Gentle AdaBoost on pairs of one person against pairs of two (Zhang et al. 2004)."""
    rng, chosen = np.random.default_rng(job.seed), sittings.training[:PAIRED_VIEWS]
    regions = np.vstack([histograms.grid(side, side, (side // 2, side // 2)) for side in REGION_SIDES_PX])
    described = np.array([histograms.histograms(view, regions) for view in sittings.views[chosen]])
    who = sittings.identities[chosen]
    distances, labels = [], []
    for index, own in enumerate(described):
        others = np.concatenate([np.flatnonzero(who[:index] == who[index]), rng.integers(len(who), size=8)])
        others = others[others != index]
        distances.append(histograms.chi_squares(own, described[others]))
        labels.append(np.where(who[others] == who[index], 1.0, -1.0))
    spans = (np.quantile(np.vstack(distances), [0.002, 0.98], axis=0) + [[0], [1e-3]]).astype(np.float32)
    levels, signs = distance_levels(np.vstack(distances), spans).T.copy(), np.concatenate(labels)
    scores = np.zeros(len(signs))
    tables = np.zeros((len(regions), LEVELS))
    rounds = max(round(ROUNDS * job.scale), 4)
    allowed = np.arange(len(regions))
    for done in range(rounds):
        best, table = boost_once(levels, signs, scores, rng, BOOSTING_RATE)
        tables[allowed[best]] += table
        if len(allowed) > MAX_REGIONS == tables.any(1).sum():  # a template has room for no more
            allowed = np.flatnonzero(tables.any(1))
            levels = levels[allowed]
        missed = float(np.mean(scores[signs > 0] < np.quantile(scores[signs < 0], 0.999)))
        job.progress("matcher_boosted", done + 1, rounds, missed)
    used = tables.any(1)
    return {"regions": regions[used], "spans": spans[:, used], "tables": tables[used].astype(np.float32)}


def as_the_cascade_aligns(windows: Array, seed: int) -> Array:
    rng, middle = np.random.default_rng(seed), (windows.shape[1] - 1) / 2
    eyes_px = middle + np.array(
        [[-EYE_SPACING_PX / 2, -EYES_ABOVE_CENTRE_PX], [EYE_SPACING_PX / 2, -EYES_ABOVE_CENTRE_PX]]
    )
    return np.array(
        [
            as_stored(frontal_part(eye_aligned(eyes_px + rng.normal(0, EYE_ERROR_PX, (2, 2))).cut(window)))
            for window in windows
        ]
    )
