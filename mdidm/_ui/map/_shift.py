"""The view that asks whether test graphs resemble training graphs, and the report with its test."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from mdidm import analysis, plots
from mdidm._charts import distance_colour
from mdidm._distances import Metric, matrix_needs, seconds
from mdidm._errors import InputError
from mdidm._graphs import Collection, has_test_part
from mdidm._io import Source
from mdidm._models import MPNN, training_seconds
from mdidm._params import SEED
from mdidm._text import count, number, shown
from mdidm._transport import split_work
from mdidm._types import Progress
from mdidm._ui._calls import Call, Code, stands_for, traced
from mdidm._ui._model_picker import ON_MAP, design_at
from mdidm._ui._picker import pick_collection, picked_collection
from mdidm._ui._reading import kept_file
from mdidm._ui._script import copy_as_python
from mdidm._ui._settings import Setting
from mdidm._ui._show import (
    NumberTile,
    chart,
    download,
    guard,
    headline,
    row,
    sentence,
    stack,
    tiles,
)
from mdidm._ui._sources import Picked
from mdidm._ui._visitor import visitor
from mdidm._ui._work import Waiting, cached, compute
from mdidm._ui.map._inputs import MapInputs
from mdidm._ui.map._parts import pair_control, short_table

_KINDS = {
    "other": "Another data set",
    "size": "The graphs with the most nodes",
    "random": "A random part",
}
_OTHER = "map.test"
_PREDICTIONS = "map.shift.predictions"
#: The start of the digest of what the view last tested. A whole one would be taken for an upload's.
_TESTED = Setting.plain("map.shift.tested", "The tested collection", "")
FRACTION = Setting.plain("map.shift.share", "Fraction to test", 0.2, 0, 1, (0.05, 0.95), 0.05)
PERMUTATIONS = Setting.plain(
    "map.shift.permutations", "Random splits", 199, 1, 10**6, (19, 999), 10
)
SHIFT_SEED = Setting.of("map.shift.seed", SEED)
_PREDICTORS = {"trained": "A model trained here", "file": "From a file"}
PREDICTOR = Setting.choice("map.shift.model", "Predictions", _PREDICTORS, pills=True)
#: The order of the table of test graphs.
_REMARKS = "leak", "undecided", "stereoisomer", "salt", "lookalike", "outlier", ""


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
        total += matrix_needs(pooled, None, metric, 1).seconds
    return total + seconds((settings["permutations"] + 1) * split_work(max(1, n - tested), tested))


def _shift_test(inputs: MapInputs) -> tuple[analysis.Shift, Picked]:
    """Run the test that the settings describe. Return it, and the collection of the test graphs."""
    if not isinstance(inputs.metric, Metric):
        raise InputError("The shift test needs a distance between graphs, and not the model.")
    kind = _kind_setting(inputs.graphs).get()
    settings = {"permutations": PERMUTATIONS.get(), "seed": SHIFT_SEED.get()}
    settings["sample"] = inputs.sample
    test = inputs.data
    other = None
    if kind == "other":
        test = picked_collection(_OTHER)
        other = test.collection
        if other.digest == inputs.graphs.digest:
            raise InputError("These are the training graphs themselves. Choose other test graphs.")
    else:
        settings |= {"split": kind} | ({} if kind == "column" else {"test_share": FRACTION.get()})
    arguments = inputs.graphs, other, inputs.metric
    time = partial(cached, _seconds, *arguments, settings)
    memory = 12.0 * min(inputs.sample, len(inputs.graphs) + len(other or ())) ** 2
    label = "The shift test"
    return compute(label, analysis.shift, *arguments, seconds=time, memory=memory, **settings), test


def _answer(inputs: MapInputs, found: analysis.Shift) -> None:
    """Draw the verdict of the shift test, and the counts of leaks and outliers."""
    said = cached(found.metric.caveats, inputs.graphs)  # beside the choice of the distance
    notes = [note for note in found.notes if note not in said]
    headline(found.verdict_summary)
    sets = f"The test set is {found.test_set}, and the training set is {found.train_set}."
    sentence(" ".join([sets, *notes]))
    training = f"training {found.noun}"
    tested = count(len(found.test), f"test {found.noun}")
    leaks = f"Of the {tested}, these are copies of a {training}."
    others = " ".join(found.other_counts()) or f"No other is at distance 0 from a {training}."
    outliers = "It takes two training graphs to say what is far."
    if np.isfinite(found.outlier_gap):
        outliers = f"These are further than {number(found.outlier_gap)} from every {training}."
    values = [
        ("Leaks", len(found.leaks), leaks),
        ("Alike, but no leaks", np.count_nonzero(found.partners >= 0) - len(found.leaks), others),
        ("Outliers", len(found.outliers), outliers),
    ]
    colour = distance_colour(found.metric.name)
    tiles([NumberTile(title, f"{value:,}", [line], colour) for title, value, line in values])


def _with_file(found: analysis.Shift, file: Source) -> analysis.Shift:
    data = stands_for(file.data, Code(repr(file.name)))
    return cached(found.with_predictions, data, f"the file {shown(file.name)}")


def _fit(model: MPNN, graphs: Collection, epochs: int, progress: Progress) -> Any:
    return model.fit(graphs, epochs=epochs, held_out=0, on_epoch=lambda k, *_: progress(k / epochs))


def _with_predictions(inputs: MapInputs, found: analysis.Shift, test: Picked) -> analysis.Shift:
    """Draw the choice of predictions, and add their errors."""
    if PREDICTOR.draw() == "file":
        label = f"The predicted label of each of the {len(found.test):,} test graphs, one a line"
        if (file := kept_file(label, _PREDICTIONS)) is None:
            raise Waiting
        return _with_file(found, file)
    design, epochs = design_at(ON_MAP, "trained")
    train = cached(inputs.graphs.__getitem__, found.train)
    model = cached(MPNN.random, train, depth=found.metric.depth, **design)
    time = partial(training_seconds, train, model.depth, epochs, design["width"])
    training = compute("Training for the test", _fit, model, train, epochs, seconds=time)
    stands_for(training, Call(model.fit, train, epochs=epochs, held_out=0))
    predictions = cached(training.predict, cached(test.collection.__getitem__, found.test))
    who = f"a model with {design['aggregation']} aggregation, trained on the training graphs alone"
    return cached(found.with_predictions, predictions, who)


def shift(inputs: MapInputs) -> None:
    """Draw the verdict, the leaks and outliers, and how a model's errors follow the distance."""
    with row():
        st.markdown("Test set", width="content")
        kind = _kind_setting(inputs.graphs).draw(label_visibility="collapsed", size="small")
        with st.popover("Settings of the test", type="tertiary"):
            if kind in ("size", "random"):
                FRACTION.draw()
            PERMUTATIONS.draw()
            SHIFT_SEED.draw()
    answer = stack()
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
        found, test = _shift_test(inputs)
        _answer(inputs, found)
    _TESTED.set(inputs.graphs.digest[:16])
    places = st.columns(2)
    left, right = st.columns(2)
    with right, guard():
        if test.collection.labels is None:
            sentence("The test graphs have no labels, so there are no errors to show.")
        else:
            found = _with_predictions(inputs, found, test)
    inputs.shift = found
    captions = [caption for _, caption in next(found.sections()).charts]
    figures = plots.shift, plots.shift_gaps, plots.shift_errors
    for place, plot, caption in zip([*places, right], figures, captions, strict=False):
        with place:
            chart(traced(plot, found), plot.__name__.removeprefix("plot_"), caption)
    with left:
        frame = traced(found.to_frame)
        frame = frame.iloc[np.lexsort((-frame["distance"], frame["remark"].map(_REMARKS.index)))]
        sentence("Each test graph beside the training graph that is most like it, leaks first.")
        short_table(frame, "nearest")
        pair_control(inputs, "map.shift.graph", frame[["train", "test"]].to_numpy(), test)


def _shift_for_report(inputs: MapInputs) -> analysis.Shift | None:
    """Return the test of the data's own split, or that which the view showed for these graphs."""
    found = inputs.shift
    was_shown = _TESTED.peek() == inputs.graphs.digest[:16]
    if found is None and (was_shown or _kind_setting(inputs.graphs).get() == "column"):
        with guard():
            found = _shift_test(inputs)[0]
            file = visitor().storage.files.get(_PREDICTIONS)
            if file and was_shown and PREDICTOR.get() == "file":
                found = _with_file(found, file)
    return found


def exports(inputs: MapInputs) -> None:
    """Draw the buttons for the report and the script. Call it last, since they follow the view."""
    menu = st.popover("Report", icon=":material/description:", key="map report", on_change="rerun")
    copy_as_python(graphs=inputs.graphs, metric=inputs.metric)
    if not menu.open:
        return
    with menu, stack(width=420), guard():
        found = _shift_for_report(inputs)
        report = compute("The report", analysis.dataset_report, inputs.neighbours, found)
        sentence(f"It lists the copies, conflicts and isolated graphs under {report.title}.")
        if found is None:
            sentence("It has no shift test. For one, choose a test set in the view Shift.")
        else:
            sentence(f"It tests for shift. The test set is {found.test_set}.")
        with row():
            download("HTML", report.to_html, "report.html")
            download("JSON", report.to_json, "report.json")
