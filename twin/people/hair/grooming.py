"""All of one person's strands, and the meshes beneath those that hang."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial

import numpy as np

from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.hair import bristles, scalp
from eyeshine.twin.people.hair.coverage import HairMaps
from eyeshine.twin.people.hair.growth import Fibres, Growth, HairMass, carried
from eyeshine.twin.people.hair.haircut import Haircut
from eyeshine.twin.people.head.shape import Head
from eyeshine.twin.people.head.skull import Girth, Skull
from eyeshine.twin.people.head.template import template
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.strands import FIBRE, Strands
from eyeshine.twin.rendering.surfaces import Air, Part, Worn, vertex_normals

_COARSEST_FOR_LASHES_MM = 2.2  # in larger pixels, the dark line at their roots stands for them
_LASHES = 480  # on both eyes
_STRANDS_IN_A_LOCK = 26
_MASS_SHADE = 0.8  # beneath strands, which take some of its light


@dataclass(frozen=True, eq=False)
class Lashes:
    """They are grown anew on the lids of each moment."""

    centres_mm: Array  # of the eyes
    length_mm: float
    width_mm: float
    reflectance: float
    air: Air
    seed: int

    def on(self, grids_mm: Array) -> Growth:
        grow = partial(bristles.lashes, grids_mm, self.centres_mm, self.length_mm, self.seed)
        return Growth(
            grow, _LASHES, self.width_mm, self.reflectance, self.air, widest_px=0.12, is_by_eyes=True
        )


@dataclass(frozen=True, eq=False)
class Hair:
    growths: list[Growth] = field(default_factory=list)
    masses: list[Worn] = field(default_factory=list)
    lashes: Lashes | None = None
    rest_mm: Array = field(
        default_factory=lambda: np.empty((0, 3))
    )  # the skin that the strands were grown on

    def strands(
        self, skin_mm: Array, head: Transform, body: Transform, footprint_mm: float
    ) -> list[tuple[Growth, Strands]]:
        """In the rig frame, as the skin is."""
        posed, head_from_rig, growths = [], head.inverse(), self.growths
        if self.lashes and footprint_mm < _COARSEST_FOR_LASHES_MM:
            growths = [*growths, self.lashes.on(head_from_rig.apply(skin_mm[template().lid_grids]))]
        for growth in growths:
            fibres, strands = growth.at(footprint_mm)
            moved_mm: Array | float = 0.0
            if fibres.roots is not None:
                moved_mm = (head_from_rig.apply(skin_mm[fibres.roots]) - self.rest_mm[fibres.roots]).astype(
                    "f4"
                )[:, None]
            posed.append((growth, carried(fibres, strands, moved_mm, head, body)))
        return posed


@dataclass(frozen=True, eq=False)
class Groomer:
    head: Head
    skin_mm: Array  # with the thickness of the hair
    warmth: Array  # of each vertex
    traits: Traits
    air: Air
    wavelength_nm: int
    sitting: np.random.Generator

    def hair(
        self, cut: Haircut, maps: HairMaps, hat_rim_mm: Callable[[Array], Array] | None, worn: Collection[str]
    ) -> Hair:
        rng, reflectance = self.traits.rng("strands"), self.traits.hair_reflectance(self.wavelength_nm)
        brow_mm, brow_shade, beard_shade = rng.uniform(5, 8), rng.uniform(0.6, 1), rng.uniform(0.65, 1.1)
        brows = self._bristles(
            "brows", maps.brows, bristles.brow_lie, brow_mm, 0.06, 0.16, min(reflectance * brow_shade, 0.4)
        )
        growths, curtains = [replace(brows, widest_px=0.2, is_by_eyes=True)], []
        if maps.beard_mm and "mask" not in worn:
            growths.append(
                self._bristles(
                    "beard",
                    maps.beard,
                    bristles.beard_lie,
                    maps.beard_mm,
                    0.09,
                    0.42,
                    reflectance * beard_shade,
                )
            )
        if cut.length_mm < 16 and not hat_rim_mm:
            cropped = self._bristles(
                "scalp", maps.scalp, bristles.scalp_lie, cut.length_mm, 0.11, 0.5, reflectance
            )
            growths.append(replace(cropped, is_on_scalp=True))
        elif cut.length_mm >= 16:
            guides = scalp.combed(Skull.of(self.head, self.skin_mm), cut, hat_rim_mm, self.sitting)
            growths.append(self._locks(guides, 4.5, cut.curl))
        if self.traits.hair == "long":
            top_mm = float(hat_rim_mm(np.radians([100.0]))[0]) - 8 if hat_rim_mm else -62.0
            curtains += scalp.long_hair(self._girth, cut, self.skin_mm, top_mm, self.sitting)
        if "hair" in worn:
            curtains.append(self._over_an_eye(cut))
        if curtains:
            guides = _joined(curtains)
            growths.append(self._locks(guides, 3.0, cut.curl))
        return Hair(
            [each for each in growths if each.count],
            list(map(self._mass, curtains)),
            self._lashes(),
            self.skin_mm,
        )

    def lock_alone(self, cut: Haircut) -> Hair:
        """Over an eye of a scan, which brings the rest of its hair in its texture."""
        guides = self._over_an_eye(cut)
        return Hair([self._locks(guides, 3.0, cut.curl)], [self._mass(guides)])

    def _lashes(self) -> Lashes | None:
        if not self.head.lids:
            return None
        rng, is_made_up = self.traits.rng("lashes"), self.traits.wears_mascara
        length_mm, width_mm = rng.uniform(6, 9) + 1.5 * is_made_up, 0.075 + 0.05 * is_made_up
        reflectance = 0.04 if is_made_up else 0.6 * self.traits.hair_reflectance(self.wavelength_nm)
        return Lashes(
            self.head.eye_centres_mm, length_mm, width_mm, reflectance, self.air, int(rng.integers(2**31))
        )

    @cached_property
    def _girth(self) -> Girth:
        return Girth.of(self.head, self.skin_mm)

    @cached_property
    def _skin(self) -> tuple[Array, Array, Array]:
        vertices_mm = self.skin_mm.astype(np.float32)
        return vertices_mm, vertex_normals(vertices_mm, self.head.triangles), self.warmth

    def _bristles(
        self,
        bed: str,
        density: Array,
        lie: Callable[[Array], Array],
        length_mm: float,
        width_mm: float,
        untidiness: float,
        reflectance: float,
    ) -> Growth:
        roots = bristles.follicles(self.head, bed, density)
        grow = bristles.bristles(
            roots, self._skin, lie, length_mm, untidiness, int(self.traits.rng(bed).integers(2**31))
        )
        return Growth(grow, len(roots.corners), width_mm, reflectance, self.air)

    def _locks(self, guides: Fibres, spread_mm: float, curl: float) -> Growth:
        grow = scalp.locks(guides, spread_mm, curl, int(self.sitting.integers(2**31)))
        return Growth(
            grow,
            _STRANDS_IN_A_LOCK * len(guides.paths_mm),
            0.26,
            self.traits.hair_reflectance(self.wavelength_nm),
            self.air,
            widest_px=0.75,
            is_on_scalp=True,
        )

    def _over_an_eye(self, cut: Haircut) -> Fibres:
        rng = self.sitting
        azimuths_rad = rng.choice([-1, 1]) * np.radians(np.linspace(rng.uniform(0, 14), 66, 24))
        ends_mm = np.linspace(rng.uniform(8, 40), rng.uniform(45, 90), 24) + rng.normal(0, 7, 24)
        return scalp.hanging(
            Girth(self._girth.reach_mm + 5), azimuths_rad, -85, ends_mm, np.zeros(24), min(cut.curl, 0.2), rng
        )

    def _mass(self, guides: Fibres) -> Worn:
        """It is a little smaller than what its strands cover, so that its own edges do not show."""
        inner = np.s_[2:-2:2, :-1]
        material = HairMass(
            reflectance=_MASS_SHADE * self.traits.hair_reflectance(self.wavelength_nm),
            temperature_c=float(self.air.surface_c(0.3)),
            emissivity=0.99,
            flatness=FIBRE.flatness,
            grain_mm=(2.0, 40.0),
            grain_contrast=0.12,
            grain_k=0.04 * self.air.span_k,
        )
        sheet = shapes.sheet((guides.paths_mm - 2.5 * guides.normals)[inner])
        return Worn(Part.of(*sheet, material), np.asarray(guides.with_head)[inner].ravel())


def _joined(curtains: list[Fibres]) -> Fibres:
    """In an order that spreads the first few over the whole."""
    count = sum(len(each.paths_mm) for each in curtains)
    order = np.argsort(np.arange(count) * 0.618034 % 1)
    names = [each.name for each in fields(Fibres) if each.name != "roots"]
    return Fibres(
        **{name: np.concatenate([getattr(each, name) for each in curtains])[order] for name in names}
    )
