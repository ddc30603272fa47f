"""What a top looks like: its neckline, pattern, seams and creases. All assumed."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.rendering.surfaces import Material, Samples

_SIZE_PX, _MM_PER_PX, _TOP_MM = 192, 2.5, 90.0  # of the pattern, which repeats beyond the chest
NECK_Z_MM = 95.0


@dataclass(frozen=True)
class Neckline:
    nape_mm: float  # its y on the reference head
    drop_mm: float  # from there to the throat
    opening_mm: float  # of a V below that

    def cover_mm(self, canonical_mm: Array) -> Array:
        """How far below it each place lies."""
        x, y, z = canonical_mm[..., 0], canonical_mm[..., 1], canonical_mm[..., 2]
        ahead, middle = smoothstep(z, 135, 25), np.maximum(1 - np.abs(x) / 70, 0)
        return (
            y
            - self.nape_mm
            - ahead * (self.drop_mm * smoothstep(np.abs(x), 120, 10) + self.opening_mm * middle)
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Cloth(Material):
    pattern: Array  # a factor on the reflectance, seen from the front
    folds_mm: tuple[float, float] = (0.0, 0.0)  # their depth, and where in the noise they are taken from

    def shading_normals(self, samples: Samples, width_px: int) -> Array:
        """Fibres stand up from cloth, and catch the light at its very edge."""
        facing = -np.einsum("ij,ij->i", samples.normals, samples.directions)
        return unit(samples.normals + np.minimum(facing - 0.3, 0)[:, None] * samples.directions)

    def relief_mm(self, samples: Samples) -> Array:
        """Folds that hang from the shoulders toward the middle."""
        (x, y, z), (depth_mm, start_mm) = samples.attributes[:, :3].T, self.folds_mm
        across_mm = x * (1 + (y - 150) / 350) + 0.3 * z + start_mm
        folds = noise.sample(noise.tile(7, 7), across_mm / 2.2, y / 9)
        return depth_mm * np.sqrt(folds * folds + 0.08)

    def albedo(self, samples: Samples) -> Array:
        x, y, _ = samples.attributes[:, :3].T
        factor = noise.sample(self.pattern, x / _MM_PER_PX + _SIZE_PX / 2, (y - _TOP_MM) / _MM_PER_PX)
        return np.minimum(self.reflectance * factor, 0.85)


def draw_pattern(rng: np.random.Generator) -> Array:
    x = (np.arange(_SIZE_PX, dtype=np.float32) - _SIZE_PX / 2) * _MM_PER_PX
    y = x[:, None] - x[0] + _TOP_MM
    folds = noise.patch(rng, _SIZE_PX, 7, 4)
    pitch_mm, contrast = rng.uniform(10, 50), rng.uniform(0.1, 0.6)
    upright, level = (smoothstep(np.sin(2 * np.pi / pitch_mm * mm), -0.1, 0.5) for mm in (x, y + 3 * folds))
    motifs = (
        0.0,
        upright,
        level,
        (upright + level) / 2,
        smoothstep(noise.patch(rng, _SIZE_PX, 3, 3), 0, 0.5),
    )
    pattern = 1 - contrast * motifs[rng.choice(5, p=(0.78, 0.05, 0.06, 0.07, 0.04))] + np.zeros_like(folds)
    front = rng.choice(["plain", "buttons", "jacket"], p=(0.45, 0.3, 0.25))
    if front == "jacket":
        inside_mm = rng.uniform(45, 80) - rng.uniform(0, 0.3) * (y - 150) - np.abs(x)
        pattern += smoothstep(inside_mm, -1, 1) * (rng.lognormal(0, 0.5) - pattern)
        pattern *= 1 - 0.6 * smoothstep(np.abs(inside_mm), 6, 1)
    elif front == "buttons":
        pattern *= 1 - 0.45 * smoothstep(np.abs(x - 12), 4, 0)
        shade = rng.choice([0.15, 1.6])
        for row in range(int(rng.integers(35, 50)), _SIZE_PX, 30):
            cv2.circle(pattern, (_SIZE_PX // 2, row), 2, shade, -1)
    creases = smoothstep(np.abs(noise.patch(rng, _SIZE_PX, 18, 4) + 0.25 * folds), 0.5, 0) * smoothstep(
        y + 40 * folds, 150, 330
    )
    weave = rng.uniform(0.005, 0.03) * noise.patch(rng, _SIZE_PX, 1.2, 1.2)
    shading = 1 + rng.uniform(0.02, 0.06) * folds + weave - rng.uniform(0.06, 0.22) * creases
    return np.maximum(pattern * shading, 0.05).astype(np.float32)


def draw_cloth_reflectance(rng: np.random.Generator) -> float:
    """Most dyes are clear in NIR, so even black cloth is usually bright. Carbon black is the exception."""
    return rng.uniform(0.03, 0.3) if rng.random() < 0.17 else rng.uniform(0.42, 0.78)


def hanging_mm(head: Head, vertices_mm: Array) -> Array:
    """How far forward of each vertex the front of a top hangs, since it falls from the chest and spans it."""
    x, y, z = head.canonical_mm.T
    front = np.flatnonzero((z < 70) & (y > 230) & (np.abs(x) < 175) & (head.masks["arm"] < 0.3))
    rows, columns = ((y[front] - 230) / 30).clip(0, 23), (x[front] + 175) / 50
    cloth_mm, slack_mm = np.full((24, 7), 70.0), 4.0 * np.arange(24)[:, None]
    np.minimum.at(cloth_mm, (rows.astype(int), columns.astype(int)), vertices_mm[front, 2])
    cloth_mm[:, 3] = cloth_mm[:, 2:5].min(1)
    cloth_mm = np.minimum.accumulate(cloth_mm - slack_mm) + slack_mm
    forward_mm = np.zeros(len(x), np.float32)
    forward_mm[front] = vertices_mm[front, 2] - ndimage.map_coordinates(
        cloth_mm, (rows - 0.5, columns - 0.5), order=1, mode="nearest"
    )
    return forward_mm * smoothstep(z, 70, 20) * smoothstep(y, 270, 370) * smoothstep(np.abs(x), 175, 120)
