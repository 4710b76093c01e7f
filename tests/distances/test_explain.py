import numpy as np
import pytest

import mdidm
from mdidm._distances._explain import UNMATCHED, TransportPart, VectorPart, explain
from tests.random_graphs import SETTINGS, describe, random_graph


@pytest.mark.parametrize("metric", SETTINGS, ids=describe)
def test_the_parts_of_a_cell_add_up_to_it_and_lead_to_the_layer_below(metric):
    rng = np.random.RandomState(0)
    for _ in range(8):
        g, h = random_graph(rng, metric), random_graph(rng, metric)
        result = mdidm.compare(g, h, metric)
        rows, columns = result.rows.tolist(), result.columns.tolist()
        for t, costs in enumerate(result.costs):
            i, j = rng.randint(len(rows)), rng.randint(len(columns))
            cell = explain(g, h, metric, t, rows[i], columns[j])
            expected = pytest.approx(costs[i, j], abs=1e-12)
            assert cell.value == expected
            assert sum(part.value for part in cell.parts) == expected
            for part in cell.parts:
                if isinstance(part, VectorPart):
                    assert (part.vectors[0] != part.vectors[1]).any() == (part.value > 0)
                if isinstance(part, TransportPart) and not getattr(metric, "edge_cost", 0):
                    for u, v, cost in zip(part.rows, part.columns, part.costs, strict=True):
                        if UNMATCHED in (u, v):
                            assert cost == metric.mass_penalty
                        else:
                            below = result.costs[t - 1][rows.index(u), columns.index(v)]
                            assert cost == pytest.approx(below, abs=1e-12)


def test_a_cell_that_does_not_exist():
    g = mdidm.Graph([[0]], [1])
    with pytest.raises(mdidm.InputError, match="no layer 3"):
        explain(g, g, mdidm.MeanDIDM(), 3, 0, 0)
    with pytest.raises(mdidm.InputError, match="Node -1"):
        explain(g, g, mdidm.MeanDIDM(), 1, -1, 0)
