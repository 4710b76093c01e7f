"""Each challenge can be solved in the number of edits that it states, and in no fewer."""

from itertools import combinations

import numpy as np
import pytest

import mdidm
from mdidm._lessons import LESSONS

CHALLENGES = {slug: lesson.challenge for slug, lesson in LESSONS.items() if lesson.challenge}


def edited(adjacency, features, kinds):
    """Every graph that is one edit away, where a node may take any of these rows of features."""
    n = len(features)
    for i, j in combinations(range(n), 2):
        toggled = adjacency.copy()
        toggled[i, j] = toggled[j, i] = 1 - adjacency[i, j]
        yield toggled, features
    for node in range(n):
        rest = np.arange(n) != node
        yield adjacency[rest][:, rest], features[rest]
        longer = np.pad(adjacency, (0, 1))
        longer[n, node] = longer[node, n] = 1
        yield longer, np.vstack([features, features[node]])
        for kind in kinds:
            yield adjacency, np.where(rest[:, None], features, kind)


def fewest_edits(challenge):
    start = [(g.adjacency.toarray(), g.features) for g in map(mdidm.from_recipe, challenge.pair)]
    kinds = np.unique(start[0][1], axis=0)

    def is_solved(pair):
        g, h = (mdidm.Graph(*each) for each in pair)
        zero = all(mdidm.distance(g, h, each) < 1e-9 for each in challenge.zero)
        return zero and all(mdidm.distance(g, h, each) > 1e-9 for each in challenge.positive)

    pairs = [start]
    for edits in range(3):
        if any(map(is_solved, pairs)):
            return edits
        on_b = [(a, other) for a, b in pairs for other in edited(*b, kinds)]
        pairs = on_b + [(other, b) for a, b in pairs for other in edited(*a, kinds)]
    return None


@pytest.mark.parametrize("slug", CHALLENGES)
def test_the_stated_number_of_edits_is_the_least(slug):
    assert fewest_edits(CHALLENGES[slug]) == CHALLENGES[slug].edits
