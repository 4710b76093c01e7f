"""The choice of distances, their depth and their options, which all pages share."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from mdidm._distances import DEPTH, METRICS, Metric, metric_info
from mdidm._limits import max_depth
from mdidm._ui import _state, _widgets

TITLES = {name: kind.title for name, kind in METRICS.items()}
USUAL = ("mean-didm", "didm", "tmd", "wl")


def metric(name: str, depth: int) -> Metric:
    """That distance with the visitor's options. They may be at odds, which is an InputError."""
    params = metric_info(METRICS[name]).params
    return METRICS[name](
        depth, **{p.name: _widgets.value_of(p, f"{name}.{p.name}") for p in params}
    )


def depth_control() -> int:
    param = replace(DEPTH, high=max_depth(), default=min(int(DEPTH.default), max_depth()))
    return int(_widgets.control(param, "depth"))


def names_control(key: str = "distances", default: Sequence[str] = USUAL) -> list[str]:
    return _widgets.choices("Distances", TITLES, key, default)


def options_control(names: Sequence[str]) -> None:
    """The options of these distances, folded away."""
    fold = _widgets.fold("Options of the distances", "options", ":material/tune:")
    if not fold.open:
        return
    with fold:
        for about in (metric_info(METRICS[name]) for name in names):
            if about.params:
                st.markdown(f"**{about.title}**")
            for param in about.params:
                _widgets.control(param, f"{about.name}.{param.name}")
        st.button("Reset the options", on_click=_reset)


def _reset() -> None:
    for name in METRICS:
        _state.forget(f"{name}.")


def adopt(chosen: Metric) -> None:
    """Make these settings the visitor's own, and make sure that the distance is shown."""
    name = chosen.name
    _state.store("depth", chosen.depth)
    for param in metric_info(chosen).params:
        value = getattr(chosen, param.name)
        if isinstance(param.default, str) and not isinstance(value, str):
            value = ", ".join(map(repr, value)) if isinstance(value, tuple) else repr(value)
        _state.store(f"{name}.{param.name}", value)
    shown = _state.workspace().settings.get("distances")
    _state.store("distances", [*(shown if isinstance(shown, list) else USUAL), name])
