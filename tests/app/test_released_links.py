"""Links that release 0.1.0 made, each with the distances that it showed."""

import json
from pathlib import Path

import pytest

import mdidm
from mdidm._recipes import Workspace
from tests.app.driving import simulate

LINKS = json.loads((Path(__file__).parents[1] / "data" / "links-v1.json").read_text())
STORED = Path(__file__).parents[1] / "recipes" / "stored"


@pytest.mark.parametrize("old", LINKS, ids=lambda old: old["page"])
def test_a_released_link_opens_on_the_same_numbers(visit, old):
    path = "" if old["page"] == "compare" else old["page"]
    page = visit(f"{path}?s={old['link']}").page
    assert page.get_by_role("alert").all_inner_texts() == []
    if old["tiles"]:
        page.locator(".tile-value").first.wait_for()
        assert page.locator(".tile-value").all_inner_texts()[: len(old["tiles"])] == old["tiles"]


def test_a_released_link_reads_its_molecules_as_it_did(visit):
    pytest.importorskip("rdkit")
    old = json.loads((STORED / "second.json").read_text())
    visitor = visit(f"?s={old['link']}")
    visitor.upload(STORED / "listed.sdf")
    visitor.until(lambda: "mean-DIDM" in visitor.tiles())
    assert float(visitor.tiles()["mean-DIDM"]) == pytest.approx(old["mean-didm"])


def test_a_released_map_keeps_the_atom_features_that_were_switched_on():
    pytest.importorskip("rdkit")
    saved = Workspace.from_bytes((STORED / "map.mdidm").read_bytes())
    shown = simulate("map", saved.settings, saved.data.values()).session_state["workspace"]
    graphs = shown.data[shown.settings["collection.digest"]]
    then = json.loads((STORED / "map.json").read_text())["distance"]
    assert mdidm.distance(*graphs, mdidm.MeanDIDM(edge_cost=1)) == pytest.approx(then)
