import numpy as np

from mdidm import Graph
from mdidm._charts._drawing import drawing
from mdidm._generators._registry import generate


def test_the_legend_lists_only_what_has_a_name():
    traces = drawing([generate("step-graphon")]).to_dict()["data"]  # it has self-loops
    listed = [trace.get("name") for trace in traces if trace.get("showlegend", True)]
    assert listed == ["block=0", "block=1"]


def test_nodes_on_a_colour_scale_show_their_names():
    traces = drawing([generate("path", nodes=3, features="degree")]).to_dict()["data"]
    (nodes,) = (trace for trace in traces if "customdata" in trace)
    assert "text" in nodes["mode"] and nodes["textfont"]["color"] == ["white", "black", "white"]


def test_heavier_edges_are_thicker_and_equal_ones_alike():
    def widths(first, second):
        path = Graph([[0, first, 0], [first, 0, second], [0, second, 0]])
        traces = drawing([path], [np.array([[0, 0], [1, 0], [2, 0.0]])]).to_dict()["data"]
        return [trace["line"]["width"] for trace in traces if trace["mode"] == "lines"]

    thin, thick = widths(1, 100)
    assert thick > 2 * thin
    assert widths(10, 10) == widths(1, 1) == [1.4]
