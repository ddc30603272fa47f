"""Fits the distribution of the asset's controls to a linear model of scanned heads, by ridge regression.

The asset is first bent to the model's mean, which gives each vertex its place on the model. Each mode is then
written in controls. Age, sex and ancestry take their share of the model's variance, and add none.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from eyeshine.hardware.face.orders import IBUG_68
from eyeshine.hardware.geometry import Transform
from eyeshine.hardware.support.arrays import Array
from eyeshine.twin.people.head.contours import contour_weights
from eyeshine.twin.people.head.population import Population, bases_mm, corner_shares
from eyeshine.twin.people.head.shape import template_masks
from eyeshine.twin.people.head.template import NAMED_POINTS, template
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.rendering.surfaces import vertex_normals
from eyeshine.twin.scene import Subject

CONTROL_SD = 0.4  # of the ridge's prior; the asset's range is ±1
# These also change what the scans do not show, so the fit may lean on them less.
_OWN_SD = {"body-weight": 0.2, "body-muscle": 0.1, "head-age-incr": 0.15, "chin-cleft-incr": 0.15}
FREE_SHARE = 0.6  # of the SD that the ridge leaves a control, which becomes variation between people
BUILD_SD = 0.4  # of the body's weight and muscle, beyond what the face tells
MISFIT_MM, MISFIT_AREA_MM2 = 1.0, 90.0  # the error that is expected of each patch of this area
MOST_TRAIT_SHARE = 0.85  # of the scans' SD in any direction, that age, sex and ancestry may account for
_SLIDING_WEIGHT = 0.3  # of a difference along the skin, against one across it
_LANDMARK_AREA_MM2, _NAMED_AREA_MM2 = 40.0, 400.0  # what each counts as
_STEPS, _PEOPLE = 25, 2000
_ICT_EYEBALLS = (slice(23021, 24591), slice(21451, 23021))  # the right and the left
# The outline slides along the jaw, brows are hair, and the twin shapes its own lids and closes its own lips.
_MATCHED = [name for name in IBUG_68 if not any(part in name for part in ("outline", "brow", "lid"))]


@dataclass(frozen=True, eq=False)
class ScannedFaces:
    """With the axes of the head frame."""

    mean_mm: Array
    modes_mm: Array  # for unit normal weights
    triangles: Array
    ibug68: Array
    corneas: Array  # the right and the left

    @classmethod
    def read(cls, path: Path) -> "ScannedFaces":
        with np.load(path) as model:
            mean_mm, modes_mm = (model[key] * np.array([1.0, -1, -1]) for key in ("mean_mm", "modes_mm"))
            corneas = np.array([ball.start + mean_mm[ball, 2].argmin() for ball in _ICT_EYEBALLS])
            return cls(mean_mm, modes_mm, model["triangles"], model["ibug68"], corneas)


@dataclass(frozen=True, eq=False)
class PopulationFit:
    population: Population
    explained_share: float  # of the scans' variance across the skin of the face
    mean_gap_mm: float  # RMS, likewise


@dataclass(frozen=True, eq=False)
class _Sites:
    """The places at which the asset is compared with the scans: vertices of the skin, and then landmarks."""

    on_asset: sparse.csr_array
    areas_mm2: Array
    skin: Array
    landmarks_on_scans: Array

    @classmethod
    def of(cls, scans: ScannedFaces) -> "_Sites":
        asset, masks = template(), template_masks()
        _, y_mm, z_mm = asset.mean_mm.T
        corners_mm = asset.mean_mm[asset.triangles]
        thirds = np.linalg.norm(np.cross(*np.diff(corners_mm, axis=1).swapaxes(0, 1)), axis=1) / 6
        areas = np.bincount(asset.triangles.ravel(), thirds.repeat(3), len(y_mm))
        # The scalp was under a cap, and the neck is posed differently.
        areas *= np.interp(z_mm, (40, 90), (1, 0.1)) * np.interp(y_mm, (120, 150), (1, 0.1))
        areas *= (y_mm < 150) * (masks["cavity"] < 0.45) * (masks["teeth"] + masks["tongue"] == 0)
        areas[asset.lid_grids[:, :-4]] = 0
        skin, rows = np.flatnonzero(areas), [IBUG_68.index(name) for name in _MATCHED]
        vertices = sparse.eye_array(len(y_mm), format="csr")
        named = [name in NAMED_POINTS for name in (*_MATCHED, *NAMED_POINTS[:2])]
        return cls(
            sparse.vstack([vertices[skin], contour_weights()[rows], vertices[-2:]], format="csr"),
            np.concatenate([areas[skin], np.where(named, _NAMED_AREA_MM2, _LANDMARK_AREA_MM2)]),
            skin,
            np.concatenate([scans.ibug68[rows], scans.corneas]),
        )

    def at(self, shapes_mm: Array) -> Array:
        return np.array([self.on_asset @ shape_mm for shape_mm in shapes_mm])


class _Ridge:
    """Writes shifts of the sites, (..., sites, 3), in controls and a rigid motion."""

    def __init__(self, sites: _Sites, shape_mm: Array, controls_mm: Array) -> None:
        normals = sites.on_asset @ vertex_normals(shape_mm.astype(np.float32), template().triangles)
        sliding = np.where(np.arange(len(normals)) < len(sites.skin), _SLIDING_WEIGHT**0.5, 1)[:, None, None]
        across = normals[:, :, None] * normals[:, None]
        self.normals = normals
        self._whitening = (across + sliding * (np.eye(3) - across)) / MISFIT_MM
        self._whitening *= np.sqrt(sites.areas_mm2 / MISFIT_AREA_MM2)[:, None, None]
        points_mm, axes = sites.on_asset @ shape_mm, np.eye(3)[:, None]
        self.motions = np.vstack([axes + 0 * points_mm, np.cross(axes, points_mm)])
        self.columns = np.vstack([self.motions, controls_mm])
        self._design = self.whitened(self.columns)
        spreads = [_OWN_SD.get(name, CONTROL_SD) for name in (*template().mode_names, "size")]
        prior = np.concatenate([np.zeros(len(self.motions)), np.power(spreads, -2.0)])
        self.covariance = np.linalg.inv(self._design @ self._design.T + np.diag(prior))

    def whitened(self, shifts_mm: Array) -> Array:
        return np.einsum("nij,...nj->...ni", self._whitening, shifts_mm).reshape(*shifts_mm.shape[:-2], -1)

    def solve(self, shifts_mm: Array) -> Array:
        """The motion comes first."""
        return self.whitened(shifts_mm) @ self._design.T @ self.covariance


def fit_population(scans: ScannedFaces) -> PopulationFit:
    sites = _Sites.of(scans)
    shares = np.array([corner_shares(Traits.of("training", n, Subject())) for n in range(_PEOPLE)])
    corners_mm, controls_mm = np.split(sites.at(bases_mm()), [shares.shape[1]])
    ridge, mean_controls, on_scans, turn, gaps_mm = _registered(scans, sites, shares.mean(0), controls_mm)
    modes_mm = np.array([on_scans @ mode_mm @ turn.T for mode_mm in scans.modes_mm])
    modes = ridge.solve(modes_mm)

    # Each corner's departure from the mean person, in the scans' own modes.
    departures = np.eye(shares.shape[1]) - shares.mean(0)
    corners_mm = np.tensordot(departures, corners_mm, 1)
    latent = _in_modes(ridge.whitened(corners_mm), ridge.whitened(modes_mm), ridge.whitened(ridge.motions))
    variances, axes = np.linalg.eigh(latent.T @ np.cov(shares.T) @ latent)
    kept = np.minimum(variances.clip(1e-12), MOST_TRAIT_SHARE**2)
    latent = latent @ axes * np.sqrt(kept / variances.clip(1e-12)) @ axes.T
    rigid = len(ridge.motions)
    means = mean_controls + (latent @ modes - ridge.solve(corners_mm))[:, rigid:]
    own = (axes * np.sqrt(1 - kept)).T @ modes[:, rigid:]
    covariance = own.T @ own + FREE_SHARE**2 * ridge.covariance[rigid:, rigid:]
    of_body = [index for index, name in enumerate(template().mode_names) if name.startswith("body-")]
    covariance[of_body, of_body] += BUILD_SD**2
    population = Population(means.astype(np.float32), np.linalg.cholesky(covariance).T.astype(np.float32))

    _, y_mm, z_mm = (sites.on_asset @ template().mean_mm).T
    on_face = (
        sites.areas_mm2 * (np.arange(len(y_mm)) < len(sites.skin)) * (z_mm < 40) * (np.abs(y_mm - 25) < 95)
    )

    def mean_square(shifts_mm: Array) -> float:
        return float(np.average((shifts_mm * ridge.normals).sum(-1) ** 2, -1, on_face).sum())

    left_mm = modes_mm - np.tensordot(modes, ridge.columns, 1)
    shapes_mm = modes_mm - np.tensordot(modes[:, :rigid], ridge.motions, 1)
    return PopulationFit(
        population, 1 - mean_square(left_mm) / mean_square(shapes_mm), mean_square(gaps_mm) ** 0.5
    )


def _registered(
    scans: ScannedFaces, sites: _Sites, shares: Array, controls_mm: Array
) -> tuple[_Ridge, Array, sparse.csr_array, Array, Array]:
    """Iterated closest points. Gives the controls, the sites on the scans, the scans' turn, and the gaps."""
    asset, controls = template(), np.zeros(len(controls_mm))
    plain_mm = sites.on_asset @ (asset.mean_mm + np.tensordot(shares, bases_mm()[: len(shares)], 1))
    pose = Transform.from_matches(scans.mean_mm[sites.landmarks_on_scans], plain_mm[len(sites.skin) :])
    vertices = sparse.eye_array(len(scans.mean_mm), format="csr")
    places = vertices[np.unique(scans.triangles)]
    for first, second, third in np.array([np.roll(scans.triangles.T, n, 0) for n in range(3)]):
        places = sparse.vstack(
            [places, (4 * vertices[first] + vertices[second] + vertices[third]) / 6], "csr"
        )
    for _ in range(_STEPS):
        shape_mm = asset.mean_mm + np.tensordot(np.concatenate([shares, controls]), bases_mm(), 1)
        ridge, scan_mm = _Ridge(sites, shape_mm, controls_mm), pose.apply(scans.mean_mm)
        # Matching by slope as well as by place keeps the lips off the inside of the mouth.
        normals = places @ vertex_normals(scan_mm.astype(np.float32), scans.triangles)
        own = np.hstack([shape_mm[sites.skin], 4 * ridge.normals[: len(sites.skin)]])
        nearest = KDTree(np.hstack([places @ scan_mm, 4 * normals])).query(own)[1]
        on_scans = sparse.vstack([places[nearest], vertices[sites.landmarks_on_scans]], "csr")
        shift_mm, turn_rad, controls = np.split(ridge.solve(on_scans @ scan_mm - plain_mm), [3, 6])
        pose = Transform(Rotation.from_rotvec(turn_rad).as_matrix(), shift_mm).inverse() @ pose
    return ridge, controls, on_scans, pose.rotation, on_scans @ scan_mm - sites.on_asset @ shape_mm


def _in_modes(shifts: Array, modes: Array, motions: Array) -> Array:
    """The likeliest weights of the modes, for whitened shifts that have much in them that no scan has."""
    design = np.vstack([motions, modes])
    prior = np.concatenate([np.zeros(len(motions)), np.full(len(modes), 30.0)])
    return np.linalg.solve(design @ design.T + np.diag(prior), design @ shifts.T).T[:, len(motions) :]
