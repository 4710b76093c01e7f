"""A recipe as Python source."""

import keyword
from collections.abc import Mapping, Sequence

from mdidm._distances import Metric
from mdidm._errors import InputError
from mdidm._recipes._recipe import Recipe, check_recipe


def graph_code(
    variable: str,
    recipe: Recipe,
    file_name: str | Sequence[str] | None = None,
    options: Mapping[str, str] | None = None,
) -> str:
    """Lines that assign the recipe's graph to `variable`, given `import mdidm`.

    `file_name` is the file, or the files, from which a digest source was read, with the
    readers' `options`. All text passes through `repr`, so none of it can become code.
    """
    if not variable.isidentifier() or keyword.iskeyword(variable):
        raise InputError(f"{variable[:60]!r} cannot be the name of a Python variable.")
    recipe = check_recipe(recipe)
    steps = recipe.pop("steps")
    lines = [f"{variable} = mdidm.from_recipe(", "    {"]
    lines += [f"        {key!r}: {value!r}," for key, value in recipe.items()]
    if steps:
        lines += ["        'steps': [", *(f"            {step!r}," for step in steps), "        ],"]
    lines.append("    },")
    if "digest" in recipe["source"]:
        files = [file_name] if isinstance(file_name, str) else list(file_name or ())
        arguments = ", ".join(repr(str(name)) for name in files or ["your-file"])
        arguments += f", options={dict(options)!r}" if options else ""
        hint = "" if files else "  # put the name of the graph's file here"
        lines.append(f"    mdidm.load_collection({arguments}),{hint}")
    return "\n".join([*lines, ")"])


def comparison_script(
    a: Recipe,
    b: Recipe,
    metrics: Sequence[Metric],
    files: Mapping[str, tuple[Sequence[str], Mapping[str, str]]],
) -> str:
    """A script that prints these distances. `files` has the names and options behind a digest."""
    graphs = (
        graph_code(variable, recipe, *files.get(recipe["source"].get("digest"), ()))
        for variable, recipe in (("a", a), ("b", b))
    )
    prints = (f"print({m.name!r}, mdidm.distance(a, b, mdidm.{m!r}))" for m in metrics)
    return "\n\n".join(["import mdidm", *graphs, "\n".join(prints)]) + "\n"
