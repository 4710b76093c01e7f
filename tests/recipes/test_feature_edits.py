"""Edits survive another choice of features, as far as their own features do."""

import pytest

import mdidm
from mdidm._recipes import change_features, of_source, with_step
from tests.graphs.samples import with_features

PEOPLE = mdidm.Graph(
    [[0, 1], [1, 0]],
    node_attributes={"age": [30.0, 40.0], "height": [1.6, 1.8], "team": ["x", "y"]},
)
ALL = with_features(of_source({"dataset": "PEOPLE"}), ["age", "height", "team"])


def columns(recipe):
    graph = mdidm.from_recipe(recipe, PEOPLE)
    return dict(zip(graph.feature_names, graph.features.T.tolist(), strict=True))


@pytest.mark.parametrize("removed", ["age", "height", "team"])
def test_the_other_features_keep_their_edited_values(removed):
    recipe = with_step(ALL, "set-features", node=0, column=1, values="2.5")
    recipe = with_step(recipe, "set-features", node=1, values="41, 1.8, 0, 1")
    recipe = with_step(recipe, "add-node", like=0, values="7, 1.1, 1, 0")
    recipe = with_step(recipe, "set-label", node=0, label="z")
    recipe = with_step(recipe, "set-label", node=2, label="y", attribute="team")
    chosen = [name for name in ("team", "height", "age") if name != removed]
    changed, left_out = change_features(recipe, {"chosen": chosen}, PEOPLE)
    kept = {name: v for name, v in columns(recipe).items() if not name.startswith(removed)}
    assert (columns(changed), left_out) == (kept, 2)
