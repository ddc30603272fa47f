"""The strands of the scalp. Guides are combed or hung, and the rest gather round them in locks."""

from collections.abc import Callable

import numpy as np

from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.hair.growth import Fibres
from eyeshine.twin.people.hair.haircut import Haircut
from eyeshine.twin.people.head.skull import (
    SKULL_CENTRE_MM,
    Girth,
    Skull,
    angles_rad,
    directions,
    round_axis_mm,
)

_GUIDES_ON_A_SPHERE, _COMBED_POINTS = 560, 6
_HANGING_GUIDES, _HANGING_POINTS = 96, 15
_CROWN, _FOREHEAD = directions(np.radians([32, 75]), np.radians([175, 0]))
_DOWN = np.array([0, 1.0, 0])
_LONGEST_COMBED_MM = 85.0  # beyond this, hair is hidden by what lies over it or hangs
_NAPE_RAD = np.radians(124)
_BEHIND_SHOULDER_DEG = 104.0


def combed(
    skull: Skull, cut: Haircut, hat_rim_mm: Callable[[Array], Array] | None, rng: np.random.Generator
) -> Fibres:
    """Guides that lie on the skull, each of which stops at the edge of the haircut."""
    index = rng.permutation(_GUIDES_ON_A_SPHERE) + 0.5
    polar, azimuths = (
        np.arccos(1 - 2 * index / _GUIDES_ON_A_SPHERE),
        (index * 2.39996 + np.pi) % (2 * np.pi) - np.pi,
    )
    heights_mm = skull.points_mm(polar, azimuths)[:, 1]
    grows = cut.depth_mm(np.degrees(azimuths), heights_mm) > 3
    grows &= polar < _NAPE_RAD
    if hat_rim_mm:
        grows &= heights_mm > hat_rim_mm(azimuths) + 2
    outward, count = directions(polar[grows], azimuths[grows]), int(grows.sum())
    on_top, is_coiled = smoothstep(heights_mm[grows], -20, -85), cut.curl > 0.7
    lengths_mm = min(cut.length_mm, 25 if is_coiled else _LONGEST_COMBED_MM) * rng.uniform(0.7, 1.15, count)
    lengths_mm *= cut.side_share + on_top * (1 - cut.side_share)
    untidy = rng.uniform(0.08, 0.3) * (0.4 if cut.length_mm > 150 else 1) + 0.7 * cut.curl
    stray, path = untidy * rng.normal(size=(count, 3)), [outward]
    for _ in range(_COMBED_POINTS - 1):
        stray += 0.8 * cut.curl * rng.normal(size=(count, 3))
        way = _combing(cut, outward) + stray
        way = unit(way - (way * outward).sum(1, keepdims=True) * outward)
        polar, azimuths = angles_rad(outward)
        room_mm = cut.edge_mm(np.degrees(azimuths)) + 4 - skull.points_mm(polar, azimuths)[:, 1]
        room_mm = np.minimum(room_mm, 95 * (_NAPE_RAD + 0.1 - polar))
        steps_mm = np.minimum(
            lengths_mm / (_COMBED_POINTS - 1), np.maximum(room_mm, 1) / np.maximum(way[:, 1], 0.05)
        )
        path.append(outward := unit(outward + way * steps_mm[:, None] / 95))
    normals, along = np.stack(path, 1), np.linspace(0, 1, _COMBED_POINTS)
    standing = (
        0.5 * on_top * (cut.comb == "up") + 0.2 * is_coiled + 0.22 * untidy * rng.random(count) ** 2
    ) * lengths_mm
    above_mm = 0.5 + standing[:, None] * along + rng.uniform(0.5, 4, (count, 1)) * np.sin(2.6 * along)
    warmth = rng.uniform(0.28, 0.42) + rng.normal(0, 0.04, (count, 1)) - 0.015 * above_mm.clip(0, 12)
    shades = rng.lognormal(0, 0.15, (count, 1)) * (0.82 + 0.26 * along)
    return Fibres(skull.points_mm(*angles_rad(normals), above_mm), normals, shades, warmth)


def _combing(cut: Haircut, outward: Array) -> Array:
    falling = _DOWN * smoothstep(outward[:, 1:2], -0.8, -0.1)
    if cut.comb in ("back", "up"):
        return unit(outward - _FOREHEAD) + 0.7 * falling
    from_crown = unit(outward - _CROWN)
    if cut.comb == "forward":
        return from_crown + falling
    aside = np.sign(outward[:, :1] - 0.75 * np.sin(np.radians(cut.parting_deg))) * (1, 0, 0.15) * (1, 0, 1)
    return from_crown + smoothstep(outward[:, 2:], 0.6, 0.1) * (aside - 0.8 * from_crown) + 1.5 * falling


def long_hair(
    girth: Girth, cut: Haircut, body_mm: Array, top_mm: float, rng: np.random.Generator
) -> list[Fibres]:
    """Guides in order round the head: before the left shoulder, down the back, and before the right."""
    parted_deg = np.array(
        [cut.framing_deg, _BEHIND_SHOULDER_DEG, 360 - _BEHIND_SHOULDER_DEG, 360 - cut.framing_deg]
    )
    parted_deg += rng.normal(0, 3, 4)
    volume_mm, curtains = rng.uniform(4, 14) + 22 * cut.curl, []
    for index, share in enumerate((0.3, 0.4, 0.3)):
        azimuths_deg = np.linspace(
            parted_deg[index] - 8 * (index == 1),
            parted_deg[index + 1] + 8 * (index == 1),
            int(share * _HANGING_GUIDES),
        )
        inward = smoothstep(180 - np.abs(azimuths_deg - 180), cut.framing_deg - 8, cut.framing_deg + 25)
        ends_mm = (cut.length_mm - 130) * (0.85 + 0.15 * inward) + rng.normal(0, 9, len(inward))
        guides = hanging(girth, np.radians(azimuths_deg), top_mm, ends_mm, volume_mm * inward, cut.curl, rng)
        if index != 1:  # before the shoulder it fans out
            fan_mm = np.linspace(-1, 1, len(inward))[:, None] * rng.uniform(12, 26) + (
                1 - index
            ) * rng.uniform(-4, 14)
            guides.paths_mm[..., 0] += fan_mm * smoothstep(guides.paths_mm[..., 1], 60, 190)
        _rest_on(body_mm, guides.paths_mm, is_behind=index == 1)
        curtains.append(guides)
    return curtains


def hanging(
    girth: Girth,
    azimuths_rad: Array,
    top_mm: float,
    ends_mm: Array,
    volumes_mm: Array,
    curl: float,
    rng: np.random.Generator,
) -> Fibres:
    """Guides that leave the head where it is widest, and fall in waves."""
    count, along = len(azimuths_rad), np.linspace(0, 1, _HANGING_POINTS) ** 1.3
    heights_mm, azimuths = top_mm + along * (ends_mm[:, None] - top_mm), azimuths_rad[:, None]
    radii_mm = np.maximum.accumulate(girth.radii_mm(azimuths, np.minimum(heights_mm, 70)), 1)
    fallen = smoothstep(heights_mm, top_mm, 70)
    radii_mm += fallen * (volumes_mm[:, None] + rng.uniform(1, 5, (count, 1))) + 0.5
    radii_mm -= smoothstep(heights_mm, 50, 170) * rng.uniform(10, 24)
    phases = heights_mm / rng.uniform(14, 24) + np.cumsum(rng.normal(0, 0.3 + curl, (count, 1)), 0)
    waves_mm = fallen * (1.2 + 9 * min(curl, 0.7)) * np.array([np.sin(phases), np.cos(phases)])
    azimuths = azimuths + (waves_mm[0] + along**2 * rng.normal(0, 5, (count, 1))) / 90
    paths_mm = round_axis_mm(azimuths, heights_mm, radii_mm + 0.5 * waves_mm[1])
    normals = unit(paths_mm - SKULL_CENTRE_MM) * (1, 0, 1) + _DOWN * np.minimum(heights_mm[..., None] / 90, 0)
    normals = unit(normals + _DOWN * (0.1 + curl) * np.sin(phases)[..., None] * fallen[..., None])
    warmth = 0.36 - 0.2 * fallen + rng.normal(0, 0.035, (count, 1))
    return Fibres(
        paths_mm,
        normals,
        rng.lognormal(0, 0.16, (count, 1)),
        warmth,
        with_head=smoothstep(heights_mm, 210, 50),
    )


def _rest_on(body_mm: Array, paths_mm: Array, is_behind: bool) -> None:
    """Moves hair that would hang inside the chest or the back onto it."""
    toward, (x, y, z) = 1 if is_behind else -1, body_mm.T
    near = (y > 130) & (y < 450) & (np.abs(x) < 110) & (is_behind | (np.abs(x) > 55))
    outermost_mm = np.full(17, -1000.0)
    np.maximum.at(outermost_mm, ((y[near] - 130) / 20).astype(int), toward * z[near])
    clear_mm = np.interp(paths_mm[..., 1], 115 + 20 * np.arange(17), np.maximum.accumulate(outermost_mm)) + 9
    sunk_mm = np.maximum(clear_mm - toward * paths_mm[..., 2], 0) * smoothstep(paths_mm[..., 1], 50, 150)
    paths_mm[..., 2] += (
        toward * sunk_mm * 1.08
    )  # a little more for the deepest, so that they keep their order


def locks(guides: Fibres, spread_mm: float, curl: float, seed: int) -> Callable[[int], Fibres]:
    """Gives any number of strands, which start apart and draw together toward their guides' tips."""

    def grow(count: int) -> Fibres:
        points = guides.paths_mm.shape[1]
        draws = noise.normal(np.random.default_rng(seed), (count, 8 + 2 * points, 1))
        own, along = np.arange(count) % len(guides.paths_mm), np.linspace(0, 1, points, dtype=np.float32)
        tangents = unit(np.gradient(guides.paths_mm, axis=1) + 1e-6)
        frame = (guides.paths_mm, guides.normals, tangents, np.cross(tangents, guides.normals))
        paths_mm, normals, tangents, across = (each.astype(np.float32)[own] for each in frame)
        flyaway = 1 + 5 * (draws[:, 0] > 1.9)
        kinks = draws[:, 8:, 0].reshape(count, 2, points) * np.float32(0.15 + 2.4 * curl**2)
        aside_mm = (
            spread_mm * draws[:, 1] * (1 - 0.45 * along)
            + flyaway * 1.3 * draws[:, 2] * along**2
            + kinks[:, 0]
        )
        above_mm = np.abs(draws[:, 3] * (0.6 + flyaway * along) + kinks[:, 1] * along)
        ahead_mm = spread_mm * draws[:, 4] * (0.6 + along)
        paths_mm += (
            aside_mm[..., None] * across + above_mm[..., None] * normals + ahead_mm[..., None] * tangents
        )

        def inherited(values: Array | float) -> Array:
            return np.broadcast_to(values, guides.paths_mm.shape[:2]).astype(np.float32)[own]

        return Fibres(
            paths_mm,
            normals + (0.2 * draws[:, 5])[..., None] * across,
            inherited(guides.shades) * np.exp(0.18 * draws[:, 6]),
            inherited(guides.warmth) - 0.012 * np.minimum(above_mm, 8),
            with_head=inherited(guides.with_head),
        )

    return grow
