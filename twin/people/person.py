"""One subject as they are for a sitting, to be posed at any moment."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.face.gaze import gaze_angles_deg, gaze_direction
from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.eyes import Eye, EyeBuild, EyeOptics, eyeball
from eyeshine.twin.people.eyewear import SpectacleLens
from eyeshine.twin.people.hair.grooming import Hair
from eyeshine.twin.people.head.contours import contour_weights
from eyeshine.twin.people.head.lids import OUTER_COLUMN
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.head.template import MARGIN_RING, template
from eyeshine.twin.people.motion.movement import Movement
from eyeshine.twin.people.motion.passing_hand import PassingHand
from eyeshine.twin.people.posture import Posture
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.rendering.strands import Strands
from eyeshine.twin.rendering.surfaces import Part, Worn, between_poses
from eyeshine.twin.scene import Subject

VERGENCE_DEG = 1.0  # of each eye, unless a script gives them a target


@dataclass(frozen=True, eq=False)
class Posed:
    """All in the rig frame."""

    time_s: float
    rig_from_head: Transform
    rig_from_body: Transform
    skin: Part
    eyes: list[Part]  # the right and the left
    covering: list[Part]  # the mass of hanging hair, all that is worn, and a hand before the face
    hair: Hair
    lenses: list[SpectacleLens]
    landmarks_mm: dict[str, Array]  # the eyes come first
    contours_mm: Array  # of CONTOUR_POINTS
    gaze_deg: Array
    lids_closed: float
    optics: EyeOptics

    @property
    def parts(self) -> list[Part]:
        return [self.skin, *self.eyes, *self.covering]

    def apparent_pupils_mm(self, camera_mm: Array) -> Array:
        """Where a NIR camera sees the pupils, through any spectacles."""
        pupils = [self.landmarks_mm[eye] for eye in EYES]
        for index, lens in enumerate(self.lenses):
            pupils[index] = lens.apparent_mm(pupils[index], camera_mm)
        return np.array(pupils)

    def strands(self, footprint_mm: float, through_lenses_to_mm: Array | None) -> Strands:
        """For pixels of this size. A NIR camera gives its place, and gets them as spectacles show them."""
        several = []
        for growth, strands in self.hair.strands(
            self.skin.vertices_mm, self.rig_from_head, self.rig_from_body, footprint_mm
        ):
            for lens in self.lenses:
                if through_lenses_to_mm is None or not growth.is_by_eyes:
                    break
                points_mm, is_behind = lens.shown(strands.points_mm, through_lenses_to_mm, steps=1)
                dimmed = strands.reflectances * np.where(is_behind, lens.transmission**2, 1).astype(
                    np.float32
                )
                strands = replace(strands, points_mm=points_mm.astype(np.float32), reflectances=dimmed)
            several.append(strands)
        return Strands.joined(several)


@dataclass(frozen=True, eq=False)
class Skin:
    part: Part
    rest_mm: Array  # where each of the head's vertices lies, with hair, clothes and expression
    with_head: Array  # how far each turns with the head
    sources: Array | slice  # for each of the part's vertices, which of those it is


@dataclass(frozen=True, eq=False)
class Person:
    """The parts are in the head frame. `assembly.draw_person` chooses them."""

    subject: Subject
    traits: Traits
    movement: Movement
    head: Head
    expression_mm: Array  # how far it moves each of the head's vertices
    skin: Skin
    optics: EyeOptics
    eye_builds: list[EyeBuild]
    hair: Hair
    worn: list[Worn]
    lenses: list[SpectacleLens]
    hand: PassingHand
    posture: Posture | None = None  # of one who sits or follows a script
    pupil_mm: Callable[[float], float] | None = None  # by time, where the light changes

    def at(self, time_s: float, position_mm: Array) -> Posed:
        placed = Transform(translation_mm=position_mm)
        head, body = (placed @ pose for pose in self.movement.poses(time_s))
        posed = self.posed(time_s, head, body, placed @ self.movement.resting_body if self.posture else None)
        return replace(posed, covering=[*posed.covering, *self.hand.parts(time_s, head.translation_mm)])

    def posed(
        self,
        time_s: float,
        rig_from_head: Transform,
        rig_from_body: Transform,
        resting_body: Transform | None = None,
    ) -> Posed:
        """Without `resting_body` the person is out of their place, and stands with their arms down."""
        (gaze_deg, focus_mm), closed = self.movement.sight(time_s), self.movement.lids_closed(time_s)
        optics = replace(self.optics, pupil_mm=self.pupil_mm(time_s)) if self.pupil_mm else self.optics
        skin_mm = self.skin.rest_mm + self.head.offsets_mm(self.movement.mouth_actions(time_s))
        if self.head.lids:
            skin_mm = self.head.lids.shaped(skin_mm, self.head.eye_centres_mm, closed, gaze_deg[1])
        actions_mm, margins_mm = skin_mm - self.skin.rest_mm, self._upper_margins_mm(skin_mm)
        covering = [each.posed(rig_from_head, rig_from_body) for each in (*self.hair.masses, *self.worn)]
        if self.posture and resting_body:
            holding = self.movement.acting.holding(time_s) if self.movement.acting else None
            covering += self.posture.apply(
                skin_mm, time_s, holding, (rig_from_head, rig_from_body, resting_body)
            )
        skin_mm = between_poses(skin_mm, rig_from_head, rig_from_body, self.skin.with_head)
        eyes = self._eyes(rig_from_head, optics, self._converged_deg(gaze_deg, focus_mm), margins_mm)
        landmarks = {name: eye.pupil_centre_mm for name, eye in zip(EYES, eyes, strict=True)}
        offsets = self.expression_mm + actions_mm
        for name, point in self.head.points_mm.items():
            if not name.endswith("cornea"):
                vertex = self.head.landmark_vertices.get(name)
                landmarks[name] = rig_from_head.apply(point if vertex is None else point + offsets[vertex])
        moved_mm = contour_weights() @ offsets if self.head.landmark_vertices else 0.0
        balls, is_covered = list(map(eyeball, eyes)), self.head.covers_eyes
        return Posed(
            time_s=time_s,
            rig_from_head=rig_from_head,
            rig_from_body=rig_from_body,
            skin=replace(self.skin.part, vertices_mm=skin_mm[self.skin.sources]),
            eyes=[replace(ball, triangles=ball.triangles[:0]) for ball in balls] if is_covered else balls,
            covering=covering,
            hair=self.hair,
            lenses=[lens.moved(rig_from_head) for lens in self.lenses],
            landmarks_mm=landmarks,
            contours_mm=rig_from_head.apply(self.head.contours_mm + moved_mm),
            gaze_deg=gaze_deg,
            lids_closed=1.0 if is_covered else closed,
            optics=optics,
        )

    def _upper_margins_mm(self, skin_mm: Array) -> list[Array | None]:
        if not self.head.lids:
            return [None, None]
        return list(
            skin_mm[template().lid_grids[:, MARGIN_RING, : OUTER_COLUMN + 1]]
            - self.head.eye_centres_mm[:, None]
        )

    def _eyes(
        self,
        rig_from_head: Transform,
        optics: EyeOptics,
        aims_deg: list[Array],
        margins_mm: list[Array | None],
    ) -> list[Eye]:
        return [
            Eye(
                optics=optics,
                build=build,
                rig_from_socket=rig_from_head @ Transform(translation_mm=centre_mm),
                socket_from_gaze=Transform.from_angles((*aim_deg, 0)),
                upper_lid_mm=margin_mm,
            )
            for centre_mm, build, aim_deg, margin_mm in zip(
                self.head.eye_centres_mm, self.eye_builds, aims_deg, margins_mm, strict=True
            )
        ]

    def _converged_deg(self, gaze_deg: Array, focus_mm: float | None) -> list[Array]:
        """The yaw and pitch of each eye."""
        if focus_mm is None:
            return [gaze_deg + np.array([inward * VERGENCE_DEG, 0]) for inward in (-1, 1)]
        return [gaze_angles_deg(focus_mm * gaze_direction(gaze_deg) - at) for at in self.head.eye_centres_mm]
