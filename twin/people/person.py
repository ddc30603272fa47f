"""One subject, put together for a sitting and posed at any moment."""

from dataclasses import dataclass, replace

import numpy as np

from eyeshine.hardware.face.landmarks import EYES
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin.people import reflex
from eyeshine.twin.people.accessories import Wardrobe
from eyeshine.twin.people.body import build_body
from eyeshine.twin.people.expressions import draw_expression
from eyeshine.twin.people.eyes import SCLERA_REFLECTANCE, Eye, EyeOptics, eyeball
from eyeshine.twin.people.eyewear import SpectacleLens, fit_eyewear
from eyeshine.twin.people.head.shape import Head, parametric_head
from eyeshine.twin.people.motion.movement import Movement
from eyeshine.twin.people.motion.passing_hand import PassingHand
from eyeshine.twin.people.motion.recorded import at_its_start
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.people.warmth import forehead_warmth
from eyeshine.twin.rendering.surfaces import Air, Part
from eyeshine.twin.scene import Environment, Stream, Subject

VERGENCE_DEG = 1.0  # of each eye
SUNGLASSES_VISIBLE_TRANSMISSION = 0.15


@dataclass(frozen=True, eq=False)
class Posed:
    rig_from_head: Transform
    parts: list[Part]
    lenses: list[SpectacleLens]
    landmarks_mm: dict[str, Array]  # in the rig frame; the eyes come first
    gaze_deg: Array
    lids_closed: float

    def apparent_pupils_mm(self, camera_mm: Array) -> Array:
        """Where a NIR camera sees the pupils, through any spectacles."""
        pupils = [self.landmarks_mm[eye] for eye in EYES]
        for index, lens in enumerate(self.lenses):
            pupils[index] = lens.apparent_mm(pupils[index], camera_mm)
        return np.array(pupils)


class Person:
    def __init__(
        self, subject: Subject, environment: Environment, wavelength_nm: int, stream: Stream, seed: int
    ) -> None:
        def sitting(purpose: str) -> np.random.Generator:
            return random_stream(seed, purpose)

        subject = at_its_start(subject)
        identity = int(sitting("identity").integers(2**31)) if subject.identity is None else subject.identity
        self.subject, self.traits = subject, Traits.of(stream, identity, subject)
        self.head = _head(subject, self.traits)
        self.movement = Movement(subject, seed)
        air = Air(environment.air_c, environment.wind_m_s)
        self.optics = self._eye_optics(environment, air, wavelength_nm, sitting("eyes"))

        strengths = draw_expression(subject.expression, list(self.head.actions_mm), sitting("expression"))
        self._expression_mm = self._actions_mm(strengths)
        body, collar = build_body(self.head, self.traits, subject, air, wavelength_nm, sitting("body"))
        self._body = replace(body, vertices_mm=body.vertices_mm + self._expression_mm)

        wardrobe = Wardrobe(self.head, self._body, self.traits, air, wavelength_nm)
        hair = wardrobe.loose_hair(subject.occluder == "hat", sitting("locks"))
        self._worn, self._on_shoulders = [hair] if hair else [], [collar] if collar else []
        occluders = {
            "mask": wardrobe.mask,
            "hat": wardrobe.hat,
            "hair": wardrobe.lock_of_hair,
            "hand": wardrobe.hand,
        }
        if subject.occluder != "none":
            self._worn.append(occluders[subject.occluder](sitting("occluder")))
        if subject.earrings:
            self._worn.append(wardrobe.earrings(sitting("earrings")))
        skin_reflectance = self.traits.skin_reflectance(wavelength_nm)
        self._hand = PassingHand(self.movement.hand, skin_reflectance, air, sitting("passing hand"))
        self._lenses: list[SpectacleLens] = []
        if subject.eyewear:
            frame, self._lenses = fit_eyewear(subject.eyewear, self.head, air, sitting("eyewear"))
            self._worn.append(frame)

    def at(self, time_s: float, position_mm: Array) -> Posed:
        head, body = (Transform(translation_mm=position_mm) @ pose for pose in self.movement.poses(time_s))
        posed = self.posed(time_s, head, body)
        return replace(posed, parts=[*posed.parts, *self._hand.parts(time_s, head.translation_mm)])

    def posed(self, time_s: float, rig_from_head: Transform, rig_from_body: Transform) -> Posed:
        gaze_deg, closed = self.movement.gaze_deg(time_s), self.movement.lids_closed(time_s)
        # The lids follow the gaze up and down.
        lids = {"eyeBlink": closed, "eyeLookDown": gaze_deg[1] / 40, "eyeLookUp": -gaze_deg[1] / 30}
        lids_mm = self._actions_mm(
            {
                action + side: strength * (1 if action == "eyeBlink" else 1 - closed)
                for action, strength in lids.items()
                for side in ("Left", "Right")
            }
            | self.movement.mouth_actions(time_s)
        )
        skin = self._body.vertices_mm + lids_mm
        with_body = rig_from_body.apply(skin)
        skin = with_body + self.head.masks["head"][:, None] * (rig_from_head.apply(skin) - with_body)

        eyes = [
            eyeball(
                self.optics,
                rig_from_head @ Transform(translation_mm=centre),
                Transform.from_angles((gaze_deg[0] + inward * VERGENCE_DEG, gaze_deg[1], 0)),
            )
            for centre, inward in zip(self.head.eye_centres_mm, (-1, 1), strict=True)
        ]
        landmarks = {
            name: part.material.pupil_centre_mm
            for name, part in zip(EYES, eyes, strict=True)
            if isinstance(part.material, Eye)
        }
        offsets = self._expression_mm + lids_mm
        for name, point in self.head.points_mm.items():
            if not name.endswith("cornea"):
                vertex = self.head.landmark_vertices.get(name)
                landmarks[name] = rig_from_head.apply(point if vertex is None else point + offsets[vertex])
        return Posed(
            rig_from_head=rig_from_head,
            parts=[
                replace(self._body, vertices_mm=skin),
                *eyes,
                *(p.moved(rig_from_head) for p in self._worn),
                *(p.moved(rig_from_body) for p in self._on_shoulders),
            ],
            lenses=[lens.moved(rig_from_head) for lens in self._lenses],
            landmarks_mm=landmarks,
            gaze_deg=gaze_deg,
            lids_closed=closed,
        )

    def _actions_mm(self, strengths: dict[str, float]) -> Array:
        offsets = np.zeros(self.head.vertices_mm.shape, np.float32)
        for action, strength in strengths.items():
            if strength > 0 and action in self.head.actions_mm:
                offsets += np.float32(strength) * self.head.actions_mm[action]
        return offsets

    def _eye_optics(
        self, environment: Environment, air: Air, wavelength_nm: int, sitting: np.random.Generator
    ) -> EyeOptics:
        """Personal spreads are assumed."""
        rng, subject = self.traits.rng("eyes"), self.subject
        shaded = subject.eyewear is not None and subject.eyewear.kind == "sunglasses"
        lux = environment.ambient_lux * (SUNGLASSES_VISIBLE_TRANSMISSION if shaded else 1)
        typical_mm = reflex.pupil_diameter_mm(lux, self.traits.age_years)
        pupil_mm = typical_mm + rng.normal(0, 0.8) * min(typical_mm / 5, 1) + sitting.normal(0, 0.2)
        return EyeOptics(
            pupil_mm=subject.pupil_mm or float(np.clip(pupil_mm, 1.8, 8.8)),
            iris_mm=rng.normal(11.7, 0.4),
            iris_reflectance=rng.uniform(0.15, 0.30),
            sclera_reflectance=SCLERA_REFLECTANCE[wavelength_nm] * rng.uniform(0.9, 1.1),
            fundus_return=reflex.FUNDUS_RETURN[wavelength_nm] * rng.lognormal(0, 0.4) * subject.reflex_gain,
            focus_dioptres=max(rng.normal(1.5, 0.8), 0.0),
            cornea_c=float(air.surface_c(forehead_warmth(self.traits) + rng.normal(-0.015, 0.03))),
            corners_k=rng.uniform(0.1, 0.8),
        )


def _head(subject: Subject, traits: Traits) -> Head:
    if subject.mesh is None:
        return parametric_head(traits)
    from eyeshine.twin.people.head.from_file import read_head  # trimesh is slow to import

    return read_head(subject.mesh)
