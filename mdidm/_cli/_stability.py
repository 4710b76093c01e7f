"""`mdidm stability`: how a model's output moves with the distance, as a guard for CI."""

import argparse
import contextlib
import json
import sys
import warnings
from dataclasses import replace

from mdidm._cli._console import tell
from mdidm._cli._inputs import INPUT_HELP, add_reader_flags, read_collection
from mdidm._cli._model_flags import add_model_flags, chosen_model, code_of
from mdidm._cli._outputs import Outputs, add_output_flag
from mdidm._cli._progress import reporting
from mdidm._cli._settings import add_metric_flags, chosen_metrics
from mdidm._distances import DEPTH, USUAL, accepting
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._models import MPNN, READOUT_OF, law_among
from mdidm._params import Param
from mdidm._perturbations import PERTURBATIONS
from mdidm._text import count, number
from mdidm.analysis import Stability, stability

_LIMIT = Param("--max-ratio", "Largest ratio", 1.0, 0)
_FORMATS = (".html", ".json")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", nargs="+", help=INPUT_HELP)
    which = parser.add_mutually_exclusive_group().add_argument
    which("--model", metavar="MODULE:CALLABLE", help="your torch module, or a callable on a Graph")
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
        help="exit with 1 if some gap exceeds X times the distance: each --metric, or else the "
        "model's own, or else mean-didm",
    )
    add("--fitted", action="store_true", help="use only the model's own distance")
    add("--lenient", action="store_true", help="go on if the model is no function of the graph")
    add("--json", action="store_true", help="print JSON, with every digit")
    add_output_flag(parser, _FORMATS)
    add_model_flags(parser)
    add_metric_flags(parser, ", ".join(["the model's own", *USUAL]), several=True, of_model=True)
    add_reader_flags(parser)


def _excesses(report: Stability, names: list[str], limit: float) -> list[str]:
    """Why the gate fails, if it does."""
    found = []
    for name in names:
        summary = report.summaries[name]
        if summary.largest_ratio > limit * (1 + 1e-9):
            worst = report.cases(name)["worst_pairs"].pairs[0]
            a, b = (report.names[k] for k in report.pairs[worst])
            ratio = number(summary.largest_ratio, digits=6)
            found.append(f"{name}: the ratio {ratio} of {a} and {b} exceeds {limit:g}.")
        if summary.unexplained_pairs:
            found.append(
                f"{name}: the output differs on {count(summary.unexplained_pairs, 'pair')} at "
                "distance 0, which exceeds any ratio. The model sees something that this distance "
                f"does not, at depth {summary.metric.depth}."
            )
    return found


def _print(report: Stability) -> None:
    print(f"{count(len(report.gaps), 'pair')}; 95% intervals from resampling graphs")
    if features := report.facts.get("Features"):
        print(f"The graphs were changed with {features}.")
    for name, summary in report.summaries.items():
        print(f"\n{name}, depth {summary.metric.depth}")
        for row in summary.rows():
            line = "  {:<14}{:>10}  {}".format(*row)
            print(line.replace("−", "-").replace("–", "-").replace("×", "times").rstrip())


def _measure(arguments: argparse.Namespace, graphs: Collection) -> Stability:
    model, inputs = chosen_model(arguments, graphs)
    if arguments.depth is None:
        arguments.depth = DEPTH.default if model is None or model.depth is None else model.depth
    metrics = chosen_metrics(arguments, accepting(graphs))
    if model is None:
        kind = arguments.network or "mean"
        law = law_among(metrics, kind, graphs)
        model = MPNN.random(graphs, kind, arguments.depth, arguments.seed, **law)
    if not arguments.metric_options:  # a name can then stand for the model's own settings
        metrics = arguments.metric
    if arguments.fitted:
        if arguments.metric or arguments.metric_options:
            raise InputError("--fitted chooses the distance, so it takes no --metric or --set.")
        if arguments.transform:
            raise InputError("No distance between raw graphs is known to fit after --transform.")
        if model.metric is None:
            raise InputError(f"No distance is known to fit this model. {model.why_unbounded}")
        metrics, arguments.depth = [model.metric], None
    passed = ("depth", "perturbation", "strength", "sample", "seed")
    options = inputs | {key: getattr(arguments, key) for key in passed}
    # The report's notes repeat the warnings.
    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),
        reporting("stability") as progress,
    ):
        strict = not arguments.lenient
        return stability(model, graphs, metrics, strict=strict, progress=progress, **options)


def run(arguments: argparse.Namespace) -> int:
    limit = None if arguments.max_ratio is None else _LIMIT.check(arguments.max_ratio)
    outputs = Outputs(arguments.output, _FORMATS, arguments.data, code=code_of(arguments).values())
    graphs = read_collection(arguments.data, arguments)
    with contextlib.redirect_stdout(sys.stderr):  # what the user's code prints is not our JSON
        report = _measure(arguments, graphs)
    judged = arguments.metric or list(report.summaries)[:1]
    excesses = [] if limit is None else _excesses(report, judged, limit)
    misfits = [misfit for name in judged if (misfit := report.summaries[name].misfit)]
    notes = tuple(dict.fromkeys([*report.notes, *misfits]))
    settings = {**report.settings, "data": arguments.data, "max_ratio": limit}
    settings |= {"model": arguments.model} if arguments.model else {}
    report = replace(report, notes=notes, settings=settings)
    text = json.dumps(report.to_dict() | {"exceeded": bool(excesses)}, indent=2)
    outputs.write({".html": report.to_html, ".json": lambda: text})
    if arguments.json:
        print(text)
    else:
        _print(report)
    advice = "Without --metric, --set and --depth, the model is judged by its own distance."
    tell(*notes, report.looseness, *excesses, advice * bool(misfits))
    return 1 if excesses else 0
