"""The skin mesh with its hair and clothes, as one part."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.support.arrays import Array
from eyeshine.twin import noise
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.people.clothes import Cloth, Neckline, draw_cloth_reflectance, draw_pattern, hanging_mm
from eyeshine.twin.people.complexion import complexion, feature_shades, tooth_shades
from eyeshine.twin.people.folds import Folds
from eyeshine.twin.people.hair.coverage import HairMaps
from eyeshine.twin.people.head import chart
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.people.warmth import fine_warmth, skin_warmth
from eyeshine.twin.rendering.lamps import Lamp
from eyeshine.twin.rendering.relief import tilted_normals
from eyeshine.twin.rendering.surfaces import Air, Material, Part, Samples, vertex_normals
from eyeshine.twin.scene import Subject

# Columns of the part's attributes, after the canonical position.
_ALBEDO, WARMTH, _CHARTED, _UNSLEEVED_MM, _SCALP, _TEETH = 3, 4, 5, 6, 7, 8
VEST_RETROREFLECTANCE = 300.0  # assumed
_COARSEST_FOR_RELIEF_MM = 1.4
_SHADE_UNDER_STRANDS = 0.8


@dataclass(frozen=True, eq=False, kw_only=True)
class Body(Material):
    """Values at the vertices, scaled and offset by maps on the chart, except where cloth covers them."""

    albedo_maps: tuple[Array, Array]
    warmth_maps: tuple[Array, Array]
    hair_coverage: Array
    folds: Folds
    neckline: Neckline
    cloth: Cloth
    air: Air

    def shading_normals(self, samples: Samples, width_px: int) -> Array:
        if samples.pixel_mm > _COARSEST_FOR_RELIEF_MM:
            return samples.normals
        skin_mm = self.folds.relief_mm(samples) * samples.attributes[:, _CHARTED]
        return tilted_normals(
            samples, self._dressed(samples, skin_mm, self.cloth.relief_mm(samples)), width_px
        )

    def albedo(self, samples: Samples) -> Array:
        skin, teeth = (
            self._skin(samples, _ALBEDO, self.albedo_maps),
            np.flatnonzero(samples.attributes[:, _TEETH] > 0.5),
        )
        skin[teeth] *= tooth_shades(samples.attributes[teeth], samples.footprint_mm)
        return self._dressed(samples, skin, self.cloth.albedo(samples))

    def glossiness(self, samples: Samples) -> Array:
        return self._dressed(samples, self.gloss * (1 - 0.75 * self.scalp_share(samples)), 0.0)

    def temperature(self, samples: Samples) -> Array:
        skin = self.air.surface_c(self._skin(samples, WARMTH, self.warmth_maps))
        return self._dressed(samples, skin, self.cloth.temperature(samples))

    def returned(self, samples: Samples, lamp: Lamp) -> Array | float:
        if not self.cloth.retroreflectance:
            return 0.0
        across, down = np.abs(samples.attributes[:, 0]), samples.attributes[:, 1]
        stripes = ((np.abs(across - 105) < 25) | (np.abs(down - 430) < 25)) & (down < 455) & (across < 170)
        return self._dressed(samples, 0.0, stripes * self.cloth.returned(samples, lamp))

    def hair_share(self, samples: Samples) -> Array:
        coverage = noise.sample(self.hair_coverage, *chart.texels_of(samples))
        return coverage * samples.attributes[:, _CHARTED]

    @staticmethod
    def scalp_share(samples: Samples) -> Array:
        return samples.attributes[:, _SCALP]

    def cloth_share(self, samples: Samples) -> Array:
        if "cloth" not in samples.known:
            cover_mm = np.minimum(
                self.neckline.cover_mm(samples.attributes), samples.attributes[:, _UNSLEEVED_MM]
            )
            samples.known["cloth"] = np.clip(cover_mm / 2, 0, 1)
        return samples.known["cloth"]

    @staticmethod
    def _skin(samples: Samples, column: int, maps: tuple[Array, Array]) -> Array:
        texels = chart.texels_of(samples)
        scale, offset = (noise.sample(texture, *texels) for texture in maps)
        plain = samples.attributes[:, column]
        return plain + samples.attributes[:, _CHARTED] * (plain * (scale - 1) + offset)

    def _dressed(self, samples: Samples, skin: Array | float, cloth: Array | float) -> Array:
        return skin + self.cloth_share(samples) * (cloth - skin)


def build_body(
    head: Head,
    hair: HairMaps,
    folds: Folds,
    neckline: Neckline,
    traits: Traits,
    subject: Subject,
    air: Air,
    wavelength_nm: int,
    sitting: np.random.Generator,
) -> tuple[Part, Array]:
    """The body, and how far each of its vertices turns with the head."""
    rng, masks, canonical = traits.rng("skin"), head.masks, head.canonical_mm
    inner = smoothstep(masks["cavity"], 0.5, 0.9)
    charted = smoothstep(canonical[:, 1], 175, 145) * (1 - masks["ears"]) * (1 - masks["lips"]) * (1 - inner)
    albedo = traits.skin_reflectance(wavelength_nm) * feature_shades(head, traits)

    nose = (
        None
        if subject.nose_c is None
        else (subject.nose_c - air.temperature_c) / (air.core_c - air.temperature_c + 1e-6)
    )
    warmth = skin_warmth(head, traits, sitting, nose)
    hair_reflectance = np.float32(_SHADE_UNDER_STRANDS * traits.hair_reflectance(wavelength_nm))
    material = Body(
        gloss=rng.uniform(0.006, 0.02) * sitting.uniform(0.75, 1.25),
        shininess=rng.uniform(10, 60),
        subsurface_mm=2.2,
        flatness=0.45,
        albedo_maps=(
            complexion(traits, sitting) * folds.shade * (1 - hair.coverage),
            hair.coverage * hair_reflectance,
        ),
        warmth_maps=(1 - hair.insulation, fine_warmth(traits, sitting) * (1 - hair.insulation)),
        hair_coverage=hair.coverage,
        folds=folds,
        neckline=neckline,
        cloth=_draw_cloth(subject, air, sitting.spawn(1)[0]),
        air=air,
    )

    sleeve_end_mm = sitting.choice([370, 560, 740, 740])
    unsleeved_mm = np.where(masks["arm"] > 0.5, sleeve_end_mm - canonical[:, 1], 30).clip(-30, 30)
    below_neckline_mm = neckline.cover_mm(canonical)
    clothed = smoothstep(np.minimum(below_neckline_mm, unsleeved_mm), 0, 30)
    texels = chart.texels(canonical)
    lift_mm, scalp = (
        noise.sample(each.astype(np.float32), *texels) * charted for each in (hair.thickness_mm, hair.scalp)
    )
    rumples = noise.sample(
        noise.tile(7, 4), canonical[:, 0] / 4 + sitting.uniform(0, 500), canonical[:, 1] / 6
    )
    lift_mm += clothed * (sitting.uniform(5, 14) + 2.5 * rumples)
    vertices = head.vertices_mm + (clothed * (1 - masks["head"]))[:, None] * head.cloth_offsets_mm
    vertices[:, 2] -= clothed * hanging_mm(head, vertices)
    vertices = vertices + lift_mm[:, None] * vertex_normals(vertices.astype(np.float32), head.triangles)
    attributes = np.column_stack(
        [canonical, albedo, warmth, charted, unsleeved_mm, scalp, masks["teeth"]]
    ).astype(np.float32)
    with_head = masks["head"] * smoothstep(below_neckline_mm, 5, -35)
    return Part(vertices, head.triangles, attributes, material), with_head


def _draw_cloth(subject: Subject, air: Air, rng: np.random.Generator) -> Cloth:
    warmth = rng.uniform(0.15, 0.55)
    return Cloth(
        pattern=draw_pattern(rng),
        folds_mm=(rng.uniform(1, 4.5), rng.uniform(0, 1000)),
        reflectance=draw_cloth_reflectance(rng),
        temperature_c=float(air.surface_c(warmth)),
        retroreflectance=VEST_RETROREFLECTANCE * subject.reflective_vest,
        flatness=0.25,
        grain_mm=(rng.uniform(6, 25), rng.uniform(15, 60)),
        grain_k=rng.uniform(0.06, 0.18) * warmth * air.span_k,
    )
