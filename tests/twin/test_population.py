"""The twin's faces against a model of scanned ones, which is not shipped."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from eyeshine.hardware.face.orders import IBUG_68
from eyeshine.twin.baking.population import ScannedFaces, fit_population
from eyeshine.twin.people.head.population import bases_mm, population
from eyeshine.twin.people.head.shape import parametric_head
from eyeshine.twin.people.head.template import NAMED_POINTS, template
from eyeshine.twin.people.traits import Traits
from eyeshine.twin.scene import Subject


@pytest.fixture(scope="module")
def scans(real_data):
    (path,) = (real_data / "face-model").glob("*.npz")
    return ScannedFaces.read(path)


def test_the_shipped_population_is_what_the_fit_gives(scans):
    fit = fit_population(scans)
    assert fit.explained_share > 0.9
    assert fit.mean_gap_mm < 0.6
    controls_mm = bases_mm()[len(population().means) :, template().mean_mm[:, 1] < 115]
    for part in ("means", "spread"):
        change = getattr(fit.population, part) - getattr(population(), part)
        assert np.std(np.tensordot(change, controls_mm, 1)) < 0.1, part


@pytest.mark.parametrize("stream", ["evaluation", "training"])
def test_every_distance_between_landmarks_varies_as_the_scans_do(scans, stream):
    names = [name for name in NAMED_POINTS if name in IBUG_68]
    points = scans.ibug68[[IBUG_68.index(name) for name in names]]
    weights = np.random.default_rng(0).normal(size=(2000, len(scans.modes_mm)))
    scanned_mm = scans.mean_mm[points] + np.tensordot(weights, scans.modes_mm[:, points], 1)
    heads = (parametric_head(Traits.of(stream, identity, Subject())) for identity in range(200))
    drawn_mm = [[head.points_mm[name] for name in names] for head in heads]
    ratios = np.std(list(map(pdist, drawn_mm)), 0) / np.std(list(map(pdist, scanned_mm)), 0)
    assert 0.8 < ratios.min() < ratios.max() < 1.25


def test_men_are_larger_than_women_and_age_shows():
    def mean_mm(**subject):
        return np.mean(
            [parametric_head(Traits.of("evaluation", n, Subject(**subject))).vertices_mm for n in range(12)],
            0,
        )

    on_head = mean_mm()[:, 1] < 110
    men, women, young, old = (
        mean_mm(**each)[on_head]
        for each in ({"sex": "male"}, {"sex": "female"}, {"age_years": 20}, {"age_years": 85})
    )
    assert 1.02 < np.sqrt(men.var(0).sum() / women.var(0).sum()) < 1.1
    assert np.linalg.norm(old - young, axis=1).mean() > 1
