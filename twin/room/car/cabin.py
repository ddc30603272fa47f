"""The cabin's fixed parts: roof, pillars, doors, dashboard and mirrors. The windows are openings."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.interpolate import PchipInterpolator

from eyeshine.hardware.geometry import Transform, unit
from eyeshine.hardware.rig.car import MIDDLE_X_MM, car_zones
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.noise import smoothstep
from eyeshine.twin.rendering import shapes
from eyeshine.twin.rendering.renderers import RayCaster
from eyeshine.twin.rendering.scenery import Trim
from eyeshine.twin.rendering.soft_light import cone
from eyeshine.twin.rendering.surfaces import Part, Samples, vertex_normals

# Sections from the firewall back: z; the roof's y; then y and half width of its edge and of the windows' top.
_SECTIONS_MM = np.array(
    [
        (-380, 185, 195, 640, 208, 700),
        (370, -175, -160, 480, -95, 570),
        (480, -225, -200, 470, -120, 572),
        (750, -250, -222, 465, -135, 575),
        (1600, -235, -205, 455, -120, 570),
        (1900, -170, -150, 450, -60, 590),
        (2350, 175, 190, 560, 208, 690),
    ],
    float,
)
_WINDSCREENS_MM, _SIDE_WINDOWS_MM = ((-380, 370), (1900, 2350)), ((-210, 890), (1040, 1700))  # spans of z
_DOOR_MM = np.array(
    [(215, 705), (235, 690), (330, 700), (430, 690), (450, 650), (490, 700), (700, 700), (950, 680)]
)
_ROOF_COLUMNS, _RAIL_COLUMNS, _WINDOW_COLUMNS, _STEP_MM = 7, 4, 4, 75.0
_DASH_MM = np.array(
    [
        (185, -380),
        (170, -220),
        (172, -90),
        (195, -35),
        (260, -25),
        (380, -5),
        (520, -60),
        (620, -250),
        (950, -380),
    ]
)
_SKY_RAYS, _BOUNCED_SHARE = 48, 0.05


@dataclass(frozen=True, eq=False, kw_only=True)
class _Headliner(Trim):
    sunroof_mm: tuple[float, float] | None  # the z of its ends

    def albedo(self, samples: Samples) -> Array:
        if self.sunroof_mm is None:
            return super().albedo(samples)
        (x, y, z), (front, back), corner_mm = samples.attributes[:, :3].T, self.sunroof_mm, 60
        across, along = np.abs(x - MIDDLE_X_MM) - 380 + corner_mm, np.abs(z - (front + back) / 2)
        along -= (back - front) / 2 - corner_mm
        outside_mm = np.hypot(np.maximum(across, 0), np.maximum(along, 0)) - corner_mm
        seam = smoothstep(np.abs(outside_mm), 9, 2)
        return super().albedo(samples) * (1 - (y < 0) * (0.55 * seam + 0.12 * (outside_mm < 0)))


def cabin_parts(air_c: float, rng: np.random.Generator) -> list[Part]:
    """With left-hand drive. Most linings and plastics are dyed with carbon black, which is dark in NIR."""
    lining = rng.uniform(0.04, 0.12) if rng.random() < 0.2 else rng.uniform(0.3, 0.7)
    front_mm, roof_c = rng.uniform(520, 700), air_c + rng.uniform(-2, 5)
    sunroof_mm = (front_mm, front_mm + rng.uniform(380, 900)) if rng.random() < 0.5 else None
    plastic = Trim(
        rng.uniform(0.04, 0.2), air_c + rng.uniform(-1, 4), 0.01, 12, grain_mm=(120, 120), grain_contrast=0.03
    )
    materials = {
        "roof": _Headliner(lining, roof_c, grain_mm=(150, 150), grain_contrast=0.025, sunroof_mm=sunroof_mm),
        "pillars": replace(plastic, reflectance=lining * rng.uniform(0.5, 1)),
        "doors": plastic,
        "seals": Trim(0.03, air_c, 0.02, 30),
    }
    return [replace(part, material=materials[name]) for name, part in _bare_parts().items()]


@cache
def _bare_parts() -> dict[str, Part]:
    """Each vertex's fourth attribute is the share of the daylight outside that reaches it."""
    meshes = _shell()
    for name, fittings in _fittings().items():
        meshes[name] = shapes.joined([meshes[name], *fittings])
    caster, ways, parts = (
        RayCaster(*shapes.joined([*meshes.values()])),
        cone(np.array([0, -1.0, 0]), 110, _SKY_RAYS),
        {},
    )
    for name, (vertices_mm, triangles) in meshes.items():
        normals = vertex_normals(vertices_mm.astype(np.float32), triangles)
        normals *= np.sign(np.vecdot(normals, (MIDDLE_X_MM, 150, 750) - vertices_mm))[:, None]
        starts_mm = np.repeat(vertices_mm + 8 * normals, len(ways), 0)
        is_open = (
            caster.distances_mm(starts_mm, np.tile(ways, (len(normals), 1))).reshape(-1, len(ways)) > 1e4
        )
        daylight = (is_open * np.maximum(normals @ ways.T, 0)).mean(1) * 2.5 + _BOUNCED_SHARE
        for _ in range(3):  # so few rays leave blotches
            sums = np.bincount(triangles.ravel(), daylight[triangles].mean(1).repeat(3), len(daylight))
            daylight = sums / np.maximum(np.bincount(triangles.ravel(), minlength=len(daylight)), 1)
        parts[name] = Trim().on(vertices_mm, triangles, daylight)
    return parts


def _shell() -> dict[str, shapes.Mesh]:
    ends_mm = np.unique([*_SECTIONS_MM[:, 0], *np.ravel(_SIDE_WINDOWS_MM)])
    zs_mm = shapes.subdivided(ends_mm[:, None], _STEP_MM)[:, 0]
    sections = PchipInterpolator(_SECTIONS_MM[:, 0], _SECTIONS_MM[:, 1:])(zs_mm)
    half = np.insert(np.array([_half_section(*each) for each in sections]), 2, zs_mm[:, None], axis=2)
    rail, window = _ROOF_COLUMNS, _ROOF_COLUMNS + _RAIL_COLUMNS
    door, pieces = (
        window + _WINDOW_COLUMNS,
        dict[str, list[shapes.Mesh]](roof=[], pillars=[], doors=[], seals=[]),
    )

    def rows(first_mm: float, last_mm: float) -> slice:
        first, last = np.searchsorted(zs_mm, (first_mm - 1, last_mm + 1))
        return slice(first, last)

    for sign in (-1, 1):
        grid = half * (sign, 1, 1) + (MIDDLE_X_MM, 0, 0)
        lined = rows(_WINDSCREENS_MM[0][1], _WINDSCREENS_MM[1][0])
        pieces["roof"].append(shapes.sheet(grid[lined, : window + 1]))
        pieces["pillars"] += [shapes.sheet(grid[rows(*span), rail : window + 1]) for span in _WINDSCREENS_MM]
        edges_mm = np.reshape([zs_mm[0], *np.ravel(_SIDE_WINDOWS_MM), zs_mm[-1]], (-1, 2))
        pieces["pillars"] += [shapes.sheet(grid[rows(*span), window : door + 1]) for span in edges_mm]
        pieces["doors"].append(shapes.sheet(grid[:, door:]))
        for pane in (grid[rows(*span), window : door + 1] for span in _SIDE_WINDOWS_MM):
            pieces["seals"] += [
                shapes.tube(edge, 13) for edge in (pane[0], pane[-1], pane[:, 0], pane[:, -1])
            ]
        back = grid[-1, rail:]
        pieces["doors"].append(shapes.sheet(np.linspace(back, back * (0, 1, 1) + (MIDDLE_X_MM, 0, 0), 5)))
    return {name: shapes.joined(own) for name, own in pieces.items()}


def _half_section(roof_y: float, edge_y: float, edge_x: float, rail_y: float, rail_x: float) -> Array:
    """The x and y of each column, from the middle of the roof round to the middle of the floor."""
    across, round_rad = (np.arange(count) / count for count in (_ROOF_COLUMNS, _RAIL_COLUMNS))
    round_rad *= np.pi / 2
    rail = 0.5 * np.column_stack([np.sin(round_rad), 1 - np.cos(round_rad)]) + round_rad[:, None] / np.pi
    return np.vstack(
        [
            np.column_stack([edge_x * across, roof_y + (edge_y - roof_y) * across**2.5]),
            (edge_x, edge_y) + rail * (rail_x - edge_x, rail_y - edge_y),
            np.linspace((rail_x, rail_y), _DOOR_MM[0, ::-1], _WINDOW_COLUMNS, endpoint=False),
            _DOOR_MM[:, ::-1],
            np.linspace(_DOOR_MM[-1, ::-1], (0, _DOOR_MM[-1, 0]), 5)[1:],
        ]
    )


def _fittings() -> dict[str, list[shapes.Mesh]]:
    zones = car_zones("left")

    def box(
        half_sizes_mm: tuple[float, float, float], at_mm: Array | tuple[float, ...], *angles_deg: float
    ) -> shapes.Mesh:
        vertices_mm, triangles = shapes.box(half_sizes_mm)
        return Transform.from_angles(angles_deg or (0, 0, 0), at_mm).apply(vertices_mm), triangles

    def behind(zone: str, depth_mm: float) -> shapes.Mesh:
        width_mm, height_mm, _ = zones[zone].size_mm
        return box((width_mm / 2, height_mm / 2, depth_mm), np.subtract(zones[zone].at_mm, (0, 0, depth_mm)))

    def arch(
        first_mm: tuple[float, ...], last_mm: tuple[float, ...], out_mm: Array, radius_mm: float
    ) -> shapes.Mesh:
        shares = np.linspace(0, 1, 9)
        return shapes.tube(
            np.linspace(first_mm, last_mm, 9) + np.outer(np.sin(np.pi * shares) ** 0.5, out_mm), radius_mm
        )

    profile = shapes.subdivided(_DASH_MM.astype(float), _STEP_MM)
    dash = [
        np.column_stack([np.full(len(profile), x), profile]) for x in MIDDLE_X_MM + np.linspace(-700, 700, 20)
    ]
    mirror_mm, outer_mm = np.subtract(zones["rear_mirror"].at_mm, (0, 0, 20)), (0, 2 * MIDDLE_X_MM)
    handles = [
        arch((x, -150, z), (x, -150, z + 200), 30 * unit(np.array([MIDDLE_X_MM - x, 600, 0])), 9)
        for x in MIDDLE_X_MM + np.array([-540, 540])
        for z in (580, 1250)
    ]
    return {
        "roof": [
            box((165, 11, 70), (x - np.sign(x - MIDDLE_X_MM) * 70, -178, 450), 0, 17, 0) for x in outer_mm
        ],
        "pillars": [
            *handles,
            box((70, 8, 45), (MIDDLE_X_MM, -246, 1150)),
            box((90, 14, 70), (MIDDLE_X_MM, -205, 455), 0, 20, 0),
        ],
        "doors": [
            shapes.sheet(np.array(dash)),
            behind("display", 50),
            box((115, 190, 450), (MIDDLE_X_MM, 750, 420)),  # the console
            box((55, 50, 115), (0, 385, 90), 0, 18, 0),  # the steering column
        ],
        "seals": [
            behind("rear_mirror", 18),
            arch(tuple(mirror_mm), tuple(mirror_mm + np.array([0, -70, 110])), np.array([0, -10, -20]), 11),
            behind("driver_mirror", 35),
            behind("passenger_mirror", 35),
            *(
                box((14, 45, 22), (MIDDLE_X_MM + x, -20, 965), 0, 0, -np.sign(x) * 20) for x in (-600, 600)
            ),  # belts' guides
        ],
    }
