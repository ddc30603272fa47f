"""The skin mesh with its hair and clothes, as one part."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.clothes import Cloth, collar, draw_pattern
from eyeshine.twin.people.complexion import complexion
from eyeshine.twin.people.hair import Hair
from eyeshine.twin.people.head import chart
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.people.warmth import fine_warmth, skin_warmth
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.surfaces import CORE_C, Air, Material, Part, Samples, vertex_normals
from eyeshine.twin.scene import Subject

# Columns of the part's attributes, after the canonical position.
_ALBEDO, _WARMTH, _CHARTED, _COVER_MM, _SCALP = 3, 4, 5, 6, 7
VEST_RETROREFLECTANCE = 300.0  # assumed


@dataclass(frozen=True, eq=False, kw_only=True)
class Body(Material):
    """Values at the vertices, scaled and offset by maps on the chart, except where cloth covers them."""

    albedo_maps: tuple[Array, Array]
    warmth_maps: tuple[Array, Array]
    hair_coverage: Array
    cloth: Cloth
    air: Air

    def albedo(self, samples: Samples) -> Array:
        return self._dressed(
            samples, self._skin(samples, _ALBEDO, self.albedo_maps), self.cloth.albedo(samples)
        )

    def glossiness(self, samples: Samples) -> Array:
        return self._dressed(samples, self.gloss * (1 - 0.75 * self.scalp_share(samples)), 0.0)

    def temperature(self, samples: Samples) -> Array:
        skin = self.air.surface_c(self._skin(samples, _WARMTH, self.warmth_maps))
        return self._dressed(samples, skin, self.cloth.temperature(samples))

    def returned(self, samples: Samples, lamp: Lamp) -> Array | float:
        if not self.cloth.retroreflectance:
            return 0.0
        across, down = np.abs(samples.attributes[:, 0]), samples.attributes[:, 1]
        stripes = ((np.abs(across - 105) < 25) | (np.abs(down - 430) < 25)) & (down < 455) & (across < 170)
        return self._dressed(samples, 0.0, stripes * self.cloth.returned(samples, lamp))

    def hair_share(self, samples: Samples) -> Array:
        coverage = noise.sample(self.hair_coverage, *chart.texels(samples.attributes))
        return coverage * samples.attributes[:, _CHARTED]

    @staticmethod
    def scalp_share(samples: Samples) -> Array:
        return samples.attributes[:, _SCALP]

    @staticmethod
    def cloth_share(samples: Samples) -> Array:
        return np.clip(samples.attributes[:, _COVER_MM] / 2, 0, 1)

    @staticmethod
    def _skin(samples: Samples, column: int, maps: tuple[Array, Array]) -> Array:
        texels = chart.texels(samples.attributes)
        scale, offset = (noise.sample(texture, *texels) for texture in maps)
        plain = samples.attributes[:, column]
        return plain + samples.attributes[:, _CHARTED] * (plain * (scale - 1) + offset)

    def _dressed(self, samples: Samples, skin: Array | float, cloth: Array | float) -> Array:
        return skin + self.cloth_share(samples) * (cloth - skin)


def build_body(
    head: Head,
    hair: Hair,
    traits: Traits,
    subject: Subject,
    air: Air,
    wavelength_nm: int,
    sitting: np.random.Generator,
) -> tuple[Part, Part | None]:
    """The body, and its collar."""
    rng, masks, canonical = traits.rng("skin"), head.masks, head.canonical_mm
    inner = smoothstep(masks["cavity"], 0.5, 0.9)
    charted = smoothstep(canonical[:, 1], 175, 145) * (1 - masks["ears"]) * (1 - masks["lips"]) * (1 - inner)

    albedo = traits.skin_reflectance(wavelength_nm) * (1 + masks["lips"] * rng.normal(-0.04, 0.05))
    albedo *= (1 - 0.55 * inner * (1 - masks["teeth"])) * (
        1 - masks["lashes"].clip(0, 1) * rng.uniform(0.55, 0.95)
    )
    # Little light comes back out of the nostrils and the ears' hollows.
    nostrils = smoothstep(np.linalg.norm(canonical - np.array([0, 42, -27], np.float32), axis=1), 20, 15)
    hollows = np.maximum(nostrils, 0.5 * masks["ears"]) * smoothstep(masks["cavity"], 0.25, 0.7)
    albedo *= 1 - traits.rng("hollows").uniform(0.4, 0.85) * hollows

    span_k = CORE_C - air.temperature_c + 1e-6
    nose = None if subject.nose_c is None else (subject.nose_c - air.temperature_c) / span_k
    warmth = skin_warmth(head, traits, sitting, nose)
    neckline_mm, opening_mm = sitting.uniform(125, 155), sitting.choice([0, sitting.uniform(15, 70)])
    cover_mm = _cloth_cover_mm(head, neckline_mm, opening_mm, sitting)
    cloth_warmth = sitting.uniform(0.15, 0.55)
    tailor = sitting.spawn(1)[0]
    material = Body(
        gloss=rng.uniform(0.015, 0.04) * sitting.uniform(0.75, 1.25),
        shininess=rng.uniform(5, 30),
        subsurface_mm=1.3,
        albedo_maps=(
            complexion(traits, sitting) * (1 - hair.coverage),
            hair.coverage * hair.shade * np.float32(traits.hair_reflectance(wavelength_nm)),
        ),
        warmth_maps=(1 - hair.insulation, fine_warmth(traits, sitting) * (1 - hair.insulation)),
        hair_coverage=hair.coverage,
        cloth=Cloth(
            pattern=draw_pattern(tailor),
            reflectance=0.03 + 0.75 * sitting.random() ** 1.4,
            temperature_c=float(air.surface_c(cloth_warmth)),
            retroreflectance=VEST_RETROREFLECTANCE * subject.reflective_vest,
            grain_mm=(sitting.uniform(6, 25), sitting.uniform(15, 60)),
            grain_k=sitting.uniform(0.06, 0.18) * cloth_warmth * abs(CORE_C - air.temperature_c),
        ),
        air=air,
    )

    clothed = smoothstep(cover_mm, -4, 8)
    texels = chart.texels(canonical)
    lift_mm, scalp = (
        noise.sample(each.astype(np.float32), *texels) * charted for each in (hair.thickness_mm, hair.scalp)
    )
    folds = noise.sample(noise.tile(7, 4), canonical[:, 0] / 4 + sitting.uniform(0, 500), canonical[:, 1] / 6)
    lift_mm += clothed * (sitting.uniform(4, 11) + 2 * folds)
    vertices = head.vertices_mm + (clothed * (1 - masks["head"]))[:, None] * head.cloth_offsets_mm
    vertices = vertices + lift_mm[:, None] * vertex_normals(vertices.astype(np.float32), head.triangles)
    attributes = np.column_stack([canonical, albedo, warmth, charted, cover_mm, scalp]).astype(np.float32)
    body = Part(vertices, head.triangles, attributes, material)
    return body, collar(head, neckline_mm, opening_mm > 0, material.cloth, tailor)


def scalp_triangles_mm(body: Part) -> Array:
    """(triangles, 3, 3): the outside of the scalp's hair."""
    on_scalp = (body.attributes[:, _SCALP] > 0.5) & (body.attributes[:, _COVER_MM] < 0)
    first = body.triangles[on_scalp[body.triangles[:, 0]]]
    return body.vertices_mm[first[on_scalp[first].all(1)]]


def _cloth_cover_mm(head: Head, neckline_mm: float, opening_mm: float, rng: np.random.Generator) -> Array:
    """How far inside the clothes each vertex lies; negative on bare skin."""
    x, y, z = head.canonical_mm.T
    neckline = neckline_mm + 0.3 * np.maximum(120 - z, 0)
    open_neck = opening_mm * np.clip(1 - np.abs(x) / 65, 0, 1) * (z < 90)
    sleeve_end = rng.choice([370, 560, 740, 740])
    cuff = np.where(head.masks["arm"] > 0.5, sleeve_end - y, 100)
    return np.minimum(np.minimum(y - neckline - open_neck, cuff), 100 * (0.75 - head.masks["head"])).clip(
        -30, 30
    )
