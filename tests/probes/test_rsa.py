import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from datamodules.errors import InputError
from probes import rsa


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_both_measures_equal_their_definitions(random):
    a = random.normal(1, 1, (40, 6))
    b = np.tanh(a @ random.normal(size=(6, 9)))
    first, second = a @ a.T, b @ b.T
    by_column = np.mean([stats.pearsonr(x, y)[0] for x, y in zip(first.T, second.T, strict=True)])
    centring = np.eye(40) - 1 / 40
    k, m = centring @ first @ centring, centring @ second @ centring
    assert rsa.similarities([a, b])[0, 1] == pytest.approx(by_column)
    assert rsa.similarities([a, b], "cka")[1, 0] == pytest.approx(
        np.trace(k @ m) / np.linalg.norm(k) / np.linalg.norm(m)
    )


@pytest.mark.parametrize("measure", ["second_order", "cka"])
def test_a_planted_grouping_is_found_and_another_is_not(random, measure):
    sources = random.normal(size=(2, 200, 8))
    rotations = stats.ortho_group.rvs(8, size=16, random_state=0)
    states = [sources[i % 2] @ rotations[i] + 0.3 * random.normal(size=(200, 8)) for i in range(16)]
    similarity = rsa.similarities(states, measure)
    planted, other = (rsa.separation(similarity, labels) for labels in (list("ab" * 8), list("aabb" * 4)))
    assert planted.explained > 0.7 and planted.p < 0.001 and planted.silhouette > 0.5
    assert other.explained < 2 * other.chance and other.p > 0.1 and other.silhouette < 0


def test_the_map_and_the_explained_share_of_points_in_a_plane(random):
    angles, groups = random.uniform(0, 3, 12), np.arange(12) % 3
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    found, kept = rsa.mds_map(points @ points.T)
    assert squareform(pdist(found)) == pytest.approx(squareform(pdist(points)), abs=1e-6) and kept == pytest.approx(1)
    within = sum(points[groups == g].var(axis=0).sum() * 4 for g in range(3))
    explained = rsa.separation(points @ points.T, groups.astype(str)).explained
    assert explained == pytest.approx(1 - within / (points.var(axis=0).sum() * 12))


def test_unlike_or_constant_vectors_are_refused(random):
    for other in (random.normal(size=(9, 3)), np.ones((10, 3))):
        with pytest.raises(InputError):
            rsa.similarities([random.normal(size=(10, 3)), other])
