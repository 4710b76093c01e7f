"""What holds for every state of every lesson."""

import re
from functools import cache
from itertools import product

import numpy as np
import pytest

from mdidm import _charts as charts
from mdidm._lessons import LESSONS
from mdidm._lessons._lesson import Chart, CostTable, Term, Tile
from mdidm._lessons._site import terms_in

#: What links may hold. Add to it, but never take anything away.
PUBLISHED = {
    "moving-mass": {"plan": ["greedy", "cheapest"], "position": range(9)},
    "computation-trees": {"rounds": range(5), "nodes": ["3-5", "1-2", "5-6"]},
    "layer-by-layer": {"layer": [1, 2, 3], "cell": ["0-0", "0-1", "0-2", "1-0", "1-1", "1-2"]},
    "sum-or-mean": {
        "pair": ["c4-k4", "c3-c6", "c6-triangles"],
        "aggregation": ["mean", "normalized-sum", "sum"],
    },
    "twins-copies-hubs": {"change": ["twins", "copies", "hubs"], "extra": [1, 2, 3]},
    "right-ruler": {"network": ["mean", "normalized-sum", "sum"], "draw": range(8)},
    "what-networks-learn": {"task": ["wave", "count", "separate"], "width": [1, 2, 4, 8, 16, 32]},
    "graphons": {"nodes": [8, 16, 32, 64, 128], "radius": [0.05, 0.1, 0.2]},
    "degree-floor": {
        "weight": [1, 0.1, 0.01, 0.001],
        "remedy": ["none", "lazy", "teleport", "floor"],
    },
}


@cache
def slides(slug):
    return [LESSONS[slug].slide(**values) for values in LESSONS[slug].states()]


def pictures(slide, kind):
    return [picture for row in slide.rows for picture in row if isinstance(picture, kind)]


def test_slugs_and_controls_keep_their_names_and_values():
    assert list(LESSONS) == list(PUBLISHED)
    for slug, lesson in LESSONS.items():
        offered = {each.name: list(each.titles) for each in lesson.controls}
        assert offered == {name: list(values) for name, values in PUBLISHED[slug].items()}
        assert all(each.default in each.titles for each in lesson.controls)


@pytest.mark.parametrize("slug", LESSONS)
def test_whatever_can_be_pointed_at_or_played_lights_a_part_of_a_picture(slug):
    for slide in slides(slug):
        traces = [trace for chart in pictures(slide, Chart) for trace in chart.figure.data]
        drawn = {part for trace in traces if trace.meta for part in trace.meta["parts"]}
        terms = [term for formula in slide.formulas for term in formula if isinstance(term, Term)]
        named = {each.part for each in (*terms, *pictures(slide, Tile))} - {""}
        named |= {part for part, _ in slide.steps}
        assert named and named <= drawn
        for table in pictures(slide, CostTable):
            assert {part for parts in table.parts.values() for part in parts} <= named


def as_python(formula):
    text = " ".join(term if isinstance(term, str) else term.text for term in formula)
    text = re.sub(r"(\d+/\d+)", r"(\1)", text.rpartition(":")[2].replace("**", ""))
    text = re.sub(r"(?<=\d),(?=\d)", "", text)
    return text.translate(str.maketrans({"×": "*", "÷": "/", "−": "-", "²": "**2", "≈": "="}))


@pytest.mark.parametrize(
    "slug", [s for s in LESSONS if s not in ("computation-trees", "twins-copies-hubs")]
)
def test_a_pocket_calculator_agrees_with_every_formula(slug):
    for slide in slides(slug):
        equations = [text for text in map(as_python, slide.formulas) if "=" in text]
        assert equations
        for equation in equations:
            *_, worked, result = re.split("[=≤]", equation)
            assert eval(worked) == pytest.approx(eval(result), rel=0.03), equation


def test_the_terms_are_found_as_whole_words():
    assert [term for term, _ in terms_in("Mean-DIDM of two models")] == ["mean-DIDM", "model"]
    assert [term for term, _ in terms_in("DIDM, TMD")] == ["DIDM", "TMD"]


def least_clearance(source):
    """The least distance from a node to an edge of other nodes, in a frame of 3 by 2."""
    points = np.multiply(source["positions"], [charts.STRETCH, 1])
    gaps = [np.inf]
    for (i, j, _), k in product(source["edges"], range(len(points))):
        if k not in (i, j):
            along = np.linspace(points[i], points[j], 50)
            gaps.append(np.linalg.norm(along - points[k], axis=1).min())
    return min(gaps)


@pytest.mark.parametrize("slug", LESSONS)
def test_no_node_of_a_drawn_graph_lies_on_an_edge(slug):
    for values, slide in zip(LESSONS[slug].states(), slides(slug), strict=True):
        for source in (recipe["source"] for recipe in slide.pair):
            if "drawing" in source and values.get("change") != "twins":  # twins stand in a row
                assert least_clearance(source) > 0.12, source["drawing"]
