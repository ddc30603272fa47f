"""Warm and shiny things before the wall, and a bed."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.template import template
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.surfaces import Material, Part, Samples
from eyeshine.twin.room.wall import Wall

_PLACEMENT_TRIES = 20
_HEAD_RADIUS_MM = 150.0


def build_clutter(
    count: int,
    wall: Wall,
    cameras: list[Camera],
    faces_mm: list[Array],
    air_c: float,
    rng: np.random.Generator,
) -> list[Part]:
    """Objects anywhere in the first camera's view, short of hiding a face from any."""
    parts, camera, eyes_mm = [], cameras[0], [each.centre_mm for each in cameras]
    for _ in range(count):
        kind = _KINDS[rng.integers(len(_KINDS))]
        (vertices, triangles), material = kind(air_c, rng)
        radius = np.linalg.norm(vertices, axis=1).max()
        for _ in range(_PLACEMENT_TRIES):
            ray = camera.rays(rng.uniform((0, 0), (camera.width_px, camera.height_px)))
            depth_mm = rng.uniform(min(500 + 2.5 * radius, wall.distance_mm), wall.distance_mm)
            place = eyes_mm[0] + ray / max(ray[2], 0.2) * max(depth_mm - eyes_mm[0][2], 300.0)
            if not any(_hides(place - eye, radius, face - eye) for face in faces_mm for eye in eyes_mm):
                pose = Transform.from_angles(rng.normal(0, (25, 5, 5)), place)
                parts.append(Part.of(vertices, triangles, material).moved(pose))
                break
    return parts


def build_bed(pose: Transform, position_mm: Array, air_c: float, rng: np.random.Generator) -> list[Part]:
    """A pillow, a mattress and a blanket up to the shoulders, square to the rig. All values are assumed."""
    skull_mm = position_mm + pose.apply([0, 10, 75])

    def cloth(warmth: float) -> Material:
        return Material(rng.uniform(0.5, 0.8), air_c + warmth * (34 - air_c), grain_mm=(70, 50), grain_k=1.0)

    pieces = (
        (shapes.ellipsoid((330, 230, 75)), (rng.normal(0, 60), 0, 115), cloth(rng.uniform(0.2, 0.6))),
        (shapes.box((600, 1100, 60)), (0, 800, 270), cloth(0.1)),
        (shapes.ellipsoid((420, 700, 220)), (0, rng.uniform(850, 950), 40), cloth(rng.uniform(0.2, 0.5))),
    )
    return [
        Part.of(*mesh, material).moved(Transform(translation_mm=skull_mm + at))
        for mesh, at, material in pieces
    ]


def _hides(place_mm: Array, radius_mm: float, face_mm: Array) -> bool:
    gap = np.linalg.norm(place_mm[:2] / place_mm[2] - face_mm[:2] / face_mm[2])
    in_front = place_mm[2] - radius_mm < face_mm[2] + 2 * _HEAD_RADIUS_MM
    return bool(in_front and gap < (radius_mm + 60) / place_mm[2] + _HEAD_RADIUS_MM / face_mm[2])


_Thing = tuple[shapes.Mesh, Material]


def _mug(air_c: float, rng: np.random.Generator) -> _Thing:
    cup = shapes.lathe(np.array([0.1, 38, 41, 42, 42, 38]), np.array([48, 48, 44, 0, -48, -48.0]))
    turn = np.linspace(-np.pi / 2, np.pi / 2, 8)
    handle = shapes.tube(np.column_stack([40 + 28 * np.cos(turn), 28 * np.sin(turn), 0 * turn]), 6)
    return shapes.joined([cup, handle]), Material(
        0.7, rng.uniform(30, 70), 0.05, 300, grain_mm=(60, 25), grain_k=1.5
    )


def _radiator(air_c: float, rng: np.random.Generator) -> _Thing:
    vertices, triangles = shapes.box((18, rng.uniform(150, 280), 35))
    fins = int(rng.integers(4, 10))
    meshes = [(vertices + np.array([50 * (fin - fins / 2), 0, 0]), triangles) for fin in range(fins)]
    return shapes.joined(meshes), Material(
        0.75, rng.uniform(30, 60), 0.04, 100, grain_mm=(200, 150), grain_k=2.0
    )


def _screen(air_c: float, rng: np.random.Generator) -> _Thing:
    size = rng.uniform(70, 260)
    glass = Material(0.05, air_c + rng.uniform(4, 16), 0.04, 800, grain_mm=(60, 60), grain_k=1.2)
    return shapes.box((size, size * rng.uniform(0.55, 1.4), 15)), glass


def _warm_globe(air_c: float, rng: np.random.Generator) -> _Thing:
    """A lamp shade or a kettle: the size and the warmth of a head, which is what fools a detector."""
    radius, grain = rng.uniform(45, 120), rng.uniform(6, 30)
    material = Material(
        rng.uniform(0.2, 0.7), rng.uniform(28, 42), 0.04, 60, grain_mm=(grain, grain), grain_k=0.9
    )
    return shapes.ellipsoid((radius, radius * rng.uniform(0.9, 1.5), radius)), material


def _chrome(air_c: float, rng: np.random.Generator) -> _Thing:
    """Two knobs, about as far apart as eyes."""
    radius, gap = rng.uniform(4, 14), rng.uniform(25, 45)
    vertices, triangles = shapes.ellipsoid((radius, radius, radius), rings=7)
    knobs = shapes.joined([(vertices + np.array([side * gap, 0, 0]), triangles) for side in (-1, 1)])
    return knobs, Material(0.05, air_c, 0.7, 80, emissivity=0.1)


def _reflectors(air_c: float, rng: np.random.Generator) -> _Thing:
    """Beaded studs or tape, which are bright under the rings alone, as pupils are."""
    vertices, triangles = shapes.box((rng.choice([3, 4, 25]), rng.choice([3, 4, 120]), 1))
    gap = rng.uniform(28, 90)
    pair = shapes.joined([(vertices + np.array([side * gap, 0, 0]), triangles) for side in (-1, 1)])
    return pair, Material(0.4, air_c, retroreflectance=float(rng.choice([5, 30, 300])))


def _carton(air_c: float, rng: np.random.Generator) -> _Thing:
    width, height, depth = rng.uniform(40, 220, 3)
    return shapes.box((width, height, depth)), Material(rng.uniform(0.1, 0.8), air_c + rng.normal(0, 1.5))


def _bulb(air_c: float, rng: np.random.Generator) -> _Thing:
    radius = rng.uniform(15, 40)
    return shapes.ellipsoid((radius, radius * rng.choice([1.2, 8]), radius)), Material(
        0.6, rng.uniform(45, 130)
    )


def _hand(air_c: float, rng: np.random.Generator) -> _Thing:
    """Someone's bare hand and forearm, reaching into view."""
    vertices, triangles = template().hand
    turned = Transform.from_angles(rng.uniform(-1, 1, 3) * (90, 60, 180)).apply(vertices - (0, 100, 0))
    return (turned, triangles), Material(0.5, rng.uniform(29, 35), 0.03, grain_mm=(12, 18), grain_k=0.6)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Spotted(Material):
    pitch_mm: float
    radius_mm: float
    spots_c: float

    def temperature(self, samples: Samples) -> Array:
        gaps_mm = np.linalg.norm(samples.attributes[:, :2] % self.pitch_mm - self.pitch_mm / 2, axis=1)
        return np.where(gaps_mm < self.radius_mm, self.spots_c, super().temperature(samples))


def _perforated(air_c: float, rng: np.random.Generator) -> _Thing:
    """A hob or a heater's grille: cool discs on a warm ground are what spectacles look like."""
    pitch_mm = rng.uniform(30, 110)
    plate_c, spots_c = (rng.uniform(30, 45), air_c + rng.uniform(0, 6))[:: rng.choice([1, 1, -1])]
    radius_mm = pitch_mm * rng.uniform(0.2, 0.4)
    material = _Spotted(
        0.6, plate_c, grain_mm=(90, 90), grain_k=1.0, pitch_mm=pitch_mm, radius_mm=radius_mm, spots_c=spots_c
    )
    return shapes.box((rng.uniform(70, 250), rng.uniform(70, 200), 8)), material


_KINDS = (_mug, _radiator, _screen, _warm_globe, _chrome, _reflectors, _carton, _bulb, _hand, _perforated)
