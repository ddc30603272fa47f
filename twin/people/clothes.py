"""What a top looks like: its pattern, seams, creases and collar. All assumed."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.surfaces import Material, Part, Samples

_SIZE_PX, _MM_PER_PX, _TOP_MM = 192, 2.5, 90.0  # of the pattern, which repeats beyond the chest
_NECK_Z_MM = 100.0
# Ranges in mm of a collar's height and flare, and in degrees of half its opening; then its odds.
_COLLARS = {
    "ribbed": ((2, 6), (3, 8), (0, 0), 0.35),
    "shirt": ((12, 24), (12, 26), (8, 40), 0.35),
    "rolled": ((14, 26), (4, 12), (0, 0), 0.12),
    "hood": ((10, 30), (30, 50), (0, 30), 0.18),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Cloth(Material):
    pattern: Array  # a factor on the reflectance, seen from the front

    def albedo(self, samples: Samples) -> Array:
        x, y, _ = samples.attributes[:, :3].T
        factor = noise.sample(self.pattern, x / _MM_PER_PX + _SIZE_PX / 2, (y - _TOP_MM) / _MM_PER_PX)
        return np.minimum(self.reflectance * factor, 0.85)


def draw_pattern(rng: np.random.Generator) -> Array:
    x = (np.arange(_SIZE_PX, dtype=np.float32) - _SIZE_PX / 2) * _MM_PER_PX
    y = x[:, None] - x[0] + _TOP_MM
    folds = noise.patch(rng, _SIZE_PX, 7, 4)
    pitch_mm, contrast = rng.uniform(10, 50), rng.uniform(0.25, 0.8)
    upright, level = (smoothstep(np.sin(2 * np.pi / pitch_mm * mm), -0.1, 0.5) for mm in (x, y + 3 * folds))
    motifs = (
        0.0,
        upright,
        level,
        (upright + level) / 2,
        smoothstep(noise.patch(rng, _SIZE_PX, 3, 3), 0, 0.5),
    )
    pattern = 1 - contrast * motifs[rng.choice(5, p=(0.66, 0.07, 0.1, 0.11, 0.06))] + np.zeros_like(folds)
    front = rng.choice(["plain", "buttons", "jacket"], p=(0.45, 0.3, 0.25))
    if front == "jacket":
        inside_mm = rng.uniform(45, 80) - rng.uniform(0, 0.3) * (y - 150) - np.abs(x)
        pattern += smoothstep(inside_mm, -1, 1) * (rng.lognormal(0, 0.9) - pattern)
        pattern *= 1 - 0.6 * smoothstep(np.abs(inside_mm), 6, 1)
    elif front == "buttons":
        pattern *= 1 - 0.45 * smoothstep(np.abs(x - 12), 4, 0)
        shade = rng.choice([0.15, 1.6])
        for row in range(int(rng.integers(35, 50)), _SIZE_PX, 30):
            cv2.circle(pattern, (_SIZE_PX // 2, row), 2, shade, -1)
    creases = smoothstep(np.abs(folds), 0.3, 0) * smoothstep(noise.patch(rng, _SIZE_PX, 7, 7), -0.3, 1.2)
    weave = rng.uniform(0.005, 0.06) * noise.patch(rng, _SIZE_PX, 1.2, 1.2)
    shading = 1 + rng.uniform(0.03, 0.12) * folds + weave - rng.uniform(0.1, 0.45) * creases
    return np.maximum(pattern * shading, 0.05).astype(np.float32)


def collar(
    head: Head, neckline_mm: float, is_open: bool, cloth: Cloth, rng: np.random.Generator
) -> Part | None:
    """It sits on the shoulders, so it turns with the body. A head without a neck has none."""
    x, y, z = head.canonical_mm.T
    on_line = np.abs(y - neckline_mm - 0.3 * np.maximum(120 - z, 0)) < 7
    neck = head.vertices_mm[on_line & (z > 35) & (np.abs(x) < 95) & (head.masks["head"] < 0.6)]
    kind = rng.choice(list(_COLLARS), p=[odds for *_, odds in _COLLARS.values()])
    height_mm, flare_mm, gap_deg = (rng.uniform(*span) for span in _COLLARS[kind][:3])
    if len(neck) < 20 or (is_open and not gap_deg):
        return None
    gap_deg += 25 * is_open
    turn = np.radians(np.linspace(gap_deg, 360 - gap_deg, 25))
    # The neckline as a few harmonics of the azimuth.
    found = np.arctan2(neck[:, 0], _NECK_Z_MM - neck[:, 2])
    measured = np.column_stack([np.hypot(neck[:, 0], neck[:, 2] - _NECK_Z_MM), neck[:, 1]])
    terms = np.linalg.lstsq(np.cos(np.outer(found, range(3))), measured, rcond=None)[0]
    radii, heights = (np.cos(np.outer(turn, range(3))) @ terms).T
    rumple = 1 + rng.normal(0, 0.12, len(turn))
    radii = radii + np.array([[-3], [4], [9], [13], [14]]) + np.outer([0, 0, 0.3, 0.8, 1], flare_mm * rumple)
    rise = np.outer([0, 1, 1, 0.3, 0], height_mm * (1 - 0.3 * np.cos(turn)))
    heights = (
        heights - rise + np.array([[4], [-3], [-4], [0], [10]]) + np.outer([0, 0, 0, 0.2, 0.5], flare_mm)
    )
    grid = np.stack([radii * np.sin(turn), heights, _NECK_Z_MM - radii * np.cos(turn)], -1)
    shade = rng.lognormal(0, 0.7 if rng.random() < 0.3 else 0.15)
    material = replace(cloth, reflectance=min(cloth.reflectance * shade, 0.8), retroreflectance=0.0)
    return Part.of(*shapes.sheet(grid), material)
