"""What commands take in: graphs, and the choice of distances.

An input is a file, a folder or the name of a TU data set. `edges.csv+nodes.csv` joins the files
of one graph, `MUTAG.zip:0` is one graph of a collection, and `MUTAG.zip:0:50` is its first fifty.
"""

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from mdidm._cli._outputs import printable, tell
from mdidm._distances import METRICS, Metric
from mdidm._drafts import Ambiguous
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._io import OPTIONS, Import, read_paths

INPUT_HELP = "a file, folder or tu:NAME; A+B joins files, DATA:3 is one graph, DATA:0:50 a range"


def add_reader_flags(parser: ArgumentParser) -> None:
    """Add a flag for each of the readers' options. They apply to all of a command's inputs."""
    group = parser.add_argument_group("reading graphs")
    for name, option in OPTIONS.items():
        group.add_argument(
            f"--{name}",
            dest=f"read_{name}",
            choices=option.choices or None,
            metavar=None if option.choices else "NAMES" if name.endswith("s") else "NAME",
            help=option.help,
        )


def _parse(word: str) -> tuple[list[str], tuple[int, int | None] | None]:
    """Return the paths that a word names, and the start and stop of its graphs, if it has those."""
    span = None
    match = re.fullmatch(r"(.+?):(?:(-?\d{1,9})|(-?\d{1,9})?:(-?\d{1,9})?)", word)
    if match and not os.path.lexists(word):
        word, index, start, stop = match.groups()
        if index:
            span = int(index), int(index) + 1 or None
        else:
            span = int(start or 0), int(stop) if stop else None
    parts = word.split("+")
    return [word] if os.path.lexists(word) or "" in parts else parts, span


def input_paths(*words: str | None) -> list[str]:
    """Return the files and folders that these inputs name."""
    return [path for word in words if word for path in _parse(word)[0]]


def read_input(
    words: Sequence[str], arguments: Namespace, like: Collection | None = None
) -> Import:
    """Read the files of one input, by the decision of `like` if that is given."""
    *others, last = words
    if ranged := [word for word in others if _parse(word)[1]]:
        raise InputError(f"{ranged[0]}: only the last of several files can choose the graphs.")
    options = {name: getattr(arguments, f"read_{name}") for name in OPTIONS}
    decision = None if like is None else like.decision
    try:
        return read_paths(input_paths(*words), options, span=_parse(last)[1], like=decision)
    except Ambiguous as error:
        choice = error.choice
        ways = " or ".join(f"--{choice.option} {k} ({v})" for k, v in choice.readings.items())
        raise InputError(printable(f"{error.place}{choice.question} Pass {ways}.")) from None


def read_collection(
    words: str | Sequence[str], arguments: Namespace, like: Collection | None = None
) -> Collection:
    """Return the graphs of `read_input`, and print its notes to standard error."""
    words = [words] if isinstance(words, str) else words
    result = read_input(words, arguments, like)
    tell(*(f"{' '.join(words)}: {note}" for note in result.report.notes))
    return result.collection


def add_metric_flags(parser: ArgumentParser, default: str, several: bool) -> None:
    """Add the flags that `chosen_metrics` reads. `default` is for the help text."""
    add = parser.add_argument_group("distances").add_argument
    add(
        "--metric",
        action="append" if several else "store",
        choices=list(METRICS),
        metavar="NAME",
        help=f"{', '.join(METRICS)}{'; may be repeated' if several else ''} (default: {default})",
    )
    add("--depth", type=int, default=2, metavar="N", help="layers (default: 2, or a model's own)")
    options = [f"{name}.{p.name}" for name in METRICS for p in METRICS[name].info.params]
    add(
        "--set",
        action="append",
        default=[],
        metavar="METRIC.OPTION=VALUE",
        help=f"an option of one distance; may be repeated: {', '.join(options)}",
    )


def _converted(text: str, default: bool | int | float | str) -> object:
    """Return `text` as the type of the option's default, or else as it is, to be refused later."""
    if isinstance(default, bool):
        return {"true": True, "false": False}.get(text.lower(), text)
    try:
        return type(default)(text)
    except ValueError:
        return text


def chosen_metrics(arguments: Namespace, default: Sequence[str]) -> list[Metric]:
    """Return the distances of `--metric`, or else of `default`, with `--depth` and `--set`."""
    given = [arguments.metric] if isinstance(arguments.metric, str) else arguments.metric
    options: dict[str, dict[str, object]] = {name: {} for name in given or default}
    for assignment in arguments.set:
        target, equals, text = assignment.partition("=")
        name, _, option = target.partition(".")
        if not equals or name not in options:
            raise InputError(
                f"--set {assignment!r} must have the form METRIC.OPTION=VALUE, for one of the "
                f"chosen distances: {', '.join(options)}."
            )
        defaults = {param.name: param.default for param in METRICS[name].info.params}
        option = option.replace("-", "_")
        if option not in defaults:
            known = ", ".join(defaults) or "none"
            raise InputError(f"{name} has no option {option!r}. It has {known}.")
        options[name][option] = _converted(text, defaults[option])
    return [METRICS[name](arguments.depth, **values) for name, values in options.items()]
