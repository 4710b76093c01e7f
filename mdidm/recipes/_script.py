"""A recipe as Python source."""

import keyword
from collections.abc import Sequence

from mdidm._errors import InputError
from mdidm.recipes._recipe import Recipe, check


def graph_code(variable: str, recipe: Recipe, file_name: str | Sequence[str] | None = None) -> str:
    """Lines that assign the recipe's graph to `variable`, given `import mdidm`.

    `file_name` is the file, or the files, from which a digest source was read. All text from the
    recipe passes through `repr`, so none of it can become code.
    """
    if not variable.isidentifier() or keyword.iskeyword(variable):
        raise InputError(f"{variable[:60]!r} cannot be the name of a Python variable.")
    recipe = check(recipe)
    steps = recipe.pop("steps")
    lines = [f"{variable} = mdidm.from_recipe(", "    {"]
    lines += [f"        {key!r}: {value!r}," for key, value in recipe.items()]
    if steps:
        lines += ["        'steps': [", *(f"            {step!r}," for step in steps), "        ],"]
    lines.append("    },")
    if "digest" in recipe["source"]:
        files = [file_name] if isinstance(file_name, str) else list(file_name or ())
        arguments = ", ".join(repr(str(name)) for name in files or ["your-file"])
        hint = "" if files else "  # put the name of the graph's file here"
        lines.append(f"    mdidm.load_collection({arguments}),{hint}")
    return "\n".join([*lines, ")"])
