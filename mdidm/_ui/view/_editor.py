"""One graph to edit. Its edits become the last steps of its recipe, which the page draws from."""

from collections.abc import Callable
from typing import Any

from mdidm._errors import InputError
from mdidm._recipes import Recipe, check_recipe
from mdidm._ui._cache import key_of
from mdidm._ui._settings import History, Setting
from mdidm._ui._sources import side_of
from mdidm._ui._visitor import visitor
from mdidm._ui._work import cached
from mdidm._ui.view._component import PageView, mount
from mdidm._view import DEFAULT_STATE, State, ViewContent, check_edits


def _check(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict) or type(value.get("before")) is not int:
        raise InputError("The edits do not say where they begin.")
    edits = check_edits(value.get("edits"))
    return {"edits": edits, "before": value["before"], "made": str(value.get("made"))}


def _key(recipe: Recipe) -> str:
    return key_of([recipe["source"], recipe["steps"]])[:12]


def editor(key: str, load: Callable[[], Recipe], save: Callable[[Recipe], None]) -> None:
    """Draw the editor. `load` gives the graph's recipe, and `save` keeps a new one."""
    # The edits, how many steps came before theirs, and a digest of the recipe that they made.
    history = Setting(key, {"edits": [], "before": 0, "made": ""}, _check, "The edits")

    def start() -> Recipe:
        recipe = load()
        if (last := history.get())["made"] != _key(recipe):
            earlier = History(key, [history])  # so that Undo works on a graph that comes back
            if last["edits"]:
                earlier.remember()
            empty = {"edits": [], "before": len(recipe["steps"]), "made": _key(recipe)}
            history.set(earlier.take(lambda old: old["made"] == _key(recipe)) or empty)
        return recipe | {"steps": recipe["steps"][: history.get()["before"]]}

    def keep(state: State) -> bool:
        if (served := visitor().view) is None:
            return False
        before = start()
        steps = served.content.drawing(0, state)[0].steps
        after = check_recipe(before | {"steps": [*before["steps"], *steps]})
        has_changed = after != load()
        save(after)
        history.set({"edits": state["edits"], "before": len(before["steps"]), "made": _key(after)})
        return has_changed

    served = PageView(ViewContent([side_of(start(), "")], memo=cached), lambda: _key(start()), keep)
    mount(key, served, lambda: DEFAULT_STATE | {"depth": 0, "edits": history.get()["edits"]})
