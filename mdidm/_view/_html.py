"""The view's script and style sheet, and the one HTML file that holds them with two graphs."""

import html
import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from mdidm._view._content import Solver, Unfinished, ViewContent, solve_now
from mdidm._view._state import State

_PACKAGE = Path(__file__).resolve().parents[1]
#: The assets are in the package once it is installed, and beside it in a checkout.
_ASSETS = (_PACKAGE / "_app" if (_PACKAGE / "_app").is_dir() else _PACKAGE.parent) / "assets"
#: As in calculator.js: a browser solves no larger graphs, and takes seconds for this much work.
_MOST_NODES = 300
_MUCH_WORK = 3e7

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; overscroll-behavior-x: none; }}
body {{ max-width: 1200px; margin: 0 auto; padding: 16px; font-family: system-ui, sans-serif; }}
{style}
</style>
<main></main>
<noscript>This picture needs JavaScript.</noscript>
<script type="module">
{script}
new View(document.querySelector("main"), JSON.parse({scene}), {{}});
</script>
</html>
"""


@cache
def asset(name: str) -> str:
    """Return the text of a file in assets/, such as "view/view.css"."""
    return (_ASSETS / name).read_text(encoding="utf-8")


@cache
def script(folder: str = "view") -> str:
    """Return the scripts of a folder in assets/, joined in the order of their names."""
    return "\n".join(asset(str(path)) for path in sorted((_ASSETS / folder).glob("*.js")))


def _is_beyond_a_browser(scene: dict[str, Any]) -> bool:
    graphs = scene["graphs"]
    if any(distance["needsPython"] for distance in scene["distances"]):
        return True
    if any(each["features"] is None or len(each["ids"]) > _MOST_NODES for each in graphs):
        return True
    mine, theirs = (len(each["ids"]) + 2 * each["edgeCount"] for each in graphs)
    return bool(mine * theirs * len(scene["distances"]) * scene["state"]["depth"] > _MUCH_WORK)


def web_page(content: ViewContent, state: State, solve: Solver = solve_now) -> str:
    """Return the view as the text of one HTML file, with the answers that only Python has."""
    scene = content.scene(state)
    if scene["slider"] and scene["slider"]["isSmall"]:
        scene["stops"] = content.stops()
    else:
        scene["slider"] = None
    is_large = _is_beyond_a_browser(scene) and not scene["mismatch"]
    if is_large or any(graph["needsPython"] for graph in scene["graphs"]):
        scene["known"] = content.answer("graphs", state)
    if is_large:
        with suppress(Unfinished):  # the page then says that it cannot compute this pair
            scene["known"]["solution"] = content.solution(state, solve)
    text = json.dumps(scene, separators=(",", ":"))
    return _PAGE.format(
        title=html.escape(" and ".join(scene["titles"])),
        style=asset("view/view.css"),
        script=script(),
        scene=json.dumps(text).replace("<", r"\u003c"),  # a name may hold </script>
    )
