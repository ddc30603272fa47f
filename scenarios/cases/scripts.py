"""What a scene's scripts ask of its case: targets within reach, and captures for as long as they last."""

import numpy as np

from eyeshine.hardware.rig.description import Rig
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.documents import Document, Key, SettingError
from eyeshine.twin.people.motion.aiming import Aiming
from eyeshine.twin.room.car.seats import MEDIAN_STATURE_MM, seated_origin_mm
from eyeshine.twin.scene import Scene
from eyeshine.twin.script import duration_s


def check_scripts(document: Document, at: Key, scene: Scene, rig: Rig) -> None:
    for place, subject in enumerate(scene.subjects):
        if subject.script:
            try:
                Aiming(subject, _usual_origin_mm(scene, rig, place), scene.environment.true_zones(rig)).check(
                    subject.script
                )
            except SettingError as error:
                raise document.error([*at, "subjects", place, "script", *error.key], str(error)) from error


def scripted_s(scene: Scene) -> float:
    return max((duration_s(subject.script) for subject in scene.subjects), default=0.0)


def _usual_origin_mm(scene: Scene, rig: Rig, place: int) -> Array:
    """What the scene leaves open is taken at its middle."""
    subject = scene.subjects[place]
    if scene.environment.place == "car":
        stature_mm = subject.stature_mm or MEDIAN_STATURE_MM
        return seated_origin_mm(subject, place, scene.environment.side_for(rig), stature_mm, np.zeros(3))
    return np.array([subject.x_mm or 0.0, subject.eye_level_mm or 0.0, subject.distance_mm])
