import numpy as np
import pytest

from snake_env.compiler.jit import kernel
from snake_env.kit import spatial_index
from snake_env.kit.spatial_index import NONE, THING, Index


def search(index, targets, x, y, ranks):
    spatial_index.refill(index, 0, len(index.things))
    for which in range(len(targets)):
        spatial_index.move(index, which, targets[which, 0], targets[which, 1])
    spatial_index.rank_nearest(index, x, y, 0, ranks, 5)
    return spatial_index.nearest(index, x, y, 0)[1]


@pytest.mark.parametrize("count", [1, 4, 25, 700])
@pytest.mark.parametrize(("width", "height"), [(600, 600), (10, 100_000)])
def test_it_finds_what_a_scan_finds(count, width, height):
    rng, grid = np.random.default_rng(count), spatial_index.grid_for(width, height, count)
    index = Index(grid, spatial_index.new_squares(1, grid)[0], np.zeros(count, THING))
    ranks = spatial_index.new_ranks()
    find = kernel(search, index, np.zeros((count, 2)), 0.0, 0.0, ranks)
    for spread in (1, 1, 1, 0.3, 0.01) * 10:  # the small ones crowd into a corner, and tie
        points = (rng.random((count, 2)) * (width, height) * spread).round()
        point = (rng.uniform(-0.1, 1.1, 2) * (width, height)).round()
        order = (1 + ((points[1:] - point) ** 2).sum(axis=1).argsort(kind="stable")).tolist()
        expected = (order + [NONE] * 5)[:5]
        assert find(index, points, *point, ranks) == expected[0]
        assert [spatial_index.ranked(ranks, place) for place in range(5)] == expected
