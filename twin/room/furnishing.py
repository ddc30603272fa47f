"""Doors, shelves, posters, windows and panelling on the wall, at their real sizes. All values are assumed."""

from dataclasses import replace

import cv2
import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.environment import Environment
from eyeshine.twin.room.wall import Wall

_SIZE_PX = 512
_FURNISHED_SHARE = 0.6
_FLOOR_MM = 1300.0  # below the rig


class _Canvas:
    """The wall's albedo and glow, painted in millimetres from the rig's axis."""

    def __init__(self, wall: Wall) -> None:
        self.albedo = cv2.resize(wall.albedo_map, (_SIZE_PX, _SIZE_PX), interpolation=cv2.INTER_NEAREST)
        self.glow = np.zeros_like(self.albedo)
        self.span_mm = wall.span_mm

    def area(self, left: float, top: float, width: float, height: float) -> tuple[slice, slice]:
        x, y, right, bottom = (
            max(round((mm / self.span_mm + 0.5) * _SIZE_PX), 0)
            for mm in (left, top, left + width, top + height)
        )
        return np.s_[y:bottom, x:right]

    def paint(
        self, left: float, top: float, width: float, height: float, albedo: float, glow: float = 0
    ) -> None:
        area = self.area(left, top, width, height)
        self.albedo[area], self.glow[area] = albedo, glow


def furnished(wall: Wall, environment: Environment, rng: np.random.Generator) -> Wall:
    is_drawn_furnished, paint = rng.random() < _FURNISHED_SHARE, rng.uniform(0.3, 0.9)
    if environment.wall == "plain" or environment.wall_reflectance is not None:
        paint = paint if environment.wall_reflectance is None else environment.wall_reflectance
        wall = replace(wall, albedo_map=paint * (1 + 0.01 * noise.patch(rng, len(wall.albedo_map), 7, 7)))
    if environment.wall == "plain" or not (environment.wall or is_drawn_furnished):
        return wall
    canvas = _Canvas(wall)
    if rng.random() < 0.4:
        _panelling(canvas, rng)
    for _ in range(rng.integers(2, 5) + min(int(canvas.span_mm / 800), 8)):
        kind = (_door, _shelves, _shelves, _poster, _poster, _window, _curtain)[rng.integers(7)]
        kind(canvas, rng.uniform(-0.55, 0.4) * canvas.span_mm, rng)
    return replace(wall, albedo_map=canvas.albedo, glow_map=canvas.glow if canvas.glow.any() else None)


def _panelling(canvas: _Canvas, rng: np.random.Generator) -> None:
    top, left, span = rng.uniform(0, 500), -canvas.span_mm / 2, canvas.span_mm
    canvas.paint(left, top, span, span, rng.uniform(0.1, 0.8))
    for drop in np.cumsum(rng.uniform(8, 40, 3)):
        canvas.paint(left, top + drop - 20, span, rng.uniform(6, 25), rng.uniform(0.05, 0.9))


def _door(canvas: _Canvas, left: float, rng: np.random.Generator) -> None:
    top, leaf = _FLOOR_MM - rng.uniform(1700, 2100), rng.choice([0.04, rng.uniform(0.1, 0.9)])
    canvas.paint(left - 70, top - 70, 940, 2200, rng.uniform(0.2, 0.9))
    canvas.paint(left - 10, top - 10, 820, 2140, 0.05)
    canvas.paint(left, top, 800, 2130, leaf)
    for x, y in ((110, 130), (450, 130), (110, 1150), (450, 1150))[: rng.choice([0, 4])]:
        canvas.paint(left + x, top + y, 240, 800, 0.7 * leaf)
        canvas.paint(left + x + 15, top + y + 15, 210, 770, leaf)
    canvas.paint(left + 40, top + 1000, 130, 25, rng.uniform(0.02, 0.9))


def _shelves(canvas: _Canvas, left: float, rng: np.random.Generator) -> None:
    width, top, pitch = rng.uniform((500, -900, 250), (1200, 100, 380))
    wood, rows = rng.uniform(0.05, 0.7), rng.integers(2, 7)
    canvas.paint(left - 25, top - 25, width + 50, rows * pitch + 25, wood)
    for y in top + pitch * np.arange(rows):
        canvas.paint(left, y, width, pitch - 25, 0.25 * wood)
        edges = np.sort(rng.uniform(0, width, 14))
        for x, thickness, (share, albedo) in zip(edges, np.diff(edges), rng.random((13, 2)), strict=False):
            height = (pitch - 40) * share**0.4
            canvas.paint(left + x, y + pitch - 25 - height, 0.85 * thickness, height, 0.03 + 0.8 * albedo**2)


def _poster(canvas: _Canvas, left: float, rng: np.random.Generator) -> None:
    width, height, top, border = rng.uniform((180, 220, -800, 10), (700, 800, 200, 50))
    canvas.paint(left - border, top - border, width + 2 * border, height + 2 * border, rng.uniform(0.03, 0.9))
    area = canvas.area(left, top, width, height)
    canvas.albedo[area], canvas.glow[area] = _blotches(canvas.albedo[area].shape, rng), 0


def _blotches(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    sigma_px = (1.2, 3, 7)[rng.integers(3)]
    pattern = noise.patch(rng, max(shape), sigma_px, sigma_px)[: shape[0], : shape[1]]
    return np.clip(rng.uniform(0.2, 0.7) + rng.uniform(0.05, 0.5) * pattern, 0.04, 0.9)


def _window(canvas: _Canvas, left: float, rng: np.random.Generator) -> None:
    width, height, top, glow = rng.uniform((300, 600, -1000, 0.7), (600, 1300, -200, 3))
    panes, has_blind = rng.integers(1, 4), rng.random() < 0.4
    canvas.paint(left - 50, top - 50, panes * (width + 50) + 50, height + 100, rng.uniform(0.3, 0.9))
    for x in left + (width + 50) * np.arange(panes):
        canvas.paint(x, top, width, height, 0.06, glow)
    for y in np.arange(top, top + has_blind * height * rng.uniform(0.3, 1), 55):
        canvas.paint(left, y, panes * (width + 50) - 50, 28, 0.6, 0.1 * glow)


def _curtain(canvas: _Canvas, left: float, rng: np.random.Generator) -> None:
    area = canvas.area(left, rng.uniform(-1200, -600), rng.uniform(250, 900), 2200)
    folds = noise.patch(rng, _SIZE_PX, 3, 3)[0, area[1]]
    canvas.albedo[area], canvas.glow[area] = rng.uniform(0.1, 0.65) * (1 + 0.35 * np.tanh(folds)), 0
