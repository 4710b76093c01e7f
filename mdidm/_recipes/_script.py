"""A recipe as Python source."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from mdidm._generators import GENERATORS
from mdidm._params import SEED, Param
from mdidm._perturbations import PERTURBATIONS
from mdidm._recipes._example_collection import BUILT_IN
from mdidm._recipes._recipe import VERSION, Recipe, check_recipe

#: Stands in a script for the name of a file that is not known.
NO_FILE = "put-your-file-here"


class PastedText(str):
    """Stands among the names of files for a text that has no file. The script needs `io`."""

    def __repr__(self) -> str:
        return f"io.StringIO({super().__repr__()})"


def _call(function: str, *values: Any, **named: Any) -> str:
    """All text passes through `repr`, so none of it can become code."""
    parts = [*map(repr, values), *(f"{name}={value!r}" for name, value in named.items())]
    return f"mdidm.{function}({', '.join(parts)})"


def _chosen(call: Mapping[str, Any], params: Sequence[Param]) -> dict[str, Any]:
    """The settings of a generator or a step that are not at their defaults."""
    defaults = {param.name: param.default for param in (*params, SEED)}
    values = {**call["params"], "seed": call["seed"]}
    return {name: value for name, value in values.items() if value != defaults[name]}


def _loading(source: Mapping[str, Any], files: Sequence[str], options: Mapping[str, str]) -> str:
    if "builtin" in source:
        return _call(BUILT_IN[source["builtin"]].__name__)
    names = [f"tu:{source['dataset']}"] if "dataset" in source else files or [NO_FILE]
    return _call("load_collection", *names, **({"options": dict(options)} if options else {}))


def collection_lines(
    variable: str,
    source: Mapping[str, Any],
    files: Sequence[str] = (),
    options: Mapping[str, str] = MappingProxyType({}),
    samples: Sequence[tuple[int, int]] = (),
) -> str:
    """Python that assigns a source's collection to `variable`, given `mdidm` and `np`.

    A digest was read from `files` with these `options`. Each sample is a size, and that of the
    collection which it is drawn from.
    """
    lines = [f"{variable} = {_loading(source, files, options)}"]
    for size, total in samples:
        chosen = f"np.sort(np.random.RandomState(0).permutation({total})[:{size}])"
        lines.append(f"{variable} = {variable}[{chosen}]")
    return "\n".join(lines)


def graph_lines(
    variable: str,
    recipe: Recipe,
    files: Sequence[str] = (),
    options: Mapping[str, str] = MappingProxyType({}),
    collection: str = "",
) -> str:
    """Python that assigns a recipe's graph to `variable`. The rest is as for `collection_lines`."""
    recipe = check_recipe(recipe)
    source = recipe["source"]
    if "generator" in source:
        name = source["generator"]
        lines = [_call("generate", name, **_chosen(source, GENERATORS[name].params))]
    elif "index" in source:
        lines = [f"{collection or _loading(source, files, options)}[{source['index']}]"]
    else:
        lines = [_call("from_recipe", {"version": VERSION, "source": source})]

    def following(part: str, value: Any) -> list[str]:
        """A recipe applies one of its parts to any graph, which stands in for its source."""
        alone = {"version": VERSION, "source": {"dataset": variable}, part: value}
        return [f"mdidm.from_recipe({alone!r}, {variable})"] if value else []

    lines += following("features", recipe.get("features"))
    for step in recipe["steps"]:
        name = step["perturbation"]
        if "version" in step:  # only a recipe can follow a step that a migration has marked
            lines += following("steps", [step])
        else:
            call = _call("perturb", name, **_chosen(step, PERTURBATIONS[name].settings))
            lines.append(call.replace("(", f"({variable}, ", 1))
    lines += following("scaling", recipe.get("scaling"))
    return "\n".join(f"{variable} = {line}" for line in lines)
