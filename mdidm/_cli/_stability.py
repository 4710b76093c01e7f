"""`mdidm stability`: how a model's output moves with the distance, as a guard for CI."""

import argparse
import contextlib
import json
import sys
from pathlib import Path

from mdidm._cli._inputs import INPUT_HELP, add_reader_flags, printable, read_collection
from mdidm._cli._progress import reporting
from mdidm._cli._settings import add_metric_flags, chosen_metrics
from mdidm._disk import write_atomically
from mdidm._errors import InputError
from mdidm._models import MPNN, READOUT_OF, law_among, load_callable
from mdidm._params import Param
from mdidm._perturbations import PERTURBATIONS
from mdidm._text import count, number
from mdidm.analysis._stability._findings import record
from mdidm.analysis._stability._report import USUAL, Stability, stability, usual_names
from mdidm.plots._stability._gap_charts import statistics
from mdidm.plots._stability._stability_report import report_html

_LIMIT = Param("--max-ratio", "Largest ratio", 1.0, 0)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", nargs="+", help=INPUT_HELP)
    which = parser.add_mutually_exclusive_group().add_argument
    which("--model", metavar="MODULE:CALLABLE", help="your callable from a Graph to an array")
    which("--network", choices=list(READOUT_OF), help="or a random network (default: mean)")
    add(
        "--perturbation",
        choices=list(PERTURBATIONS),
        metavar="NAME",
        help=f"compare graphs with changed copies, not with each other: {', '.join(PERTURBATIONS)}",
    )
    add("--strength", type=float, metavar="X", help="the greatest strength of the perturbation")
    add("--sample", type=int, default=200, metavar="N", help="graphs, or copies (default: 200)")
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    add(
        "--max-ratio",
        type=float,
        metavar="X",
        help="exit with 1 if some gap exceeds X times the distance: each --metric, or mean-didm",
    )
    add("--lenient", action="store_true", help="go on if the model is no function of the graph")
    add("--json", action="store_true", help="print JSON, with every digit")
    add(
        "-o",
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help="write the report as .html or .json; may be repeated",
    )
    add_metric_flags(parser, ", ".join(USUAL), several=True)
    add_reader_flags(parser)


def _excesses(result: Stability, names: list[str], limit: float) -> list[str]:
    found = []
    for name in names:
        summary = result.summaries[name]
        if summary.largest_ratio > limit * (1 + 1e-9):
            a, b = (result._trial.ids[k] for k in result.pairs[result._worst(name)[0]])
            ratio = number(summary.largest_ratio, digits=6)
            found.append(f"{name}: the ratio {ratio} of {a} and {b} exceeds {limit:g}.")
        if summary.unexplained_pairs:
            found.append(
                f"{name}: the output differs on {count(summary.unexplained_pairs, 'pair')} at "
                "distance 0, which exceeds any ratio."
            )
    return found


def _print(result: Stability) -> None:
    print(f"{count(len(result.gaps), 'pair')}; 95% intervals from resampling graphs")
    for name, summary in result.summaries.items():
        print(f"\n{name}, depth {summary.metric.depth}")
        zero = f"{summary.unexplained_pairs:,} with different outputs" * bool(summary.zero_pairs)
        for row in (*statistics(summary), ("Pairs at 0", f"{summary.zero_pairs:,}", zero)):
            line = "  {:<14}{:>10}  {}".format(*row)
            print(line.replace("−", "-").replace("–", "-").rstrip())


def run(arguments: argparse.Namespace) -> int:
    limit = None if arguments.max_ratio is None else _LIMIT.check(arguments.max_ratio)
    paths = [Path(name) for name in arguments.output]
    for path in paths:
        if path.suffix.lower() not in (".html", ".json") or not path.parent.is_dir():
            raise InputError(f"{path}: a report is an .html or .json file in an existing folder.")
    graphs = read_collection(arguments.data, arguments)
    metrics = chosen_metrics(arguments, usual_names(graphs))
    # What the user's code prints must not end up in the JSON.
    with contextlib.redirect_stdout(sys.stderr), reporting("stability") as progress:
        if arguments.model:
            model = load_callable(arguments.model)
        else:
            kind = arguments.network or "mean"
            law = law_among(metrics, kind, graphs)
            model = MPNN.random(graphs, kind, arguments.depth, arguments.seed, **law)
        result = stability(
            model,
            graphs,
            metrics,
            perturbation=arguments.perturbation,
            strength=arguments.strength,
            sample=arguments.sample,
            seed=arguments.seed,
            strict=not arguments.lenient,
            progress=progress,
        )
    excesses = [] if limit is None else _excesses(result, arguments.metric or [USUAL[0]], limit)
    settings = {"data": arguments.data, "max_ratio": limit}
    settings |= {"model": arguments.model} if arguments.model else {}
    text = json.dumps(record(result, settings) | {"exceeded": bool(excesses)}, indent=2)
    for path in paths:
        content = text if path.suffix.lower() == ".json" else report_html(result, settings)
        write_atomically(path, content.encode() + b"\n")
    if arguments.json:
        print(text)
    else:
        _print(result)
    for line in (*result.notes, *excesses):
        print(printable(line), file=sys.stderr)
    return 1 if excesses else 0
