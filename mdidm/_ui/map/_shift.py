"""The view that asks whether test graphs resemble training graphs."""

from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from mdidm import analysis, plots
from mdidm._charts import distance_colour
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
from mdidm._ui._show import NumberTile, chart, guard, headline, sentence, tiles
from mdidm._ui._sides import open_in_compare
from mdidm._ui._sources import Picked
from mdidm._ui._visitor import visitor
from mdidm._ui._work import Waiting, cached, compute
from mdidm._ui.map import _parts
from mdidm._ui.map._inputs import MapInputs
from mdidm._ui.map._model import predictions_of

_KINDS = {
    "other": "Another data set",
    "size": "The graphs with the most nodes",
    "random": "A random part",
}
_OTHER = "map.test"
_PREDICTIONS = "map.shift.predictions"
#: The collection that the view last tested. A whole digest would be taken for that of an upload.
_TESTED = Setting.of("map.shift.tested", Param("tested", "The tested collection", ""))
_SHORT = 16
FRACTION = Setting.of(
    "map.shift.share",
    Param("test-share", "Fraction of the graphs to test", 0.2, 0, 1, (0.05, 0.95), 0.05),
)
PERMUTATIONS = Setting.of(
    "map.shift.permutations",
    Param("permutations", "Random splits to compare with", 199, 1, 10**6, (19, 999), 10),
)
SHIFT_SEED = Setting.of("map.shift.seed", SEED)
#: The order of the table of test graphs.
_REMARKS = "leak", "undecided", "stereoisomer", "salt", "lookalike", "outlier", ""
_PREDICTORS = {"trained": "A model trained here", "file": "From a file"}
PREDICTOR = Setting.choice("map.shift.model", "Predictions", _PREDICTORS, pills=True)


class ShiftTest(NamedTuple):
    found: analysis.Shift
    test: Picked  # the collection that the test graphs are in
    settings: dict[str, Any]


def _kind_setting(graphs: Collection) -> Setting[str]:
    """Return the setting of the test set. It starts on the data's own, if there is one."""
    if cached(has_test_part, graphs):
        kinds = {"column": "Those marked as test"} | _KINDS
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


def _shift_test(inputs: MapInputs) -> ShiftTest:
    """Run the test that the settings describe. Nothing is drawn but its progress."""
    metric = inputs.metric
    graphs = inputs.graphs
    test = inputs.data
    other = None
    if not isinstance(metric, Metric):
        raise InputError("The shift test needs a distance between graphs, and not the model.")
    kind = _kind_setting(graphs).get()
    settings = {
        "permutations": PERMUTATIONS.get(),
        "seed": SHIFT_SEED.get(),
        "sample": inputs.sample,
    }
    if kind == "other":
        test = picked_collection(_OTHER)
        if test.collection.digest == inputs.data.collection.digest:
            raise InputError("These are the training graphs themselves. Choose other test graphs.")
        other = test.collection
    else:
        settings |= {"split": kind} | ({} if kind == "column" else {"test_share": FRACTION.get()})
    found = compute(
        "The shift test",
        analysis.shift,
        graphs,
        other,
        metric,
        seconds=lambda: cached(_seconds, graphs, other, metric, settings),
        memory=12.0 * min(inputs.sample, len(graphs) + len(other or ())) ** 2,
        **settings,
    )
    return ShiftTest(found, test, settings)


def _with_file(found: analysis.Shift, file: Source) -> analysis.Shift:
    return cached(found.with_predictions, file.data, f"the file {shown(file.name)}")


def shift_for_report(inputs: MapInputs) -> analysis.Shift | None:
    """Return the test of the data's own split, or that which the view showed for these graphs.

    It scores the uploaded predictions, if there are any.
    """
    found = None
    was_shown = _TESTED.peek() == inputs.graphs.digest[:_SHORT]
    if was_shown or _kind_setting(inputs.graphs).get() == "column":
        with guard():
            found = _shift_test(inputs).found
            file = visitor().storage.files.get(_PREDICTIONS)
            if file and was_shown and PREDICTOR.get() == "file":
                found = _with_file(found, file)
    return found


def _tiles(found: analysis.Shift) -> None:
    noun = found.relatives.noun
    tested = count(len(found.test), f"test {noun}")
    leaks = f"Of the {tested}, these are copies of a training {noun}."
    outliers = "It takes two training graphs to say what is far."
    if np.isfinite(found.outlier_gap):
        outliers = f"These are further than {number(found.outlier_gap)} from every training {noun}."
    alike = np.count_nonzero(found.relatives.partner >= 0) - len(found.leaks)
    kinds = [
        f"{title}: {size:,}."
        for kind, title in found.relatives.titles().items()
        if kind != "copy" and (size := len(found.of_kind(kind)))
    ]
    others = " ".join(kinds) or f"No other is at distance 0 from a training {noun}."
    values = [
        ("Leaks", len(found.leaks), leaks),
        ("Alike, but no leaks", alike, others),
        ("Outliers", len(found.outliers), outliers),
    ]
    colour = distance_colour(found.metric.name)
    tiles([NumberTile(title, f"{value:,}", [line], colour) for title, value, line in values])


def _answer(inputs: MapInputs, found: analysis.Shift) -> None:
    said = cached(found.metric.caveats, inputs.graphs)  # beside the choice of the distance
    notes = [note for note in found.notes if note not in said]
    as_far = round(found.p_value * (1 + len(found.random))) - 1
    headline(found.verdict_summary)
    sentence(
        f"The test set is {found.test_set}, and the training set is {found.train_set}. Of "
        f"{count(len(found.random), 'random split')} of the same graphs, {as_far:,} put the two "
        f"sets at least as far apart. {' '.join(notes)}"
    )
    _tiles(found)


def _charts(found: analysis.Shift) -> None:
    left, right = st.columns(2)
    with left:
        text = (
            f"The two sets are {number(found.distance)} apart, and those of a random split about "
            f"{number(float(np.median(found.random)))}. This is the Wasserstein distance: the mean "
            "distance between matched graphs, in the best matching of the two sets."
        )
        chart(plots.shift(found), "permutations", text)
    with right:
        median = number(float(np.median(found.gaps)))
        text = f"Half of the test graphs have a training graph within distance {median}."
        if len(found.usual_gaps):
            text += (
                f" Of the training graphs, 95% are within {number(found.outlier_gap)} of another, "
                "so about one test graph in twenty is an outlier by chance."
            )
        chart(plots.shift_gaps(found), "gaps", text)


def _nearest(inputs: MapInputs, found: analysis.Shift, test: Picked) -> None:
    frame = cached(found.to_frame)
    order = np.lexsort((-frame["distance"], frame["remark"].map(_REMARKS.index)))
    frame = frame.iloc[order]
    sentence("Each test graph beside the training graph that is most like it, leaks first.")
    _parts.rows(frame, "nearest")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = _parts.row_choice("Test graph", "map.shift.graph", list(frame["test name"]))
        a = test.recipe(frame["test"].iloc[chosen])
        b = inputs.data.recipe(frame["train"].iloc[chosen])
        open_in_compare(a, b, "shift", found.metric, label="Open this pair in Compare")


def _with_errors(inputs: MapInputs, found: analysis.Shift, test: Picked) -> analysis.Shift:
    if PREDICTOR.draw() == "file":
        label = (
            f"The predicted label for each of the {len(found.test):,} test graphs, one on each line"
        )
        if (file := kept_file(label, _PREDICTIONS)) is None:
            raise Waiting
        found = _with_file(found, file)
        lines = f"predictions = {file.name!r}"
    else:
        tested = "graphs" if test is inputs.data else "test"
        predictions, who, lines = predictions_of(inputs.graphs, found, test.collection, tested)
        found = cached(found.with_predictions, predictions, who)
    assert found.error is not None
    text = f"The predictions come from {found.predictor}. {found.error.summary}"
    chart(plots.shift_errors(found), "errors", text)
    inputs.script.add(
        lines,
        f"shift = shift.with_predictions(predictions, {found.predictor!r})",
        "figures.append(plots.shift_errors(shift))",
    )
    return found


def _test_set_control(inputs: MapInputs) -> str:
    """Draw the choice of the test set and of the test's settings. Return the kind of test set."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown("Test set", width="content")
        kind = _kind_setting(inputs.graphs).draw(label_visibility="collapsed", size="small")
        with st.popover("Settings of the test", type="tertiary"):
            if kind in ("size", "random"):
                FRACTION.draw()
            PERMUTATIONS.draw()
            SHIFT_SEED.draw()
    return kind


def shift(inputs: MapInputs) -> None:
    """Draw the verdict, the leaks and outliers, and how a model's errors follow the distance."""
    kind = _test_set_control(inputs)
    answer = st.container(gap="xsmall")
    if kind == "other":
        try:
            with st.container(border=True):
                pick_collection(_OTHER, "Data set to test", like=inputs.data)
        except Waiting:
            with answer:
                headline("Do your test graphs resemble these training graphs?")
                sentence("Bring a test set below, or choose a part of this data set above.")
            raise
    with answer:
        found, test, settings = _shift_test(inputs)
        _answer(inputs, found)
    _TESTED.set(inputs.graphs.digest[:_SHORT])
    _charts(found)
    sets = "graphs"
    if kind == "other":
        sets += ", test"
        inputs.script.inputs["test"] = test
    inputs.script.add(
        f"settings = {settings}",
        f"shift = analysis.shift({sets}, metric=metric, **settings)",
        "figures += [plots.shift(shift), plots.shift_gaps(shift)]",
    )
    left, right = st.columns(2)
    with right, guard():
        if test.collection.labels is None:
            sentence("The test graphs have no labels, so there are no errors to show.")
        else:
            found = _with_errors(inputs, found, test)
    with left:
        _nearest(inputs, found, test)
    inputs.shift = found
    inputs.script.add(
        "tables.append(shift.to_frame())",
        "report = analysis.dataset_report(neighbours, shift)  # .to_html(), .to_json()",
        "print(shift.summary)",
    )
