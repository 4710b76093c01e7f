"""The readers' options. The command line derives its flags from them."""

from collections.abc import Mapping
from typing import Any

from mdidm._errors import InputError
from mdidm._io._layouts import LAYOUTS
from mdidm._params import Param
from mdidm._text import shown


def _option(name: str, meaning: str, *choices: str) -> Param:
    return Param(name, name.capitalize(), "", choices=choices, help=meaning)


OPTIONS = {
    option.name: option
    for option in (
        _option("features", "node attributes to use as features, or degree or constant"),
        _option("categories", "attributes whose numbers are categories"),
        _option("numbers", "attributes that are numbers although they look like categories"),
        _option("label", "what a node's label is", "name", "category"),
        _option("direction", "how to read the edges", "directed", "undirected"),
        _option("weight", "the edge attribute that holds the weights, or none"),
        _option("relation", "the edge attribute that holds the relations, or none"),
        _option("edge-features", "the edge attributes to use as edge features, or none"),
        _option("negative", "what to do with negative weights", "relations", "drop"),
        _option("duplicates", "what a repeated edge means", "once", "sum"),
        _option("layout", "the kind of a table", *LAYOUTS),
        _option("ends", "the columns of the sources and the targets, by name or from 1, as in 2,3"),
        _option("graph-column", "the column that says to which graph a row belongs, or none"),
        _option("node-label", "the node attribute that a node classifier should predict, or none"),
        _option("unknown-nodes", "what to do with nodes that a node table lacks", "drop"),
        _option("encoding", "the text's encoding, such as cp1251 or gbk"),
        _option("header", "whether an edge list's first row names its columns", "yes", "no"),
        _option("decimal", "the decimal mark", ".", ","),
        _option("comments", "what rows such as #tag,#other are", "skip", "data"),
        _option("tables", "whether two tables are one graph or two", "together", "separate"),
        _option("endpoints", "how JSON links name their nodes", "id", "position"),
        _option(
            "hydrogens", "what to do with a molecule's listed hydrogens", "fold", "keep", "remove"
        ),
        _option("smiles", "the column that holds the SMILES"),
        _option("target", "the column that holds the graphs' labels, or none"),
    )
}


def checked(options: Mapping[str, Any] | None) -> dict[str, str]:
    """The options that are set. None and "" leave an option to the reader."""
    found = {}
    for name, value in (options or {}).items():
        name = name.replace("_", "-") if isinstance(name, str) else name
        if name not in OPTIONS:
            raise InputError(f"There is no option {shown(name)}. Use {', '.join(OPTIONS)}.")
        if name == "header" and isinstance(value, bool):
            value = "yes" if value else "no"
        if value is not None and value != "":
            found[name] = OPTIONS[name].check(value)
    return found
