"""The whole truth of a capture."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from eyeshine.hardware.capture import Capture
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.face.orders import CONTOUR_ROWS
from eyeshine.hardware.face.truth import FaceTruth, Truth
from eyeshine.hardware.rig.faults import true_faults
from eyeshine.twin.people.person import Posed
from eyeshine.twin.truth.exposure import exposure_faults
from eyeshine.twin.truth.faces import glare_px, pixels_of, shown_s, truth_at
from eyeshine.twin.truth.glints import glints_px
from eyeshine.twin.truth.signal import nir_truth, thermal_face_snr
from eyeshine.twin.world import World


def truth_of(world: World, time_s: float, capture: Capture | None, with_faces: bool = True) -> Truth:
    """With no capture, the devices have failed."""
    faces = truth_at(world, time_s) if with_faces else []
    return Truth(
        faces=[_in_frames(world, capture, *each) for each in enumerate(faces)] if capture else faces,
        calibration=world.cameras,
        mirrored=tuple(name for name, camera in world.rig.cameras.items() if camera.faults.mirrored),
        faults=true_faults(world.rig),
        irradiance=world.irradiance,
        exposure_faults=exposure_faults(world, capture) if capture and capture.nir else {},
        events=tuple(event for event in world.events if event.is_open_at(time_s)),
    )


def _in_frames(world: World, capture: Capture, subject: int, face: FaceTruth) -> FaceTruth:
    """With all that depends on when each frame was taken, and on its pixels."""
    snapshot, frames_px, contours_px, glare = world.at(capture.time_s), {}, {}, {}
    posed_at = cache(partial(world.posed_one, subject))

    def posed_in(frame: str, time_s: float) -> Posed:
        """At the moment when that frame's rows with the face were exposed."""
        if world.people[subject].movement.is_still:
            return snapshot.people[subject]
        return posed_at(time_s + world.row_delay_s(capture.sources[frame].camera, subject, time_s))

    stamped = {name: posed_in(name, frame.time_s) for name, frame in capture.nir.items()}
    for name in capture.frames:
        source, posed = capture.sources[name], posed_in(name, shown_s(world, capture, name))
        camera, points_mm = world.cameras[source.camera], np.array(list(posed.landmarks_mm.values()))
        if camera.band == "nir":
            points_mm[: len(EYES)] = posed.apparent_pupils_mm(camera.centre_mm)
        if camera.band == "nir" and posed.lenses:
            spots_px = glare_px(
                stamped[name], camera, world.lamps_on(source.camera, source.lights, posed.time_s)
            )
            glare[name] = world.rig.cameras[source.camera].as_shown(spots_px)
        contours_px[name] = pixels_of(world, source.camera, posed.contours_mm)
        frames_px[name] = dict(
            zip(posed.landmarks_mm, pixels_of(world, source.camera, points_mm), strict=True)
        )
    nir = {
        name: nir_truth(world, capture, subject, name, stamped)
        for name in world.cameras.names("nir")
        if stamped
    }
    ibug68, *lids = (
        replace(contour, frames_px={name: own[rows] for name, own in contours_px.items()})
        for contour, rows in zip([face.ibug68, *face.lids.values()], CONTOUR_ROWS, strict=True)
        if contour
    )
    return replace(
        face,
        frames_px=frames_px,
        glare_px=glare,
        ibug68=ibug68,
        lids=dict(zip(EYES, lids, strict=True)),
        glints_px={name: glints_px(world, capture, subject, name, posed) for name, posed in stamped.items()},
        nir=nir,
        thermal_snr=thermal_face_snr(world, face),
    )
