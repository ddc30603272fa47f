"""Chooses a subject's head, hair, eyes and clothes, and makes a person of them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from eyeshine.hardware.support.randomness import random_stream
from eyeshine.twin.environment import Environment
from eyeshine.twin.people import reflex
from eyeshine.twin.people.accessories import Wardrobe
from eyeshine.twin.people.body import WARMTH, Body, build_body
from eyeshine.twin.people.collars import collar, draw_neckline
from eyeshine.twin.people.expressions import draw_expression
from eyeshine.twin.people.eye_builds import draw_eye_builds
from eyeshine.twin.people.eyes import EyeOptics
from eyeshine.twin.people.eyewear import SpectacleLens, fit_eyewear
from eyeshine.twin.people.folds import Folds
from eyeshine.twin.people.hair.coverage import hair_maps
from eyeshine.twin.people.hair.grooming import Groomer, Hair
from eyeshine.twin.people.hair.haircut import draw_haircut
from eyeshine.twin.people.hats import Hat
from eyeshine.twin.people.head.scanned import MeshHead
from eyeshine.twin.people.head.shape import parametric_head
from eyeshine.twin.people.head.skull import Skull
from eyeshine.twin.people.motion.movement import Movement
from eyeshine.twin.people.motion.passing_hand import PassingHand
from eyeshine.twin.people.motion.recorded import at_its_start
from eyeshine.twin.people.person import Person, Skin
from eyeshine.twin.people.posture import Posture, Seating
from eyeshine.twin.people.tissues import returned
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.people.warmth import forehead_warmth
from eyeshine.twin.rendering.surfaces import Air, Material, Worn
from eyeshine.twin.scene import HATS, Stream, Subject
from eyeshine.twin.script import written_steps

SUNGLASSES_VISIBLE_TRANSMISSION = 0.15
PUPILS_MM = (1.8, 8.8)
_HAND_PER_STATURE_MM = 1 / 1900  # of the asset's hand, whose length is then 0.108 of stature
PHONE_WARMER_K = 7.0  # than the air (assumed)


def draw_person(
    subject: Subject, environment: Environment, wavelength_nm: int, stream: Stream, seed: int
) -> Person:
    sitting, subject, mesh = partial(random_stream, seed), at_its_start(subject), _mesh_of(subject)
    if mesh and mesh.skin:  # a scan has hair of its own
        subject = subject.model_copy(update={"hair": "bald", "beard": "none"})
    identity = int(sitting("identity").integers(2**31)) if subject.identity is None else subject.identity
    traits, worn = Traits.of(stream, identity, subject), set(subject.occluder)
    air = Air(environment.air_c, environment.wind_m_s, subject.core_c, subject.outdoors_c, subject.indoors_s)
    head, grooming = mesh or parametric_head(traits), sitting("body")
    hat = next((Hat.drawn(kind, sitting("hat")) for kind in worn & HATS), None)
    cut = draw_haircut(traits, sitting("haircut"), under_hat=hat is not None)
    maps, (neckline, collar_kind) = hair_maps(traits, cut, grooming), draw_neckline(sitting("neckline"))
    strengths = draw_expression(subject.expression, list(head.actions_mm), sitting("expression"))
    body, with_head = build_body(
        head, maps, Folds.of(traits, strengths), neckline, traits, subject, air, wavelength_nm, grooming
    )
    expression_mm, reflectance = head.offsets_mm(strengths), traits.skin_reflectance(wavelength_nm)
    groomer = Groomer(
        head, body.vertices_mm, body.attributes[:, WARMTH], traits, air, wavelength_nm, sitting("locks")
    )
    body, parts = replace(body, vertices_mm=body.vertices_mm + expression_mm), []
    if mesh and mesh.skin:
        skin = Skin(
            mesh.skin.over(body, reflectance), head.vertices_mm, head.masks["head"], mesh.skin.sources
        )
        hair = groomer.lock_alone(cut) if "hair" in worn else Hair()
    else:
        skin = Skin(body, body.vertices_mm, with_head, slice(None))
        hair = groomer.hair(cut, maps, hat.rim_mm if hat else None, worn)
        assert isinstance(body.material, Body)
        sewn = collar(
            head, body.vertices_mm, with_head, neckline, collar_kind, body.material.cloth, sitting("collar")
        )
        parts += [sewn] if sewn else []

    movement = Movement(subject, seed)
    parts += _accessories(Wardrobe(head, body, traits, air, wavelength_nm), hat, subject, sitting)
    lenses: list[SpectacleLens] = []
    if subject.eyewear:
        frame, lenses = fit_eyewear(subject.eyewear, head, air, sitting("eyewear"))
        parts.append(Worn(frame))
    return Person(
        subject=subject,
        traits=traits,
        movement=movement,
        head=head,
        expression_mm=expression_mm,
        skin=skin,
        optics=_eye_optics(subject, traits, environment, air, wavelength_nm, sitting("eyes")),
        eye_builds=draw_eye_builds(traits.rng("eye builds")),
        hair=hair,
        worn=parts,
        lenses=lenses,
        hand=PassingHand(movement.hand, reflectance, air, sitting("passing hand")),
    )


def with_posture(person: Person, seating: Seating | None, air_c: float) -> Person:
    """Once they have their place. One who only stands there needs none."""
    if not seating and not any(
        step.hold or step.lean_deg or step.look_at for _, step in written_steps(person.subject.script)
    ):
        return person
    phone = Material(0.07, air_c + PHONE_WARMER_K, gloss=0.03, shininess=300)
    scale = _HAND_PER_STATURE_MM * person.traits.stature_mm
    return replace(
        person, posture=Posture(person.head, person.skin.rest_mm, seating, scale, person.hand.material, phone)
    )


def with_pupils_following(
    person: Person, usual_lux: float, recent_lux: Callable[[float], list[float]]
) -> Person:
    """Their size in the usual light is the one that was drawn."""
    if person.subject.pupil_mm:
        return person

    def typical_mm(lux: float) -> float:
        return reflex.pupil_diameter_mm(lux * _passed_to_eyes(person.subject), person.traits.age_years)

    def pupil_mm(time_s: float) -> float:
        scale = np.mean(list(map(typical_mm, recent_lux(time_s)))) / typical_mm(usual_lux)
        return float(np.clip(scale * person.optics.pupil_mm, *PUPILS_MM))

    return replace(person, pupil_mm=pupil_mm)


def _passed_to_eyes(subject: Subject) -> float:
    is_shaded = subject.eyewear is not None and subject.eyewear.kind == "sunglasses"
    return SUNGLASSES_VISIBLE_TRANSMISSION if is_shaded else 1.0


def _accessories(
    wardrobe: Wardrobe, hat: Hat | None, subject: Subject, sitting: Callable[..., np.random.Generator]
) -> list[Worn]:
    makers = {"mask": wardrobe.mask, "hand": wardrobe.hand}
    parts = [make(sitting(name)) for name, make in makers.items() if name in subject.occluder]
    if hat:
        parts.append(
            hat.on(Skull.of(wardrobe.head, wardrobe.body.vertices_mm), wardrobe.air, sitting("hat", "cloth"))
        )
    if subject.earrings:
        parts.append(wardrobe.earrings(sitting("earrings")))
    return list(map(Worn, parts))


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
    typical_mm = reflex.pupil_diameter_mm(
        environment.ambient_lux * _passed_to_eyes(subject), traits.age_years
    )
    pupil_mm = typical_mm + rng.normal(0, 0.8) * min(typical_mm / 5, 1) + sitting.normal(0, 0.2)
    return EyeOptics(
        pupil_mm=subject.pupil_mm or float(np.clip(pupil_mm, *PUPILS_MM)),
        iris_mm=rng.normal(11.7, 0.4),
        iris_reflectance=rng.uniform(0.12, 0.26),
        sclera_reflectance=returned("sclera", wavelength_nm) * rng.uniform(0.85, 1.15),
        fundus_return=returned("fundus", wavelength_nm) * rng.lognormal(0, 0.5) * subject.reflex_gain,
        focus_dioptres=max(rng.normal(1.5, 0.8), 0.0),
        cornea_c=float(air.surface_c(forehead_warmth(traits) + rng.normal(-0.015, 0.03))),
        corners_k=rng.uniform(0.1, 0.8),
        iris_pattern=rng.uniform(0, 500),
    )
