import numpy as np
from plotly.graph_objects import Figure

from mdidm import _charts as charts


def test_underscores_add_to_nested_properties_and_none_is_left_out():
    made = charts.curve([0, 1], [2, 3], "red", line_shape="hv", name=None, error_y={"array": [1]})
    assert made["line"] == {"color": "red", "width": 3, "dash": "solid", "shape": "hv"}
    assert made["error_y"] == {"array": [1]}
    assert "name" not in made


def test_a_selection_leaves_dots_as_opaque_as_they_were():
    made = charts.dots([0], [0], "red", marker_opacity=0.4)
    assert made["unselected"] == {"marker": {"opacity": 0.4}}


def test_a_histogram_counts_between_its_edges():
    made = charts.histogram(np.array([0.1, 0.2, 1.5, 2]), np.array([0.0, 1, 2]), "red", total=4)
    assert (made["x"], made["y"]) == ([0.5, 1.5], [0.5, 0.5])


def test_plotly_accepts_every_part():
    x = np.arange(3.0)
    traces = [
        charts.area(x, x, x + 1, charts.GREY, name="range"),
        charts.bars(x, x, charts.GREY, orientation="h"),
        charts.dots(x, x, charts.colour_scale(x, 0, 2, "cost", colorbar_len=0.5)),
        charts.texts(x, x, "abc", textfont_size=9),
    ]
    shapes = [charts.rule("x", 1, line_dash="dash"), charts.shading("y", 0, 1)]
    notes = [charts.note(0, 1, "top", yref="paper")]
    axis = charts.named_axis("kind", ["a", "b"])
    checked = Figure(charts.figure(traces, axis, shapes=shapes, annotations=notes).to_dict())
    assert checked.data[0].y == (1, 2, 3, 2, 1, 0)
    assert checked.data[2].marker.colorbar.thickness == 10
    assert (checked.layout.shapes[0].x0, checked.layout.shapes[0].yref) == (1, "paper")
