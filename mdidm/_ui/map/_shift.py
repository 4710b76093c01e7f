"""The view that asks whether test graphs resemble training graphs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import streamlit as st

from mdidm import _limits
from mdidm._distances import Metric, seconds
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._text import count, number
from mdidm._types import Floats, Ints
from mdidm._ui import _collections, _jobs, _show, _sides, _widgets
from mdidm._ui._jobs import together
from mdidm._ui.map import _parts
from mdidm._ui.map._scene import Scene, graph_names, matrix_job, untrained
from mdidm.analysis._collection import _labels, _network, _shift
from mdidm.plots._collection import _charts as _collection
from mdidm.plots._collection._charts import Series

_KINDS = {"size": "The largest", "random": "A random part", "other": "Another collection"}
_PREDICTORS = {"trained": "A network trained here", "file": "From a file"}
_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class _Part:
    """The training or the test graphs."""

    source: _collections.Chosen
    graphs: Ints  # positions in that collection

    @property
    def collection(self) -> Collection:
        return self.source.collection[self.graphs]

    @property
    def names(self) -> Sequence[str]:
        names = graph_names(self.source)
        return [names[graph] for graph in self.graphs]


def _parts_of(scene: Scene, kind: str, seed: int, share: float) -> tuple[_Part, _Part, Collection]:
    """Also the graphs of the matrix: the one collection, or both end to end."""
    if kind != "other":
        train, test = _shift.split(scene.graphs, kind, share, seed)
        return _Part(scene.chosen, train), _Part(scene.chosen, test), scene.graphs
    with st.container(border=True):
        other = _collections.pick_collection("map.test")
    both = Collection([*scene.graphs, *other.collection])
    if len(both) > _limits.app_graphs():
        raise InputError(
            f"Together these are {len(both):,} graphs, and the app's limit is "
            f"{_limits.app_graphs():,}. Use fewer, or the command `mdidm shift`."
        )
    if warning := _shift.feature_warning(scene.graphs, other.collection):
        _show.notice(warning, "warning")
    first, second = (_Part(c, np.arange(len(c.collection))) for c in (scene.chosen, other))
    return first, second, both


def _tiles(found: _shift.Shift, series: Series) -> None:
    typical = f"Random splits give about {number(float(np.median(found.random)))}."
    verdict = "Shifted" if found.p_value <= _LEVEL else "No evidence of shift"
    tested = f"of {count(len(found.gaps), 'test graph')}"
    beyond = "It takes two training graphs to say what is far."
    if np.isfinite(found.outlier_gap):
        beyond = f"{tested}, further than {number(found.outlier_gap)} from all training graphs."
    _show.tiles(
        [
            _show.Tile("Wasserstein distance", number(found.distance), [typical], series.colour),
            _show.Tile("p-value", number(found.p_value, digits=3), [f"{verdict} at the 5% level."]),
            _show.Tile(
                "Leaks", f"{len(found.leaks):,}", [f"{tested}, at 0 from a training graph."]
            ),
            _show.Tile("Outliers", f"{len(found.outliers):,}", [beyond]),
        ]
    )


def _charts(found: _shift.Shift, series: Series) -> None:
    left, right = st.columns(2)
    with left:
        text = (
            f"Of {count(len(found.random), 'random split')} of the same sizes, {found.as_far:,} "
            "put the two parts at least as far apart as this one does."
        )
        _show.chart(_collection.permutation_test(found, series), "permutations", text)
    with right:
        text = f"The median test graph is {number(float(np.median(found.gaps)))} from its nearest."
        if len(found.usual_gaps):
            text += (
                f" Among the training graphs, {_shift.USUAL:.0%} are within "
                f"{number(found.outlier_gap)} of another."
            )
        _show.chart(_collection.nearest_training(found, series), "gaps", text)


def _nearest(found: _shift.Shift, train: _Part, test: _Part, metric: Metric) -> None:
    order = np.argsort(-found.gaps, kind="stable").tolist()
    remark = np.full(len(order), "", object)
    remark[found.outliers], remark[found.leaks] = "outlier", "leak"
    mine, theirs = test.names, train.names
    rows = {
        "Test graph": [mine[k] for k in order],
        "Nearest training graph": [theirs[found.nearest[k]] for k in order],
        metric.title: found.gaps[order],
        "Remark": remark[order],
    }
    _show.table(rows, "nearest", digits=4, height=min(250, 38 + 35 * len(order)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        k = _parts.passing_choice("Test graph", {k: mine[k] for k in order})
        a, b = (
            test.source.recipe(test.graphs[k]),
            train.source.recipe(train.graphs[found.nearest[k]]),
        )
        _sides.open_in_compare(a, b, "shift", metric, label="Compare with its nearest")


def _guesses(train: _Part, test: _Part, depth: int) -> tuple[list[str], str]:
    if _widgets.choice("Predictions", _PREDICTORS, "map.shift.model", pills=True) == "file":
        whole = len(test.source.collection)
        upload = st.file_uploader(f"A label for each of the {whole:,} graphs, one on each line")
        if upload is None:
            raise _jobs.Waiting
        lines = _labels.read_predictions(upload.getvalue(), whole)
        return [lines[graph] for graph in test.graphs], "The predictions have"
    graphs = train.collection
    model = untrained(graphs, depth)
    fit = partial(_network.trained, model, graphs, graphs.labels, 0.0)
    estimate = partial(_network.training_seconds, graphs, depth)
    training = _jobs.compute(("shift training", model, graphs), fit, "Training", estimate)
    who = f"A {model.aggregation} network, trained on the training graphs alone, has"
    return _network.predictions(training, test.collection), who


def _errors(gaps: Floats, train: _Part, test: _Part, series: Series, depth: int) -> None:
    truth = test.collection.labels
    if truth is None:
        _show.sentence("The test graphs have no labels, so there are no errors to show.")
        return
    known = _labels.pooled_labels(train.source.collection, test.source.collection)
    guesses, who = _guesses(train, test, depth)
    errors, amounts = _labels.prediction_errors(truth, guesses, known), _labels.are_amounts(known)
    trend = _shift.error_trend(gaps, errors)
    mean = (
        f"a mean error of {number(errors.mean())}"
        if amounts
        else f"an error rate of {errors.mean():.0%}"
    )
    text = f"{who} {mean} on the test graphs."
    if np.isfinite(trend.correlation):
        text += f" The rank correlation of error with distance is {trend.correlation:.2f}."
    elif not gaps.any():
        text += f" {series.title} cannot tell any of them from a training graph."
    _show.chart(_collection.error_bands(trend, series, amounts), "errors", text)


def show(scene: Scene) -> None:
    spaces = [space for space in scene.spaces if space.metric is not None]
    if not spaces:
        raise InputError("Shift needs one of the distances between graphs.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = _widgets.choice("Test graphs", _KINDS, "map.shift", pills=True)
        space = _parts.focus_control(spaces)
        with st.popover("More"):
            share = _widgets.control(_shift.TEST_SHARE, "map.shift.share")
            splits = _widgets.control(_shift.PERMUTATIONS, "map.shift.permutations")
            seed = _widgets.control(_shift.SEED, "map.shift.seed")
    metric = space.metric
    assert metric is not None
    train, test, graphs = _parts_of(scene, kind, seed, share)
    job = matrix_job(graphs, metric)
    (matrix,) = together("The distance matrix", [job])
    rows, columns = train.graphs, test.graphs + (len(train.graphs) if kind == "other" else 0)
    found = _jobs.compute(
        ("shift", job.inputs, rows, columns, splits, seed),
        partial(_shift.shift, matrix, rows, columns, splits, seed),
        "The random splits",
        lambda: seconds(_shift.shift_work(len(rows), len(columns), splits)),
    )
    _tiles(found, space.series)
    _charts(found, space.series)
    left, right = st.columns(2)
    with left:
        _nearest(found, train, test, metric)
    with right, _show.guard():
        _errors(found.gaps, train, test, space.series, metric.depth)
