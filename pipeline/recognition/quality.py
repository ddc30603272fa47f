"""How good the image of a face is, in physical measures that do not depend on its gain, offset or size."""

from dataclasses import dataclass

import cv2
import numpy as np

from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.networks import read_arrays
from eyeshine.pipeline.recognition.gradients import gradient_features
from eyeshine.pipeline.recognition.views import EYE_SPACING_PX, ViewKind, band_of

# Each limit lies between the worst good image and the point from which the cohort's correction no longer
# holds strangers down, on renders and on half of the real people (benchmarks/door.py).
MIN_EYE_SPACING_PX = 12.0
MIN_GREY_LEVELS, DIM_GREY_LEVELS = 16, 48
MAX_CLIPPED_SHARE = 0.35
MAX_NOISE = 0.4
MAX_STRIPES = 0.35
MIN_SHARPNESS = {"nir": 2.25, "thermal": 1.9}  # warmth has softer edges
# By how much, of about 1, a wrong appearance must lead. Crops are loosely aligned, and some turned or
# distant thermal faces look a little like NIR.
BAND_MARGIN, CROP_MARGIN = 0.12, 0.2

APPEARANCES = ("nir", "thermal", "negative_nir", "negative_thermal")

_MAD_TO_SD = 1.4826
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32) / 6**0.5  # white noise keeps its size


@dataclass(frozen=True)
class Quality:
    eye_spacing_px: float
    grey_levels: int  # distinct values on the face
    clipped_share: float  # of the face that is level with its brightest or its darkest part
    noise: float  # its standard deviation, over the face's contrast
    stripes: float  # the same, of what whole rows or whole columns share
    sharpness: float  # fine detail over coarse, along the direction that has least

    @classmethod
    def of(cls, image: Array, landmarks_px: dict[str, Array]) -> "Quality":
        eyes_px = np.array([landmarks_px[eye] for eye in EYES])
        spacing_px = float(np.linalg.norm(eyes_px[1] - eyes_px[0]))
        across = (eyes_px[1] - eyes_px[0]) / spacing_px
        centre_px = eyes_px.mean(0) + 0.45 * spacing_px * np.array([-across[1], across[0]])
        pixels = _patch(image, centre_px, spacing_px * np.array([0.75, 0.95]))
        zoom = EYE_SPACING_PX / spacing_px
        face = _zoomed(pixels, zoom)
        contrast = float(_band(face, 2, 8).std()) + 1e-9
        fine = _zoomed(pixels, min(zoom, 1))
        tall = _zoomed(_patch(image, centre_px, spacing_px * np.array([1.1, 1.4])), min(zoom, 1))
        return cls(
            eye_spacing_px=spacing_px,
            grey_levels=len(np.unique(pixels)),
            clipped_share=_clipped_share(face, contrast),
            noise=_noise(fine) * max(zoom, 1) / contrast,
            stripes=max(_column_noise(tall), _column_noise(tall.T)) / contrast,
            sharpness=min(_sharpness(face), _sharpness(face.T)),
        )

    def refusals(self, band: str) -> tuple[str, ...]:
        is_noisy, is_clipped = self.noise > MAX_NOISE, self.clipped_share > MAX_CLIPPED_SHARE
        faults = {
            "too_small": self.eye_spacing_px < MIN_EYE_SPACING_PX,
            "too_dark": self.grey_levels < (DIM_GREY_LEVELS if is_noisy else MIN_GREY_LEVELS)
            and not is_clipped,
            "clipped": is_clipped,
            "noisy": is_noisy,
            "striped": self.stripes > MAX_STRIPES,
            "blurred": self.sharpness < MIN_SHARPNESS[band],
        }
        return tuple(name for name, is_found in faults.items() if is_found)


def band_refusals(kind: ViewKind, view: Array) -> tuple[str, ...]:
    """Whether a view looks like the other band, or like a negative, as black-hot does."""
    model = read_arrays("cohort")
    votes = (appearance_features(view) - model["appearance_mean"]) @ model["appearance_weights"]
    band = band_of(kind)
    leads = dict(zip(APPEARANCES, votes - votes[APPEARANCES.index(band)], strict=True))
    negative, other = leads.pop(f"negative_{band}"), max(leads.values())
    if kind != band:
        negative, other = negative - CROP_MARGIN, other - CROP_MARGIN
    else:
        other -= BAND_MARGIN
    if max(negative, other) <= 0:
        return ()
    return ("wrong_polarity",) if negative > other else ("wrong_band",)


def appearance_features(view: Array) -> Array:
    return gradient_features(view, cell_px=8)


def _clipped_share(face: Array, contrast: float) -> float:
    """Smoothed, and with a tolerance, since noise or compression may have come after the clipping."""
    smooth = cv2.GaussianBlur(face, (0, 0), 1.0)
    return max(
        float(np.mean(np.abs(smooth - end) <= 0.15 * contrast)) for end in np.percentile(smooth, [15, 85])
    )


def _patch(image: Array, centre_px: Array, half_px: Array) -> Array:
    """Upright in the image and not resampled, so that the sensor's rows and columns stay apart."""
    size = np.array(image.shape[::-1])
    left, top = np.rint(centre_px - half_px).clip(0, size - 8).astype(int)
    right, bottom = np.maximum(np.rint(centre_px + half_px).astype(int), [left + 8, top + 8])
    return image[top:bottom, left:right].astype(np.float32)


def _zoomed(pixels: Array, zoom: float) -> Array:
    size = np.maximum(np.rint(zoom * np.array(pixels.shape[::-1])), 8).astype(int).tolist()
    return cv2.resize(
        pixels - pixels.min(), size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    )


def _band(face: Array, fine_px: float, coarse_px: float) -> Array:
    return cv2.GaussianBlur(face, (0, 0), fine_px) - cv2.GaussianBlur(face, (0, 0), coarse_px)


def _noise(pixels: Array) -> float:
    """Immerkær's mask (1996) cancels edges along rows and columns; the median ignores the other features."""
    rest = cv2.sepFilter2D(pixels, -1, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE)[1:-1, 1:-1]
    return _MAD_TO_SD * float(np.median(np.abs(rest)))


def _column_noise(pixels: Array) -> float:
    """A face's own lines are short, so the median down each column leaves only the sensor's."""
    steps = cv2.filter2D(pixels, -1, _SECOND_DIFFERENCE[None])[:, 1:-1]
    upper, lower = (np.median(half, axis=0) for half in np.array_split(steps, 2))
    shared = upper * lower
    return (
        max(float(shared.clip(*np.percentile(shared, [10, 90])).mean()), 0) ** 0.5
    )  # less the head's outline


def _sharpness(face: Array) -> float:
    fine, coarse = (np.diff(cv2.GaussianBlur(face, (0, 0), sigma_px), 2)[:, 2:-2] for sigma_px in (1.0, 3.0))
    return float(fine.std() / (coarse.std() + 1e-9))
