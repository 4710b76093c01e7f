"""The choice of distances, their depth and their options, which all pages share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from mdidm._distances import DEPTH, METRICS, USUAL, Metric, metric_info
from mdidm._limits import max_depth
from mdidm._params import Param
from mdidm._ui._controls import fold
from mdidm._ui._settings import Setting

TITLES = {name: kind.title for name, kind in METRICS.items()}
_OPTIONS = {
    name: {
        param.name: Setting.of(f"{name}.{param.name}", param) for param in metric_info(kind).params
    }
    for name, kind in METRICS.items()
}


def depth_setting() -> Setting[int]:
    """The depth, within the host's limit."""
    most = max_depth()
    return Setting.of("depth", replace(DEPTH, high=most, default=min(int(DEPTH.default), most)))


def distances_setting(key: str = "distances", default: Sequence[str] = USUAL) -> Setting[list[str]]:
    """The names of the distances that are shown."""
    return Setting.choices(key, "Distances", TITLES, default)


def chosen_metric(name: str, depth: int) -> Metric:
    """That distance with the visitor's options. They may be at odds, which is an InputError."""
    return METRICS[name](depth, **{key: option.get() for key, option in _OPTIONS[name].items()})


def depth_control() -> int:
    """Draw the depth, and return it."""
    return depth_setting().draw()


def distances_control(key: str = "distances", default: Sequence[str] = USUAL) -> list[str]:
    """Draw the choice of distances, and return their names."""
    return distances_setting(key, default).draw()


def options_control(names: Sequence[str]) -> None:
    """The options of these distances, folded away."""
    if not (options := fold("Options of the distances", "options", ":material/tune:")).open:
        return
    with options:
        for name in names:
            if _OPTIONS[name]:
                st.markdown(f"**{TITLES[name]}**")
            for option in _OPTIONS[name].values():
                option.draw()
        st.button("Reset the options", on_click=_reset)


def _reset() -> None:
    for options in _OPTIONS.values():
        for option in options.values():
            option.reset()


def _stored(metric: Metric, param: Param) -> Any:
    """An option as its setting holds it: one that is text or numbers is always text."""
    value = getattr(metric, param.name)
    if isinstance(param.default, str) and not isinstance(value, str):
        return ", ".join(map(repr, value)) if isinstance(value, tuple) else repr(value)
    return value


def changed_options(metric: Metric) -> list[str]:
    """Each option that is not at its default, in words, to stand beside the number."""
    values = ((param, _stored(metric, param)) for param in metric_info(metric).params)
    words = {True: "on", False: "off"}
    return [
        f"{param.label}: {words[value] if isinstance(value, bool) else value}"
        for param, value in values
        if value != param.default
    ]


def adopt_metrics(*metrics: Metric) -> None:
    """Show these distances with just these options. Those of all other distances are reset."""
    _reset()
    shown = distances_setting()
    for metric in metrics:
        depth_setting().set(metric.depth)
        shown.set([*shown.get(), metric.name])
        for param in metric_info(metric).params:
            _OPTIONS[metric.name][param.name].set(_stored(metric, param))
