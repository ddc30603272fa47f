"""Where the corneas mirror the rig's lamps in a frame."""

from itertools import compress
from typing import cast

import numpy as np

from eyeshine.hardware.camera import Camera
from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.geometry import unit
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.eyes import Eye
from eyeshine.twin.people.person import Posed
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.snapshot import Snapshot
from eyeshine.twin.truth.faces import in_sight, pixels_of
from eyeshine.twin.world import World


def glints_px(world: World, capture: Capture, subject: int, frame: str, posed: Posed) -> dict[str, Array]:
    """By eye, for a person as they are in that frame. What hides a glint is taken at the capture's time."""
    source, snapshot = capture.sources[frame], world.at(capture.time_s)
    camera, found_mm = world.cameras[source.camera], [list[Array]() for _ in EYES]
    for lamp in (lamp for light in source.lights for lamp in world.lamps[light]):
        for index in _showing(snapshot, camera, lamp, _eyes_of(snapshot.people[subject])):
            if (at_mm := _eyes_of(posed)[index].glint_mm(lamp, camera.centre_mm)) is not None:
                lens = posed.lenses[index] if posed.lenses else None
                found_mm[index].append(lens.apparent_mm(at_mm, camera.centre_mm) if lens else at_mm)
    return {
        eye: pixels_of(world, source.camera, np.reshape(own, (-1, 3)))
        for eye, own in zip(EYES, found_mm, strict=True)
    }


def _eyes_of(posed: Posed) -> list[Eye]:
    return [cast(Eye, ball.material) for ball in posed.eyes]


def _showing(snapshot: Snapshot, camera: Camera, lamp: Lamp, eyes: list[Eye]) -> list[int]:
    """Those eyes whose glint both the lamp and the camera reach."""
    glints_mm = {
        n: mm for n, eye in enumerate(eyes) if (mm := eye.glint_mm(lamp, camera.centre_mm)) is not None
    }
    points_mm = np.reshape([*glints_mm.values()], (-1, 3))
    shows = in_sight(snapshot, camera, points_mm)
    for end_mm in (camera.centre_mm, lamp.centre_mm):
        hits = snapshot.caster.trace(end_mm, unit(points_mm - end_mm))
        shows &= np.array(
            [snapshot.material_of(hit) is eyes[n] for hit, n in zip(hits, glints_mm, strict=True)], bool
        )
    return list(compress(glints_mm, shows))
