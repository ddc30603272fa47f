"""Ways to turn a view into a template, and two templates into a score."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.boosting import BINS, LEVELS
from eyeshine.pipeline.networks import model_digest, model_path, read_arrays, run_network
from eyeshine.pipeline.recognition import histograms
from eyeshine.pipeline.recognition.gradients import gradient_features
from eyeshine.pipeline.recognition.views import ViewKind

Templates = dict[str, Array]  # by matcher
FEATURES_VERSION = 1  # raise it with any change to how a view becomes a template
NETWORK_INPUT = np.s_[12:124, 8:104]
NETWORK_SHARE = 0.65
# In standard deviations. Good images share up to this much along the cohort's axes, which the margins for
# real strangers already cover.
SHARED_ALLOWANCE = {"nir": 0.4, "thermal": 0.9}
SHARED_PENALTY = 1.5  # over 1, since lost detail also spreads strangers' scores (assumed)
# Li et al.'s matcher: a mean of histograms is nearer to everybody than any one of them is. Strangers' scores
# rise and widen by this much for a mean of very many (measured on the real people).
POOLED_SHIFT, POOLED_WIDENING = 1.2, 0.35
NIR_POOLED_SHIFT = 2.2  # likewise for the default NIR matcher, whose variety reaches about 0.18
MIN_VARIANCE = 3.0  # among one person's separate photographs; frames of one moment have less, and gain less
BLOCKS = histograms.grid(13, 12, (13, 12))  # 42, as in Ahonen et al. 2004


@dataclass(frozen=True)
class Matcher(ABC):
    name: str
    view: ViewKind
    # The fixed margin, for a camera that has no cohort. In the twin's standard deviations, strangers on the
    # worst real camera are taken to score this much higher and this much wider (docs/recognition.md).
    real_shift: float = 0.0
    real_widening: float = 1.0
    weight: float = 1.0  # in a fusion of bands
    skew: float = 0.12  # among one camera's strangers, look-alikes raise a quantile z to z + skew (z² - 1)

    @property
    def model(self) -> dict[str, Array]:
        return read_arrays(f"matcher_{self.name}")

    @property
    def version(self) -> str:
        """Templates can be compared only if this is the same."""
        return f"{self.name}-{FEATURES_VERSION}-{model_digest(f'matcher_{self.name}')}"

    def template(self, view: Array) -> Array:
        return self.described(view).astype("<f2").ravel()

    def variety(self, count: int, variance: float) -> float:
        """From 0 to 1: how far a person's mean template is from being a single one, where that matters."""
        return 0.0

    def pooled(self, means: Array) -> Array:
        """From each person's mean template."""
        return means.astype(np.float32)

    def scores(self, template: Array, enrolled: Array, variety: Array | float = 0.0) -> Array:
        """In standard deviations above a stranger's on the worst real camera."""
        mean, spread = self.model["strangers"]
        likeness = self.likeness(template.astype(np.float32), enrolled)
        return ((likeness - mean) / spread - self.real_shift) / self.real_widening

    @abstractmethod
    def described(self, view: Array) -> Array: ...

    @abstractmethod
    def likeness(self, template: Array, enrolled: Array) -> Array: ...


@dataclass(frozen=True)
class Subspace(Matcher):
    """A linear map of features, compared by the cosine."""

    features: Callable[[Array], Array] = field(kw_only=True)

    def described(self, view: Array) -> Array:
        return unit((self.features(view) - self.model["mean"]) @ self.model["axes"])

    def pooled(self, means: Array) -> Array:
        return unit(means.astype(np.float32))

    def likeness(self, template: Array, enrolled: Array) -> Array:
        return enrolled @ template


@dataclass(frozen=True)
class CorrectedSubspace(Subspace):
    """Two images from one poor camera are alike whoever they show. That part of the cosine does not count.

    The cohort's axes span what poor cameras add to everybody's template (nuisance attribute projection).
    """

    def scores(self, template: Array, enrolled: Array, variety: Array | float = 0.0) -> Array:
        axes, spread = self._camera_axes(), self.model["strangers"][1] * self.real_widening
        shared = enrolled @ (axes.T @ (axes @ template.astype(np.float32))) / spread
        return super().scores(template, enrolled) - SHARED_PENALTY * np.maximum(
            shared - SHARED_ALLOWANCE[self.name], 0
        )

    def _camera_axes(self) -> Array:
        cohort = read_arrays("cohort")
        if cohort[f"{self.name}_version"] != self.version:
            matcher = model_path(f"matcher_{self.name}.npz")
            raise InputError(
                f"{matcher}: the cohort was made for another matcher;"
                f" run `eyeshine train cohort --out {matcher.parent}`"
            )
        return cohort[f"{self.name}_axes"]


@dataclass(frozen=True)
class SubspaceAndNetwork(CorrectedSubspace):
    def variety(self, count: int, variance: float) -> float:
        """By how much the mean of unit templates is shorter than they are."""
        return 1 - max(1 - variance, 0.0) ** 0.5

    def scores(self, template: Array, enrolled: Array, variety: Array | float = 0.0) -> Array:
        return super().scores(template, enrolled) - NIR_POOLED_SHIFT * variety

    def described(self, view: Array) -> Array:
        both_ways = np.array([view[NETWORK_INPUT], view[NETWORK_INPUT][:, ::-1]])
        learnt = unit(run_network(f"matcher_{self.name}", both_ways[:, None])[0].mean(0))
        return np.concatenate(
            [(1 - NETWORK_SHARE) ** 0.5 * super().described(view), NETWORK_SHARE**0.5 * learnt]
        )


@dataclass(frozen=True)
class Boosted(Matcher):
    """Li et al., section 3.2: each weak classifier looks up the chi-square distance of one region."""

    def described(self, view: Array) -> Array:
        return histograms.histograms(view, self.model["regions"])

    def variety(self, count: int, variance: float) -> float:
        return min(1 - 1 / count, variance / MIN_VARIANCE)

    def scores(self, template: Array, enrolled: Array, variety: Array | float = 0.0) -> Array:
        return (super().scores(template, enrolled) - POOLED_SHIFT * variety) / (1 + POOLED_WIDENING * variety)

    def likeness(self, template: Array, enrolled: Array) -> Array:
        distances = histograms.chi_squares(
            template.reshape(-1, BINS), enrolled.reshape(len(enrolled), -1, BINS)
        )
        tables = self.model["tables"]
        return tables[np.arange(len(tables)), distance_levels(distances, self.model["spans"])].sum(1)


@dataclass(frozen=True)
class ChiSquare(Matcher):
    def described(self, view: Array) -> Array:
        return histograms.histograms(view, BLOCKS)

    def likeness(self, template: Array, enrolled: Array) -> Array:
        return -histograms.chi_squares(
            template.reshape(-1, BINS), enrolled.reshape(len(enrolled), -1, BINS)
        ).sum(1)


def distance_levels(distances: Array, spans: Array) -> Array:
    """`spans` holds each region's lowest and highest distance."""
    return ((distances - spans[0]) * (LEVELS / (spans[1] - spans[0]))).clip(0, LEVELS - 1).astype(np.uint8)


def pixel_features(view: Array) -> Array:
    small = cv2.resize(view[histograms.FACE], None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)
    return cv2.equalizeHist(small).ravel().astype(np.float32) / 255


# For each view, the first matcher here is the one that a gallery uses.
MATCHERS: dict[str, Matcher] = {
    matcher.name: matcher
    for matcher in (
        SubspaceAndNetwork("nir", "nir", 3.4, 1.2, features=partial(gradient_features, cell_px=5)),
        CorrectedSubspace(
            "thermal", "thermal", 3.5, 1.0, weight=0.7, features=partial(gradient_features, cell_px=6)
        ),
        Boosted("boosted", "nir_crop", 2.1, 1.2, skew=0.3),
        ChiSquare("chi_square", "nir_crop"),
        Subspace("pca", "nir_crop", features=pixel_features),
        Subspace("lda", "nir_crop", features=pixel_features),
        Subspace("thermal_crop", "thermal_crop", features=partial(gradient_features, cell_px=6)),
    )
}
BASELINES = ("chi_square", "pca", "lda")


def matchers_for(method: str) -> list[str]:
    return ["boosted"] if method == "paper" else ["nir", "thermal"]


def views_for(method: str, band: str | None = None) -> set[ViewKind]:
    return {
        MATCHERS[name].view for name in matchers_for(method) if MATCHERS[name].view.startswith(band or "")
    }


def templates_of(views: dict[ViewKind, Array], matchers: Iterable[str]) -> Templates:
    return {
        name: MATCHERS[name].template(views[MATCHERS[name].view])
        for name in matchers
        if MATCHERS[name].view in views
    }
