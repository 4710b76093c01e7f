"""The view that asks whether test graphs resemble training graphs."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from mdidm import analysis, plots
from mdidm._distances import Metric, matrix_needs, nearest_needs, seconds
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._limits import threads
from mdidm._params import SEED, Param
from mdidm._text import count, number
from mdidm._transport import work_by_row
from mdidm._ui._picker import pick_collection, picked_collection
from mdidm._ui._reading import kept_file
from mdidm._ui._settings import Setting
from mdidm._ui._show import Tile, chart, download, guard, notice, sentence, tiles
from mdidm._ui._sides import open_in_compare
from mdidm._ui._sources import Picked
from mdidm._ui._work import Waiting, cached, compute
from mdidm._ui.map import _parts
from mdidm._ui.map._network import predictions_of
from mdidm._ui.map._scene import Scene

_KINDS = {"size": "The largest", "random": "A random part", "other": "Another collection"}
_OTHER = "map.test"
SHARE = Setting.of(
    "map.shift.share", Param("test-share", "Share of test graphs", 0.2, 0, 1, (0.05, 0.95), 0.05)
)
PERMUTATIONS = Setting.of(
    "map.shift.permutations", Param("permutations", "Random splits", 199, 1, 10**6, (19, 999), 10)
)
SHIFT_SEED = Setting.of("map.shift.seed", SEED)
_PREDICTORS = {"trained": "A network trained here", "file": "From a file"}
PREDICTOR = Setting.choice("map.shift.model", "Predictions", _PREDICTORS, pills=True)


class Tested(NamedTuple):
    found: analysis.Shift
    test: Picked  # the collection that the test graphs are in
    settings: dict[str, Any]


def _kind_setting(graphs: Collection) -> Setting[str]:
    """A collection with a split of its own starts on that, whatever was chosen for others."""
    if "split" in graphs.attributes:
        kinds = {"column": "Its own split"} | _KINDS
        return Setting.choice("map.shift.own", "Test graphs", kinds, pills=True)
    return Setting.choice("map.shift", "Test graphs", _KINDS, pills=True)


def _seconds(graphs: Collection, other: Collection | None, metric: Metric, settings: Any) -> float:
    pooled = [*graphs, *(other or ())]
    n = min(len(pooled), settings["sample"])
    total = matrix_needs(pooled[:: len(pooled) // n][:n], None, metric).seconds
    tested = len(other) if other else settings.get("test_share", 0.2) * len(graphs)
    tested = max(1, int(min(tested, max(n / 2, n - len(pooled) + tested))))
    if n < len(pooled):
        total += nearest_needs(pooled, None, metric, 1).seconds
    work = float(work_by_row(np.array([max(1, n - tested)]), np.array([tested]), False)[0])
    # `seconds` expects work that all the threads share, and these run one at a time.
    return total + seconds((settings["permutations"] + 1) * work * threads())


def shift_test(scene: Scene) -> Tested:
    """The test that the settings describe. It draws nothing but its progress."""
    metric, graphs, test, other = scene.focus.metric, scene.graphs, scene.data, None
    if not isinstance(metric, Metric):
        raise InputError("Choose one of the distances between graphs, at the top of the page.")
    kind = _kind_setting(graphs).get()
    settings = {
        "permutations": PERMUTATIONS.get(),
        "seed": SHIFT_SEED.get(),
        "sample": scene.sample,
    }
    if kind == "other":
        test = picked_collection(_OTHER)
        if test.collection.digest == scene.data.collection.digest:
            raise InputError("These are the training graphs themselves. Choose other test graphs.")
        other = test.collection
    else:
        settings |= {"split": kind} | ({} if kind == "column" else {"test_share": SHARE.get()})
    found = compute(
        "The shift test",
        analysis.shift,
        graphs,
        other,
        metric,
        seconds=lambda: cached(_seconds, graphs, other, metric, settings),
        memory=12.0 * min(scene.sample, len(graphs) + len(other or ())) ** 2,
        **settings,
    )
    return Tested(found, test, settings)


def _tiles(found: analysis.Shift) -> None:
    typical = f"Random splits give about {number(float(np.median(found.random)))}."
    tested, colour = f"of {count(len(found.test), 'test graph')}", _parts.colour_of(found.metric)
    beyond = "It takes two training graphs to say what is far."
    if np.isfinite(found.outlier_gap):
        beyond = f"further than {number(found.outlier_gap)} from every training graph."
    alike = "more are at 0 from one, but are other graphs."
    if len(found.undecided):
        alike += f" {len(found.undecided):,} more may be copies."
    others = len(found.leaks) - len(found.copies) - len(found.undecided)
    values = [
        ("Wasserstein distance", number(found.distance), typical),
        ("p-value", number(found.p_value, digits=3), f"{found.verdict} at the 5% level."),
        ("Leaked copies", f"{len(found.copies):,}", f"{tested} are a training graph, exactly."),
        ("Indistinguishable", f"{others:,}", alike),
        ("Outliers", f"{len(found.outliers):,}", beyond),
    ]
    tiles([Tile(title, value, [line], colour) for title, value, line in values])


def _charts(found: analysis.Shift) -> None:
    left, right = st.columns(2)
    with left:
        as_far = round(found.p_value * (1 + len(found.random))) - 1
        text = (
            f"Of {count(len(found.random), 'random split')} of the same sizes, {as_far:,} put the "
            "two parts at least as far apart as this one does."
        )
        chart(plots.shift(found), "permutations", text)
    with right:
        text = f"The median test graph is {number(float(np.median(found.gaps)))} from its nearest."
        if len(found.usual_gaps):
            text += (
                f" Of the training graphs, 95% are within {number(found.outlier_gap)} of another."
            )
        chart(plots.shift_gaps(found), "gaps", text)


def _nearest(scene: Scene, found: analysis.Shift, test: Picked) -> None:
    frame = cached(found.to_frame).sort_values(["remark", "distance"], ascending=False)
    _parts.rows(frame, "nearest")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        row = frame.iloc[
            _parts.row_choice("Test graph", "map.shift.graph", list(frame["test name"]))
        ]
        a, b = test.recipe(row["test"]), scene.data.recipe(row["train"])
        open_in_compare(a, b, "shift", found.metric, label="Compare with its nearest")


def _with_errors(scene: Scene, found: analysis.Shift, test: Picked) -> analysis.Shift:
    if PREDICTOR.draw() == "file":
        label = f"A label for each of the {len(found.test):,} test graphs, one on each line"
        if (file := kept_file(label, "map.shift.predictions")) is None:
            raise Waiting
        predictions, who, lines = file.data, "", f"predictions = {file.name!r}"
    else:
        tested = "graphs" if test is scene.data else "test"
        predictions, who, lines = predictions_of(scene.graphs, found, test.collection, tested)
    found = cached(found.with_predictions, predictions)
    assert found.error is not None
    chart(plots.shift_errors(found), "errors", f"{who} {found.error.summary}")
    scene.script.add(
        lines,
        "shift = shift.with_predictions(predictions)",
        "figures.append(plots.shift_errors(shift))",
    )
    return found


def _report(neighbours: analysis.Neighbours, found: analysis.Shift, kind: str) -> str:
    report = cached(analysis.dataset_report, neighbours, found)
    return report.to_html() if kind == "html" else report.to_json()


def shift(scene: Scene) -> None:
    """The verdict, the leaks and outliers, and how a model's errors follow the distance."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = _kind_setting(scene.graphs).draw()
        with st.popover("More"):
            for setting in [SHARE] * (kind in ("size", "random")) + [PERMUTATIONS, SHIFT_SEED]:
                setting.draw()
    if kind == "other":
        with st.container(border=True):
            pick_collection(_OTHER, "Test collection", empty=True, like=scene.data)
    found, test, settings = shift_test(scene)
    _tiles(found)
    for note in found.notes:
        notice(note, "warning")
    _charts(found)
    sets = "graphs"
    if kind == "other":
        sets += ", test"
        scene.script.inputs["test"] = test
    scene.script.add(
        f"settings = {settings}",
        f"shift = analysis.shift({sets}, metric=metrics[chosen], **settings)",
        "figures += [plots.shift(shift), plots.shift_gaps(shift)]",
    )
    left, right = st.columns(2)
    with right, guard():
        if test.collection.labels is None:
            sentence("The test graphs have no labels, so there are no errors to show.")
        else:
            found = _with_errors(scene, found, test)
    with left:
        _nearest(scene, found, test)
    scene.shift = found
    with st.container(horizontal=True):
        for kind in "html", "json":
            content = partial(_report, scene.focus, found, kind)
            download(
                f"The report, as {kind.upper()}", content, f"report.{kind}", key=f"shift-{kind}"
            )
    scene.script.add(
        "tables.append(shift.to_frame())",
        "report = analysis.dataset_report(neighbours[chosen], shift)  # .to_html(), .to_json()",
        "print(shift.summary)",
    )
