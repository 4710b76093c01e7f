"""The bridge to the JavaScript in assets/view: a scene goes out, and actions come back."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

import streamlit as st

from mdidm._errors import InputError
from mdidm._ui import Waiting, tell

Action = Mapping[str, Any]

#: Streamlit takes one script as text. This gives each module an address, so that they can import
#: one another as they stand.
_LOADER = """
const urls = {};
for (const [name, source] of %s) {
  const linked = source.replace(/from "\\.\\/([\\w.]+)";/g, (_, other) => `from "${urls[other]}";`);
  urls[name] = URL.createObjectURL(new Blob([linked], { type: "text/javascript" }));
}
export default (await import(urls["main.js"])).default;
"""
#: Indentation and whole-line comments: a third of the script, which goes out with every change.
_LAYOUT = re.compile(r"^\s*(?://.*|/\*\*(?:(?!\*/)[\s\S])*\*/)?\s*", re.MULTILINE)


@cache
def _component() -> Callable[..., Any]:
    package = Path(__file__).resolve().parents[2]
    installed = package / "_app" / "assets" / "view"
    folder = installed if installed.is_dir() else package.parent / "assets" / "view"
    sources = {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.js")}
    needs = {name: re.findall(r'from "\./([\w.]+)";', text) for name, text in sources.items()}
    del needs["types.js"]  # only comments
    modules = [
        (name, _LAYOUT.sub("", sources[name])) for name in TopologicalSorter(needs).static_order()
    ]
    css = (folder / "view.css").read_text(encoding="utf-8")
    js = _LOADER % json.dumps(modules)
    return st.components.v2.component("mdidm_view", css=css, js=js, isolate_styles=False)


def as_text(**parts: Any) -> str:
    """Parts of a scene, for `mount`. As text they are cheap to cache, to join and to send."""
    return json.dumps(parts, separators=(",", ":"))[1:-1]


def mount(key: str, parts: Sequence[str], act: Callable[[Action], None]) -> None:
    """Draw a scene, as described in types.js. `act` gets each action once, before the next run."""
    state, answered = f"view:{key}", f"answered:{key}"

    def receive() -> None:
        actions = st.session_state[state].get("actions")
        for action in actions if isinstance(actions, list) else ():
            if action["number"] > st.session_state.get(answered, 0):
                st.session_state[answered] = action["number"]
                try:
                    act(action)
                except InputError as error:
                    tell(f"Nothing was changed. {error}", "error")
                except Waiting:
                    tell("Nothing was changed, since the graph is still being fetched.", "error")

    data = "{" + ",".join([*parts, as_text(answered=st.session_state.get(answered, 0))]) + "}"
    _component()(key=state, data=data, on_actions_change=receive)
