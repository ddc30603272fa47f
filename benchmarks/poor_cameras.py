"""What a poor camera does to an image of 0 to 255. Lengths are in eye spacings, so any face size will do."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array

Fault = Callable[[Array, float, float, np.random.Generator], Array]  # image, strength, eye spacing in px


def _fixed(shape: tuple[int, ...]) -> Array:
    """The sensor's own pattern, which every image shares."""
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def _noisy(image: Array, level: float, _: float, rng: np.random.Generator) -> Array:
    return image + level * rng.standard_normal(image.shape, np.float32)


def _shrunk(image: Array, spacing_px: float, was_px: float, _: np.random.Generator) -> Array:
    zoom = min(spacing_px / was_px, 1)
    return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)


def _enlarged(interpolation: int) -> Fault:
    return lambda image, *rest: cv2.resize(
        _shrunk(image, *rest), image.shape[::-1], interpolation=interpolation
    )


def _smeared(image: Array, length: float, spacing_px: float, _: np.random.Generator) -> Array:
    return cv2.blur(image, (round(length * spacing_px), 1))


def _compressed(image: Array, quality: float, *_: object) -> Array:
    _, content = cv2.imencode(".jpg", _counts(image), [cv2.IMWRITE_JPEG_QUALITY, int(quality)])
    return np.asarray(cv2.imdecode(content, cv2.IMREAD_GRAYSCALE), np.float32)


def _counts(image: Array) -> Array:
    return np.rint(image).clip(0, 255).astype(np.uint8)


# Each with its strengths, from slight to severe.
FAULTS: dict[str, tuple[Fault, tuple[float, ...]]] = {
    "dark": (lambda image, gain, *_: image * gain, (0.3, 0.15, 0.07, 0.03)),
    "noise": (_noisy, (2, 4, 8, 16)),
    "dark, noise of 3": (lambda image, gain, *rest: _noisy(image * gain, 3, *rest), (0.5, 0.3, 0.15, 0.08)),
    "fixed noise": (lambda image, level, *_: image + level * _fixed(image.shape), (1.5, 3, 6, 12)),
    "blur": (
        lambda image, sigma, px, _: cv2.GaussianBlur(image, (0, 0), sigma * px),
        (0.02, 0.035, 0.055, 0.09),
    ),
    "motion": (_smeared, (0.08, 0.14, 0.22, 0.35)),
    "clipped": (lambda image, gain, *_: image * gain, (1.15, 1.3, 1.5, 2.2)),
    "columns": (lambda image, level, *_: image + level * _fixed((1, image.shape[1])), (1, 2, 4, 10)),
    "rows": (lambda image, level, *_: image + level * _fixed((image.shape[0], 1)), (1, 2, 4, 10)),
    "small": (_shrunk, (32, 24, 18, 13)),
    "small, enlarged": (_enlarged(cv2.INTER_CUBIC), (24, 17, 12, 8)),
    "small, in blocks": (_enlarged(cv2.INTER_NEAREST), (32, 24, 17, 12)),
    "jpeg": (_compressed, (40, 20, 10, 5)),
    "inverted": (lambda image, *_: 255 - image, (1,)),
}


@dataclass(frozen=True)
class PoorCamera:
    name: str
    faults: tuple[tuple[str, float], ...] = ()  # each with its strength

    def image_of(self, image: Array, eye_spacing_px: float, rng: np.random.Generator) -> Array:
        for name, strength in self.faults:
            image = FAULTS[name][0](image.astype(np.float32), strength, eye_spacing_px, rng)
        return _counts(image)


def poor_cameras(mixtures: int, seed: int) -> list[PoorCamera]:
    """A good camera, one for each fault at each strength, and some with two or three milder faults."""
    cameras = [PoorCamera("none")]
    cameras += [
        PoorCamera(name, ((name, each),)) for name, (_, strengths) in FAULTS.items() for each in strengths
    ]
    rng, mixable = np.random.default_rng(seed), [name for name in FAULTS if name not in ("small", "inverted")]
    for _ in range(mixtures):
        names = map(str, rng.choice(mixable, rng.integers(2, 4), replace=False))
        faults = [(name, float(np.interp(rng.uniform(0, 2), range(4), FAULTS[name][1]))) for name in names]
        cameras.append(PoorCamera("several", tuple(faults)))
    return cameras
