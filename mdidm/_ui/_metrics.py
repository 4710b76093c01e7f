"""The choice of distances, their depth and their options.

All pages share it, until a pair is sent to Compare with settings of its own. From then on, Map and
Stability keep the choice that they had, under keys that start with `_APART`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from mdidm._distances import DEPTH, METRICS, USUAL, Metric
from mdidm._limits import max_depth
from mdidm._params import Param
from mdidm._ui._controls import fold
from mdidm._ui._settings import Setting
from mdidm._ui._visitor import visitor, workspace

TITLES = {name: kind.title for name, kind in METRICS.items()}
_OPTIONS = {
    name: {param.name: Setting.of(f"{name}.{param.name}", param) for param in kind.info.params}
    for name, kind in METRICS.items()
}
_EVERY_OPTION = [option for options in _OPTIONS.values() for option in options.values()]
_DISTANCES = Setting.choices("distances", "Distances to compute", TITLES, USUAL)
_APART = "collections."


def _of_page(setting: Setting[Any]) -> Setting[Any]:
    """Return the setting under the key that the present page uses."""
    if visitor().page in ("Map", "Stability") and f"{_APART}depth" in workspace().settings:
        return replace(setting, key=_APART + setting.key)
    return setting


def _depth() -> Setting[int]:
    most = max_depth()
    default = min(int(DEPTH.default), most)
    return Setting.plain("depth", "Depth (number of layers)", default, 0, most)


def depth_setting() -> Setting[int]:
    """Return the setting of the depth, within the host's limit."""
    return _of_page(_depth())


def distances_setting() -> Setting[list[str]]:
    """Return the setting with the names of the distances that are shown."""
    return _of_page(_DISTANCES)


def options_of(name: str) -> dict[str, Any]:
    """Return the visitor's options for a distance."""
    return {key: _of_page(option).get() for key, option in _OPTIONS[name].items()}


def chosen_metric(name: str, depth: int) -> Metric:
    """Return a distance with the visitor's options. If they are at odds, raise an InputError."""
    return METRICS[name](depth, **options_of(name))


def options_control(names: Sequence[str]) -> None:
    """Draw the options of these distances, folded away."""

    def reset() -> None:
        for option in _EVERY_OPTION:
            _of_page(option).reset()

    if not (options := fold("Options of the distances", "options", ":material/tune:")).open:
        return
    with options:
        for name in names:
            if _OPTIONS[name]:
                st.markdown(f"**{TITLES[name]}**")
            for option in _OPTIONS[name].values():
                _of_page(option).draw()
        st.button("Reset the options", on_click=reset)


def _stored(metric: Metric, param: Param) -> Any:
    """Return an option as its setting holds it: one that is text or numbers is always text."""
    value = getattr(metric, param.name)
    if isinstance(param.default, str) and not isinstance(value, str):
        return ", ".join(map(repr, value)) if isinstance(value, tuple) else repr(value)
    return value


def changed_options(metric: Metric) -> list[str]:
    """Return each option that is not at its default, in words, to stand beside the number."""
    values = ((param, _stored(metric, param)) for param in metric.info.params)
    words = {True: "on", False: "off"}
    return [
        f"{param.label}: {words[value] if isinstance(value, bool) else value}"
        for param, value in values
        if value != param.default
    ]


def compare_choices() -> list[Setting[Any]]:
    """Return the settings that `adopt_metrics` changes."""
    return [_depth(), _DISTANCES, *_EVERY_OPTION]


def adopt_metrics(*metrics: Metric) -> None:
    """Have Compare show these distances with just these options. Other pages keep their choice."""
    settings = workspace().settings
    if f"{_APART}depth" not in settings:
        settings.update({_APART + each.key: each.peek() for each in compare_choices()})
    for option in _EVERY_OPTION:
        option.reset()
    for metric in metrics:
        _depth().set(metric.depth)
        _DISTANCES.set([*_DISTANCES.get(), metric.name])
        for param in metric.info.params:
            _OPTIONS[metric.name][param.name].set(_stored(metric, param))
