"""The Stability page's sidebar, and what its views get from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._ui import _jobs, _metrics, _show, _sides, _widgets
from mdidm._ui.stability import _model, _source
from mdidm.analysis._stability._trials import Step, Trial


@dataclass(frozen=True, eq=False)
class Lab:
    source: _source.Source
    choice: _model.Choice
    metrics: Sequence[Metric]

    @property
    def depth(self) -> int:
        return self.metrics[0].depth

    def model(self, trial: Trial | None = None) -> _model.Chosen:
        return _model.build(self.choice, self.source, self.metrics, trial)

    def compare_single(
        self, before: Sequence[Step], after: Sequence[Step], *metrics: Metric
    ) -> None:
        """A button that opens the single graph, after two lists of steps, in Compare."""
        a, b = (self.source.recipe(self.source.single, steps) for steps in (before, after))
        _sides.open_in_compare(a, b, "single", *metrics)


def sidebar(pairs: bool) -> Lab:
    """Draw the inputs. `pairs` says whether the open view needs many pairs, or one graph."""
    source = None
    with st.sidebar, st.container(gap="xsmall"):
        with st.container(gap="xsmall"), _show.guard():
            source = _source.pick(pairs)
        choice = _model.pick()
        depth = _metrics.depth_control()
        names = _metrics.names_control()
        _metrics.options_control(names)
        _widgets.control(_widgets.TYPED, "typed")
    if source is None:
        _show.notice("Choose the graphs in the sidebar.")
        raise _jobs.Waiting
    metrics = [_metrics.metric(name, depth) for name in names]
    if not all(graph.equal_masses for graph in source.graphs):
        counting = [metric.title for metric in metrics if metric._counts]
        metrics = [metric for metric in metrics if not metric._counts]
        text = f"{' and '.join(counting)} cannot take unequal node masses."
        if not metrics:
            raise InputError(f"{text} Choose another distance.")
        if counting:
            _show.notice(text)
    return Lab(source, choice, metrics)


def grid(cells: int) -> Any:
    return st.grid(cells if cells <= 4 else 3, min_column_width=210)
