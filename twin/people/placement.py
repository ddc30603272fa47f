"""Where subjects stand when a scene leaves it open: anywhere that keeps each face in every view."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.person import Person
from eyeshine.twin.scene import Subject

_CANDIDATES = 300
_ARRANGEMENTS = 30
_MARGIN_PX = 4.0
_MAX_OFF_AXIS_RAD = np.radians(25)
_SIDES = [f"{side}_{part}" for side in ("right", "left") for part in ("zygoma", "brow_outer", "cheekbone")]
FACE_OUTLINE = ("forehead", "chin", "nose_tip", *_SIDES)
# Boxes round a head and a body, from the middle of the skull: half width, top and bottom in mm.
_SILHOUETTE_MM = ((105, -150, 150), (270, 130, 2000))
_SKULL_MM = (0, 15, 70)
_BODY_DEPTH_MM = 300  # a head any closer in front of someone would be sunk in their chest


@dataclass(frozen=True, eq=False)
class Stance:
    subject: Subject
    pose: Transform  # with the head's origin at zero
    face_mm: Array  # the points to keep in view, in that pose


def place(people: list[Person], cameras: list[Camera], rng: np.random.Generator) -> list[Array]:
    """The head's origin for each person. Where no place shows every face whole, the best one found."""
    poses = [person.movement.poses(0.0)[0] for person in people]
    faces = [
        pose.apply([person.head.points_mm[name] for name in FACE_OUTLINE])
        for person, pose in zip(people, poses, strict=True)
    ]
    stances = list(map(Stance, (person.subject for person in people), poses, faces))
    return arrange(stances, cameras, rng)


def arrange(people: list[Stance], cameras: list[Camera], rng: np.random.Generator) -> list[Array]:
    poses, faces = [person.pose for person in people], [person.face_mm for person in people]
    options = [
        _places_in_view(person, face, cameras, rng) for person, face in zip(people, faces, strict=True)
    ]
    best: tuple[float, list[Array]] = (np.inf, [])
    for _ in range(_ARRANGEMENTS):
        chosen: dict[int, Array] = {}
        total = 0
        for index in np.argsort([person.subject.distance_mm for person in people], kind="stable"):
            candidates = rng.permutation(options[index])
            hidden = np.zeros(len(candidates), int)
            for nearer, position in chosen.items():
                skull = position + poses[nearer].apply(_SKULL_MM)
                hidden += _hidden(candidates[:, None] + faces[index], skull, cameras).sum(1)
                if candidates[0, 2] - position[2] < _BODY_DEPTH_MM:
                    skulls = candidates[:, None] + poses[index].apply(_SKULL_MM)
                    hidden += _hidden(position + faces[nearer], skulls, cameras).sum(1)
            chosen[int(index)], total = candidates[hidden.argmin()], total + hidden.min()
        if total < best[0]:
            best = (total, [chosen[index] for index in range(len(people))])
        if not total:
            break
    return best[1]


def _places_in_view(person: Stance, face_mm: Array, cameras: list[Camera], rng: np.random.Generator) -> Array:
    subject, narrowest = person.subject, min(cameras, key=lambda camera: camera.field_deg[0])
    camera = cameras[0] if cameras[0].field_deg[0] < 1.3 * narrowest.field_deg[0] else narrowest
    # At the edge of a wide lens, a person who faces along z would show it little but an ear.
    reach_px = np.tan(_MAX_OFF_AXIS_RAD) * camera.focal_px
    low = np.maximum(camera.principal_px - reach_px, 0)
    high = np.minimum(camera.principal_px + reach_px, camera.shape[::-1])
    rays = camera.rays(rng.uniform(low, high, (_CANDIDATES, 2)))
    places = camera.centre_mm + rays / np.maximum(rays[:, 2:], 0.05) * (
        subject.distance_mm - camera.centre_mm[2]
    )
    for axis, fixed in enumerate((subject.x_mm, subject.eye_level_mm, subject.distance_mm)):
        if fixed is not None:
            places[:, axis] = fixed
    seen = sum(each.sees(places[:, None] + face_mm, _MARGIN_PX).sum(1) for each in cameras)
    return places[seen == np.max(seen)]


def _hidden(points_mm: Array, skull_mm: Array, cameras: list[Camera]) -> Array:
    hidden = np.zeros(np.broadcast_shapes(points_mm.shape, skull_mm.shape)[:-1], bool)
    for eye in (camera.centre_mm for camera in cameras):
        offsets = points_mm - eye
        beside = eye + offsets * ((skull_mm[..., 2:] - eye[2]) / offsets[..., 2:]) - skull_mm
        for half_width, top, bottom in _SILHOUETTE_MM:
            hidden |= (
                (np.abs(beside[..., 0]) < half_width) & (beside[..., 1] > top) & (beside[..., 1] < bottom)
            )
    return hidden
