"""`mdidm audit`: which small edits flip a model's predictions, as a guard for CI."""

import argparse
import contextlib
import json
import sys
from typing import Any

import numpy as np

from mdidm._cli._console import printable, tell
from mdidm._cli._inputs import INPUT_HELP, add_reader_flags, read_collection
from mdidm._cli._model_flags import add_model_flags, chosen_model, code_of
from mdidm._cli._outputs import Outputs, add_output_flag
from mdidm._cli._progress import reporting
from mdidm._distances import METRICS
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._params import Param
from mdidm._text import listed, shown
from mdidm.analysis import Audit, audit

_RATE = Param("--max-flip-rate", "Largest share", 0.0, 0, 1)
_FORMATS = (".html", ".json", ".csv")
_SHOWN = 10
#: The flags that go to `audit` as they are.
_PASSED = (
    "local_budget",
    "tolerance",
    "threshold",
    "keep",
    "new_edges",
    "type_names",
    "metric",
    "limit",
    "beam",
)


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", nargs="+", help=INPUT_HELP)
    add("--model", required=True, metavar="MODULE:NAME", help="a torch module, or a callable")
    add(
        "--edits",
        type=_words,
        action="extend",
        metavar="NAMES",
        help="between commas: drop-edge (the default), add-edge, drop-node, set-label, "
        "flip-feature; for molecules by default swap-atom, add-group, remove-atom, change-bond",
    )
    add("--budget", type=int, default=1, metavar="N", help="the most edits at once (default: 1)")
    add("--local-budget", type=int, metavar="N", help="the most edits at any one node")
    add("--target-class", metavar="CLASS", help="count only the flips to this class")
    add(
        "--max-flip-rate",
        type=float,
        metavar="R",
        help="exit with 1 if more than this share of the predictions is not proved safe",
    )
    add("--split", metavar="NAME", help="audit only this part of the graphs or nodes, such as test")
    add("--nodes", type=_words, metavar="NAMES", help="for a node classifier: audit only these")
    add(
        "--link",
        nargs=2,
        action="append",
        metavar=("U", "V"),
        help="for a link predictor: audit the link between these nodes; may be repeated",
    )
    add("--keep", choices=["connected"], help="allow no edits that add a component")
    add(
        "--new-edges",
        choices=["each", "commonest"],
        default="each",
        help="the kinds of its graph's edges that a new edge copies (default: each)",
    )
    add("--tolerance", type=float, metavar="X", help="for a regressor: how far it may move")
    add("--threshold", type=float, metavar="X", help="0 for a logit, 0.5 for a probability")
    add(
        "--classes",
        type=_words,
        metavar="LABELS",
        help="the label that each output stands for, or their number",
    )
    add("--type-names", type=_words, default=(), metavar="NAMES", help="of the nodes, as C,N,O")
    add("--metric", choices=list(METRICS), metavar="NAME", help="(default: the model's own)")
    add("--limit", type=int, default=100_000, metavar="N", help="sets of a size (default: 100000)")
    add("--beam", type=int, default=10, metavar="N", help="its width, past the limit (default: 10)")
    add("--training", metavar="TEXT", help="for the report: the model's data and held-out score")
    add("--json", action="store_true", help="print JSON, with every verdict")
    add_output_flag(parser, _FORMATS)
    add_model_flags(parser)
    add_reader_flags(parser)


def _in_split(graphs: Collection, name: str) -> tuple[Collection, Any]:
    """The graphs of that split; or the one graph, and a mask of its nodes."""
    of_nodes = len(graphs) == 1
    splits = graphs[0].node_splits if of_nodes else graphs.attributes.get("split")
    if splits is None or not (chosen := np.asarray(splits == name)).any():
        known = "no split" if splits is None else listed(sorted(filter(None, set(splits))))
        raise InputError(f"There is no split {shown(name)}. The data has {known}.")
    return (graphs, chosen) if of_nodes else (graphs[chosen], None)


def _classes(words: list[str], graphs: Collection, flag: str) -> list[Any]:
    """Return the names of classes, as numbers if the labels are, or if there are none."""
    labels = graphs[0].node_labels if graphs.labels is None else graphs.labels
    if labels is not None and labels.dtype.kind not in "iuf":
        return words
    try:
        return [int(word) for word in words]
    except ValueError:
        if labels is None:
            return words
        raise InputError(f"The labels are numbers, and {flag} has {listed(words)}.") from None


def _meaning(arguments: argparse.Namespace, graphs: Collection) -> dict[str, Any]:
    """Return the arguments `classes` and `target` of `audit`, as far as they were given."""
    found: dict[str, Any] = {}
    if words := arguments.classes:
        is_count = len(words) == 1 and words[0].isdecimal()
        found["classes"] = int(words[0]) if is_count else _classes(words, graphs, "--classes")
    if arguments.target_class is not None:
        (found["target"],) = _classes([arguments.target_class], graphs, "--target-class")
    return found


def _lines(report: Audit) -> list[str]:
    flips = report.flips
    lines = [report.summary, report.budget_summary, *[report.harm_summary] * bool(flips)]
    for verdict in flips[:_SHOWN]:
        lines += [f"  {verdict.summary}", f"    {verdict.distance_summary}"]
    if len(flips) > _SHOWN:
        lines.append(f"  … and {len(flips) - _SHOWN:,} more; -o FILE has them all.")
    return lines


def run(arguments: argparse.Namespace) -> int:
    limit = None if arguments.max_flip_rate is None else _RATE.check(arguments.max_flip_rate)
    outputs = Outputs(arguments.output, _FORMATS, arguments.data, code=code_of(arguments).values())
    graphs, nodes = read_collection(arguments.data, arguments), arguments.nodes
    facts = {"Data": " ".join(arguments.data)}
    if arguments.split is not None:
        if nodes:
            raise InputError("Choose the nodes by --nodes or by --split, not by both.")
        graphs, nodes = _in_split(graphs, arguments.split)
        facts["Data"] += f", split {arguments.split}"
    if arguments.training:
        facts["Training"] = arguments.training
    # What the user's code prints must not end up in the JSON.
    with contextlib.redirect_stdout(sys.stderr), reporting("audit") as progress:
        model, inputs = chosen_model(arguments, graphs)
        report = audit(
            model,
            graphs,
            arguments.edits,
            arguments.budget,
            nodes=nodes,
            links=arguments.link and [tuple(ends) for ends in arguments.link],
            progress=progress,
            **inputs,
            **_meaning(arguments, graphs),
            **{name: getattr(arguments, name) for name in _PASSED},
        )
    total, safe = len(report.verdicts), sum(v.status == "safe" for v in report.verdicts)
    exceeded = limit is not None and (total - safe) / total > limit
    gate = {"max_flip_rate": limit, "exceeded": exceeded}

    def to_json() -> str:
        return json.dumps(report.to_dict(facts) | gate, indent=2)

    outputs.write(
        {".html": lambda: report.to_html(facts), ".json": to_json, ".csv": report.to_frame}
    )
    print(to_json() if arguments.json else "\n".join(map(printable, _lines(report))))
    excess = f"{total - safe:,} of {total:,} are not proved safe, which exceeds {limit}."
    tell(*report.notes, excess * exceeded)
    return int(exceeded)
