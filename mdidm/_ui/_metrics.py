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
from mdidm._ui._visitor import visitor

TITLES = {name: kind.title for name, kind in METRICS.items()}
_OPTIONS = {
    name: {param.name: Setting.of(f"{name}.{param.name}", param) for param in kind.info.params}
    for name, kind in METRICS.items()
}
_DISTANCES = Setting.choices("distances", "Distances to compute", TITLES, USUAL)
_APART = "collections."


def _of_page(setting: Setting[Any]) -> Setting[Any]:
    """Return the setting under the key that the present page uses."""
    who = visitor()
    if who.page in ("Map", "Stability") and f"{_APART}depth" in who.workspace.settings:
        return replace(setting, key=_APART + setting.key)
    return setting


def _depth() -> Setting[int]:
    most = max_depth()
    default = min(int(DEPTH.default), most)
    depth = replace(DEPTH, label="Depth (number of layers)", help="", high=most, default=default)
    return Setting.of("depth", depth)


def depth_setting() -> Setting[int]:
    """The depth, within the host's limit."""
    return _of_page(_depth())


def distances_setting() -> Setting[list[str]]:
    """The names of the distances that are shown."""
    return _of_page(_DISTANCES)


def chosen_metric(name: str, depth: int) -> Metric:
    """That distance with the visitor's options. They may be at odds, which is an InputError."""
    return METRICS[name](depth, **options_of(name))


def options_of(name: str) -> dict[str, Any]:
    """Return the visitor's options for a distance."""
    return {key: _of_page(option).get() for key, option in _OPTIONS[name].items()}


def depth_control() -> int:
    """Draw the depth, and return it."""
    return depth_setting().draw()


def distances_control() -> list[str]:
    """Draw the choice of distances, and return their names."""
    return distances_setting().draw()


def options_control(names: Sequence[str]) -> None:
    """The options of these distances, folded away."""
    if not (options := fold("Options of the distances", "options", ":material/tune:")).open:
        return
    with options:
        for name in names:
            if _OPTIONS[name]:
                st.markdown(f"**{TITLES[name]}**")
            for option in _OPTIONS[name].values():
                _of_page(option).draw()
        st.button("Reset the options", on_click=_reset)


def _every_option() -> list[Setting[Any]]:
    return [option for options in _OPTIONS.values() for option in options.values()]


def _reset() -> None:
    for option in _every_option():
        _of_page(option).reset()


def _stored(metric: Metric, param: Param) -> Any:
    """An option as its setting holds it: one that is text or numbers is always text."""
    value = getattr(metric, param.name)
    if isinstance(param.default, str) and not isinstance(value, str):
        return ", ".join(map(repr, value)) if isinstance(value, tuple) else repr(value)
    return value


def changed_options(metric: Metric) -> list[str]:
    """Each option that is not at its default, in words, to stand beside the number."""
    values = ((param, _stored(metric, param)) for param in metric.info.params)
    words = {True: "on", False: "off"}
    return [
        f"{param.label}: {words[value] if isinstance(value, bool) else value}"
        for param, value in values
        if value != param.default
    ]


def compare_choices() -> list[Setting[Any]]:
    """Return the settings that `adopt_metrics` changes."""
    return [_depth(), _DISTANCES, *_every_option()]


def _set_apart() -> None:
    """Let Map and Stability keep the present choice, whatever Compare is given from now on."""
    settings = visitor().workspace.settings
    if f"{_APART}depth" not in settings:
        settings[f"{_APART}depth"] = _depth().peek()
        keys = [each.key for each in (_DISTANCES, *_every_option())]
        settings.update({_APART + key: settings[key] for key in keys if key in settings})


def adopt_metrics(*metrics: Metric) -> None:
    """Have Compare show these distances with just these options, and reset all other options."""
    _set_apart()
    for option in _every_option():
        option.reset()
    for metric in metrics:
        _depth().set(metric.depth)
        _DISTANCES.set([*_DISTANCES.get(), metric.name])
        for param in metric.info.params:
            _OPTIONS[metric.name][param.name].set(_stored(metric, param))
