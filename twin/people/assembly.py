"""Chooses a subject's head, hair, eyes and clothes, and makes a person of them."""

from dataclasses import replace
from functools import partial

import numpy as np

from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin.people import reflex
from eyeshine.twin.people.accessories import Wardrobe
from eyeshine.twin.people.body import build_body
from eyeshine.twin.people.expressions import draw_expression
from eyeshine.twin.people.eye_builds import draw_eye_builds
from eyeshine.twin.people.eyes import SCLERA_REFLECTANCE, EyeOptics
from eyeshine.twin.people.eyewear import SpectacleLens, fit_eyewear
from eyeshine.twin.people.hair import grow_hair
from eyeshine.twin.people.head.scanned import MeshHead
from eyeshine.twin.people.head.shape import parametric_head
from eyeshine.twin.people.motion.movement import Movement
from eyeshine.twin.people.motion.passing_hand import PassingHand
from eyeshine.twin.people.motion.recorded import at_its_start
from eyeshine.twin.people.person import Person, Skin
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.people.warmth import forehead_warmth
from eyeshine.twin.rendering.surfaces import Air
from eyeshine.twin.scene import Environment, Stream, Subject

SUNGLASSES_VISIBLE_TRANSMISSION = 0.15


def draw_person(
    subject: Subject, environment: Environment, wavelength_nm: int, stream: Stream, seed: int
) -> Person:
    sitting, subject, mesh = partial(random_stream, seed), at_its_start(subject), _mesh_of(subject)
    if mesh and mesh.skin:  # a scan has hair of its own
        subject = subject.model_copy(update={"hair": "bald", "beard": "none"})
    identity = int(sitting("identity").integers(2**31)) if subject.identity is None else subject.identity
    traits, air = Traits.of(stream, identity, subject), Air(environment.air_c, environment.wind_m_s)
    head, grooming = mesh or parametric_head(traits), sitting("body")
    hair = grow_hair(traits, grooming)
    body, collar = build_body(head, hair, traits, subject, air, wavelength_nm, grooming)
    strengths = draw_expression(subject.expression, list(head.actions_mm), sitting("expression"))
    expression_mm, reflectance = head.offsets_mm(strengths), traits.skin_reflectance(wavelength_nm)
    body = replace(body, vertices_mm=body.vertices_mm + expression_mm)
    skin = Skin(body, body.vertices_mm, slice(None))
    if mesh and mesh.skin:
        skin, collar = Skin(mesh.skin.over(body, reflectance), head.vertices_mm, mesh.skin.sources), None

    wardrobe, movement = Wardrobe(head, body, traits, air, wavelength_nm), Movement(subject, seed)
    locks, on_head = wardrobe.loose_hair(subject.occluder == "hat", sitting("locks")), []
    occluders = {
        "mask": wardrobe.mask,
        "hat": wardrobe.hat,
        "hair": wardrobe.lock_of_hair,
        "hand": wardrobe.hand,
    }
    if subject.occluder != "none":
        on_head.append(occluders[subject.occluder](sitting("occluder")))
    if subject.earrings:
        on_head.append(wardrobe.earrings(sitting("earrings")))
    lenses: list[SpectacleLens] = []
    if subject.eyewear:
        frame, lenses = fit_eyewear(subject.eyewear, head, air, sitting("eyewear"))
        on_head.append(frame)
    return Person(
        subject=subject,
        traits=traits,
        movement=movement,
        head=head,
        expression_mm=expression_mm,
        skin=skin,
        optics=_eye_optics(subject, traits, environment, air, wavelength_nm, sitting("eyes")),
        eye_builds=draw_eye_builds(traits.rng("eye builds")),
        hair=[locks] if locks else [],
        on_head=on_head,
        on_shoulders=[collar] if collar else [],
        lenses=lenses,
        hand=PassingHand(movement.hand, reflectance, air, sitting("passing hand")),
    )


def _mesh_of(subject: Subject) -> MeshHead | None:
    if subject.mesh is None:
        return None
    from eyeshine.twin.people.head.from_file import read_head  # trimesh is slow to import

    return read_head(subject.mesh)


def _eye_optics(
    subject: Subject,
    traits: Traits,
    environment: Environment,
    air: Air,
    wavelength_nm: int,
    sitting: np.random.Generator,
) -> EyeOptics:
    """Personal spreads are assumed."""
    rng = traits.rng("eyes")
    shaded = subject.eyewear is not None and subject.eyewear.kind == "sunglasses"
    lux = environment.ambient_lux * (SUNGLASSES_VISIBLE_TRANSMISSION if shaded else 1)
    typical_mm = reflex.pupil_diameter_mm(lux, traits.age_years)
    pupil_mm = typical_mm + rng.normal(0, 0.8) * min(typical_mm / 5, 1) + sitting.normal(0, 0.2)
    return EyeOptics(
        pupil_mm=subject.pupil_mm or float(np.clip(pupil_mm, 1.8, 8.8)),
        iris_mm=rng.normal(11.7, 0.4),
        iris_reflectance=rng.uniform(0.15, 0.30),
        sclera_reflectance=SCLERA_REFLECTANCE[wavelength_nm] * rng.uniform(0.9, 1.1),
        fundus_return=reflex.FUNDUS_RETURN[wavelength_nm] * rng.lognormal(0, 0.4) * subject.reflex_gain,
        focus_dioptres=max(rng.normal(1.5, 0.8), 0.0),
        cornea_c=float(air.surface_c(forehead_warmth(traits) + rng.normal(-0.015, 0.03))),
        corners_k=rng.uniform(0.1, 0.8),
    )
