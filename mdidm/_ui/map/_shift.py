"""The view that asks whether test graphs resemble training graphs."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from mdidm import analysis, plots
from mdidm._distances import Metric, matrix_needs, nearest_needs, seconds
from mdidm._errors import InputError
from mdidm._graphs import Collection, has_test_part
from mdidm._io import Source
from mdidm._params import SEED, Param
from mdidm._text import count, number, shown
from mdidm._transport import split_work
from mdidm._ui._picker import pick_collection, picked_collection
from mdidm._ui._reading import kept_file
from mdidm._ui._settings import Setting
from mdidm._ui._show import Tile, chart, download, guard, notice, sentence, tiles
from mdidm._ui._sides import open_in_compare
from mdidm._ui._sources import Picked
from mdidm._ui._visitor import visitor
from mdidm._ui._work import Waiting, cached, compute
from mdidm._ui.map import _parts
from mdidm._ui.map._network import predictions_of
from mdidm._ui.map._scene import Scene

_KINDS = {"other": "Another collection", "size": "The largest graphs", "random": "A random part"}
_OTHER = "map.test"
_PREDICTIONS = "map.shift.predictions"
#: The collection that the view last tested. A whole digest would be taken for that of an upload.
_TESTED = Setting.of("map.shift.tested", Param("tested", "The tested collection", ""))
_SHORT = 16
SHARE = Setting.of(
    "map.shift.share", Param("test-share", "Share of test graphs", 0.2, 0, 1, (0.05, 0.95), 0.05)
)
PERMUTATIONS = Setting.of(
    "map.shift.permutations", Param("permutations", "Random splits", 199, 1, 10**6, (19, 999), 10)
)
SHIFT_SEED = Setting.of("map.shift.seed", SEED)
#: The order of the table of test graphs.
_REMARKS = "leak", "undecided", "stereoisomer", "salt", "lookalike", "outlier", ""
_PREDICTORS = {"trained": "A network trained here", "file": "From a file"}
PREDICTOR = Setting.choice("map.shift.model", "Predictions", _PREDICTORS, pills=True)


class Tested(NamedTuple):
    found: analysis.Shift
    test: Picked  # the collection that the test graphs are in
    settings: dict[str, Any]


def _kind_setting(graphs: Collection) -> Setting[str]:
    """A collection with a split of its own starts on that, whatever was chosen for others."""
    if cached(has_test_part, graphs):
        kinds = {"column": "The data's own test part"} | _KINDS
        return Setting.choice("map.shift.own", "Test set", kinds, pills=True)
    return Setting.choice("map.shift", "Test set", _KINDS, pills=True)


def _seconds(graphs: Collection, other: Collection | None, metric: Metric, settings: Any) -> float:
    pooled = [*graphs, *(other or ())]
    n = min(len(pooled), settings["sample"])
    total = matrix_needs(pooled[:: len(pooled) // n][:n], None, metric).seconds
    tested = len(other) if other else settings.get("test_share", 0.2) * len(graphs)
    tested = max(1, int(min(tested, max(n / 2, n - len(pooled) + tested))))
    if n < len(pooled):
        total += nearest_needs(pooled, None, metric, 1).seconds
    return total + seconds((settings["permutations"] + 1) * split_work(max(1, n - tested), tested))


def _shift_test(scene: Scene) -> Tested:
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


def _with_file(found: analysis.Shift, file: Source) -> analysis.Shift:
    return cached(found.with_predictions, file.data, f"the file {shown(file.name)}")


def shift_for_report(scene: Scene) -> analysis.Shift | None:
    """Return the test of the data's own split, or that which the view showed for these graphs.

    It scores the uploaded predictions, if there are any.
    """
    found = None
    was_shown = _TESTED.peek() == scene.graphs.digest[:_SHORT]
    if was_shown or _kind_setting(scene.graphs).get() == "column":
        with guard():
            found = _shift_test(scene).found
            file = visitor().storage.files.get(_PREDICTIONS)
            if file and was_shown and PREDICTOR.get() == "file":
                found = _with_file(found, file)
    return found


def _tiles(found: analysis.Shift) -> None:
    typical = f"Random splits give about {number(float(np.median(found.random)))}."
    noun, colour = found.relatives.noun, _parts.colour_of(found.metric)
    leaks = f"of {count(len(found.test), f'test {noun}')} are copies of a training {noun}."
    beyond = "It takes two training graphs to say what is far."
    if np.isfinite(found.outlier_gap):
        beyond = f"further than {number(found.outlier_gap)} from every training graph."
    alike = np.count_nonzero(found.relatives.partner >= 0) - len(found.leaks)
    values = [
        ("Wasserstein distance", number(found.distance), typical),
        ("p-value", number(found.p_value, digits=3), f"{found.verdict} at the 5% level."),
        ("Leaks", f"{len(found.leaks):,}", leaks),
        (f"Like a training {noun}", f"{alike:,}", found.relatives.about_others()),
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
    frame = cached(found.to_frame)
    order = np.lexsort((-frame["distance"], frame["remark"].map(_REMARKS.index)))
    frame = frame.iloc[order]
    _parts.rows(frame, "nearest")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        row = frame.iloc[
            _parts.row_choice("Test graph", "map.shift.graph", list(frame["test name"]))
        ]
        a, b = test.recipe(row["test"]), scene.data.recipe(row["train"])
        open_in_compare(a, b, "shift", found.metric, label="Open this pair in Compare")


def _with_errors(scene: Scene, found: analysis.Shift, test: Picked) -> analysis.Shift:
    if PREDICTOR.draw() == "file":
        label = f"A label for each of the {len(found.test):,} test graphs, one on each line"
        if (file := kept_file(label, _PREDICTIONS)) is None:
            raise Waiting
        found, lines = _with_file(found, file), f"predictions = {file.name!r}"
    else:
        tested = "graphs" if test is scene.data else "test"
        predictions, who, lines = predictions_of(scene.graphs, found, test.collection, tested)
        found = cached(found.with_predictions, predictions, who)
    assert found.error is not None
    text = f"Scored here: {found.predictor}. {found.error.summary}"
    chart(plots.shift_errors(found), "errors", text)
    scene.script.add(
        lines,
        f"shift = shift.with_predictions(predictions, {found.predictor!r})",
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
            sentence("Shift is tested once there is a test set: pick one here, or a split above.")
            pick_collection(_OTHER, "Test set", like=scene.data)
    found, test, settings = _shift_test(scene)
    _TESTED.set(scene.graphs.digest[:_SHORT])
    sentence(f"The training set is {found.train_set}, and the test set {found.test_set}.")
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
