"""`mdidm audit` and `mdidm stability`, which guard a model in CI, and the flags that load one."""

import json
import os
import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from typing import Any

import numpy as np

from mdidm._cli import _inputs
from mdidm._cli._outputs import Outputs, add_output_flag, printable, reporting, tell
from mdidm._distances import METRICS, USUAL, accepting
from mdidm._errors import InputError
from mdidm._graphs import Collection, are_molecules
from mdidm._models import (
    MPNN,
    READOUT_OF,
    Model,
    TorchModel,
    as_model,
    load_callable,
    mean_options_among,
)
from mdidm._params import Param
from mdidm._perturbations import PERTURBATIONS
from mdidm._text import count, listed, number, shown
from mdidm.analysis import Stability, audit, stability

_AUDIT_FORMATS = (".html", ".json", ".csv")
_STABILITY_FORMATS = (".html", ".json")
#: The flags that go to `audit` as they are, if they are given, with their types and help.
_AUDIT_OPTIONS: dict[str, tuple[type, str]] = {
    "budget": (int, "the most edits at once (default: 1)"),
    "local_budget": (int, "the most edits at any one node"),
    "keep": (str, "'connected' allows no edits that add a component"),
    "new_edges": (str, "a new edge copies 'each' kind of edge (the default), or the 'commonest'"),
    "tolerance": (float, "for a regressor: how far it may move"),
    "threshold": (float, "0 for a logit, 0.5 for a probability"),
    "metric": (str, f"of the flips: {', '.join(METRICS)} (default: the model's own)"),
    "limit": (int, "the most sets of edits of one size to try in full (default: 100000)"),
    "beam": (int, "the width of the search past the limit (default: 10)"),
}


def add_model_flags(parser: ArgumentParser, required: bool = False) -> None:
    """Add the flags that `load_model` reads."""
    add = parser.add_argument_group("your model").add_argument
    spec = "MODULE:NAME"
    add("--model", metavar=spec, required=required, help="a torch module, or a callable on a Graph")
    add("--transform", metavar=spec, help="your preprocessing or featuriser, run after each edit")
    add("--forward", metavar=spec, help="a function of the module and a batch: the prediction")
    add("--fixed-features", action="store_true", help="the features do not depend on the edges")


def code_specs(arguments: Namespace) -> dict[str, str]:
    """Return the MODULE:NAME of each of the user's objects that was given, by its flag."""
    specs = {name: getattr(arguments, name) for name in ("model", "transform", "forward")}
    return {name: spec for name, spec in specs.items() if spec}


def load_model(
    arguments: Namespace, graphs: Collection | None
) -> tuple[Model | None, dict[str, Any]]:
    """Return the user's model, if any, and the keywords that go with it, as for `audit`."""
    objects = {name: load_callable(spec) for name, spec in code_specs(arguments).items()}
    inputs: dict[str, Any] = {"fixed_features": arguments.fixed_features, **objects}
    if "model" not in objects:
        if objects:
            raise InputError(f"--{next(iter(objects))} needs a --model.")
        return None, inputs
    model = as_model(inputs.pop("model"), arguments.model)
    of_molecules = graphs is not None and are_molecules(graphs)
    if "transform" in objects and isinstance(model, TorchModel) and not of_molecules:
        from torch_geometric.transforms import Compose

        inputs["transform"] = Compose([objects["transform"]])  # which gets `Data`, not a `Graph`
    return model, inputs


def _checked_outputs(arguments: Namespace, suffixes: Sequence[str]) -> Outputs:
    """Return the files of `-o`, none of which may be the data or the user's code."""
    inputs = _inputs.input_paths(*arguments.data)
    for spec in code_specs(arguments).values():
        module = spec.rpartition(":")[0]
        inputs.append(module if module.endswith(".py") else module.replace(".", os.sep) + ".py")
    return Outputs(arguments.output, suffixes, inputs)


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def configure_audit(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", nargs="+", help=_inputs.INPUT_HELP)
    about = (
        "between commas: drop-edge (the default), add-edge, drop-node, set-label, flip-feature; "
        "for molecules by default swap-atom, add-group, remove-atom, change-bond"
    )
    add("--edits", type=_words, action="extend", metavar="NAMES", help=about)
    about = "exit with 1 if more than this fraction of the predictions is not proved safe"
    add("--max-flip-rate", type=float, metavar="R", help=about)
    for name, (kind, about) in _AUDIT_OPTIONS.items():
        add(f"--{name.replace('_', '-')}", type=kind, help=about)
    add("--target-class", metavar="CLASS", help="count only the flips to this class")
    add("--classes", type=_words, metavar="LABELS", help="each output's label, or their number")
    add("--type-names", type=_words, default=(), metavar="NAMES", help="of the nodes, as C,N,O")
    part = parser.add_mutually_exclusive_group().add_argument
    part("--split", metavar="NAME", help="audit only this part of the graphs or nodes, as 'test'")
    part("--nodes", type=_words, metavar="NAMES", help="for a node classifier: audit only these")
    about = "for a link predictor: audit the link between these nodes; may be repeated"
    add("--link", nargs=2, action="append", metavar=("U", "V"), help=about)
    add("--training", metavar="TEXT", help="for the report: the model's data and held-out score")
    add("--json", action="store_true", help="print JSON, with every verdict")
    add_output_flag(parser, _AUDIT_FORMATS)
    add_model_flags(parser, required=True)
    _inputs.add_reader_flags(parser)


def _in_split(graphs: Collection, name: str) -> tuple[Collection, Any]:
    """Return the graphs of that split and None; or the one graph, and a mask of its nodes."""
    of_nodes = len(graphs) == 1
    splits = graphs[0].node_splits if of_nodes else graphs.attributes.get("split")
    if splits is None or not (chosen := np.asarray(splits == name)).any():
        known = "no split" if splits is None else listed(sorted(filter(None, set(splits))))
        raise InputError(f"There is no split {shown(name)}. The data has {known}.")
    return (graphs, chosen) if of_nodes else (graphs[chosen], None)


def _as_classes(words: list[str], graphs: Collection, flag: str) -> list[Any]:
    """Return the names of classes, as numbers if the labels are, or if there are no labels."""
    labels = graphs[0].node_labels if graphs.labels is None else graphs.labels
    if labels is not None and labels.dtype.kind not in "iuf":
        return words
    try:
        return [int(word) for word in words]
    except ValueError:
        if labels is None:
            return words
        raise InputError(f"The labels are numbers, and {flag} has {listed(words)}.") from None


def _audit_options(arguments: Namespace, graphs: Collection) -> dict[str, Any]:
    """Return the keywords of `audit` that the flags give, but those of the model and the nodes."""
    options = {name: getattr(arguments, name) for name in ("edits", "type_names", *_AUDIT_OPTIONS)}
    if words := arguments.classes:
        is_count = len(words) == 1 and words[0].isdecimal()
        options["classes"] = int(words[0]) if is_count else _as_classes(words, graphs, "--classes")
    if arguments.target_class is not None:
        (options["target"],) = _as_classes([arguments.target_class], graphs, "--target-class")
    if arguments.link:
        options["links"] = [tuple(ends) for ends in arguments.link]
    return {name: value for name, value in options.items() if value is not None}


def run_audit(arguments: Namespace) -> int:
    if (limit := arguments.max_flip_rate) is not None:
        Param("--max-flip-rate", "", 0.0, 0, 1).check(limit)
    outputs = _checked_outputs(arguments, _AUDIT_FORMATS)
    graphs = _inputs.read_collection(arguments.data, arguments)
    nodes = arguments.nodes
    facts = {"Data": " ".join(arguments.data)}
    if arguments.split is not None:
        graphs, nodes = _in_split(graphs, arguments.split)
        facts["Data"] += f", split {arguments.split}"
    if arguments.training:
        facts["Training"] = arguments.training
    # What the user's code prints must not end up in the JSON.
    with redirect_stdout(sys.stderr), reporting("audit") as progress:
        model, inputs = load_model(arguments, graphs)
        options = inputs | _audit_options(arguments, graphs)
        report = audit(model, graphs, nodes=nodes, progress=progress, **options)
    total = len(report.verdicts)
    unproved = sum(verdict.status != "safe" for verdict in report.verdicts)
    exceeded = limit is not None and unproved / total > limit

    def to_json() -> str:
        gate = {"max_flip_rate": limit, "exceeded": exceeded}
        return json.dumps(report.to_dict(facts) | gate, indent=2)

    outputs.write(
        {".html": lambda: report.to_html(facts), ".json": to_json, ".csv": report.to_frame}
    )
    print(to_json() if arguments.json else "\n".join(map(printable, report.to_text().split("\n"))))
    tell(*report.notes)
    if exceeded:
        tell(f"{unproved:,} of {total:,} are not proved safe, which exceeds {limit}.")
    return int(exceeded)


def configure_stability(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", nargs="+", help=_inputs.INPUT_HELP)
    add("--network", choices=list(READOUT_OF), help="without --model: a random one (default: mean)")
    about = f"compare graphs with changed copies, not with each other: {', '.join(PERTURBATIONS)}"
    add("--perturbation", choices=list(PERTURBATIONS), metavar="NAME", help=about)
    add("--strength", type=float, metavar="X", help="the greatest strength of the perturbation")
    add("--sample", type=int, default=200, metavar="N", help="graphs, or copies (default: 200)")
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    about = "exit with 1 if some gap exceeds X times a --metric, or else the first default distance"
    add("--max-ratio", type=float, metavar="X", help=about)
    add("--fitted", action="store_true", help="use only the model's own distance")
    add("--lenient", action="store_true", help="go on if the model is no function of the graph")
    add("--json", action="store_true", help="print JSON, with every digit")
    add_output_flag(parser, _STABILITY_FORMATS)
    add_model_flags(parser)
    _inputs.add_metric_flags(parser, ", ".join(["the model's own", *USUAL]), several=True)
    _inputs.add_reader_flags(parser)
    parser.set_defaults(depth=None)


def _measure(arguments: Namespace, graphs: Collection) -> Stability:
    """Run `stability` as the flags ask."""
    if arguments.model and arguments.network:
        raise InputError("Give --model or --network, not both.")
    model, options = load_model(arguments, graphs)
    if arguments.depth is None:
        arguments.depth = 2 if model is None or model.depth is None else model.depth
    metrics = _inputs.chosen_metrics(arguments, accepting(graphs))
    if model is None:
        aggregation = arguments.network or "mean"
        settings = mean_options_among(metrics, aggregation, graphs)
        model = MPNN.random(graphs, aggregation, arguments.depth, arguments.seed, **settings)
    if not arguments.set:  # a name can then stand for the model's own settings
        metrics = arguments.metric
    if arguments.fitted:
        if arguments.metric or arguments.set:
            raise InputError("--fitted chooses the distance, so it takes no --metric or --set.")
        if arguments.transform:
            raise InputError("No distance between raw graphs is known to fit after --transform.")
        if model.metric is None:
            raise InputError(f"No distance is known to fit this model. {model.why_unbounded}")
        metrics = [model.metric]
        arguments.depth = None
    for name in ("depth", "perturbation", "strength", "sample", "seed"):
        options[name] = getattr(arguments, name)
    options["strict"] = not arguments.lenient
    with reporting("stability") as progress, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # the report's notes repeat them
        return stability(model, graphs, metrics, progress=progress, **options)


def _excesses(report: Stability, name: str, limit: float) -> Iterator[str]:
    """Yield the reasons why the gate fails under this distance."""
    summary = report.summaries[name]
    if summary.largest_ratio > limit * (1 + 1e-9):
        a, b = (report.names[k] for k in report.pairs[report.cases(name)["worst_pairs"].pairs[0]])
        ratio = number(summary.largest_ratio, digits=6)
        yield f"{name}: the ratio {ratio} of {a} and {b} exceeds {limit:g}."
    if summary.unexplained_pairs:
        yield (
            f"{name}: the output differs on {count(summary.unexplained_pairs, 'pair')} at "
            "distance 0, which exceeds any ratio. The model sees something that this distance "
            f"does not, at depth {summary.metric.depth}."
        )


def run_stability(arguments: Namespace) -> int:
    if (limit := arguments.max_ratio) is not None:
        Param("--max-ratio", "", 1.0, 0).check(limit)
    outputs = _checked_outputs(arguments, _STABILITY_FORMATS)
    graphs = _inputs.read_collection(arguments.data, arguments)
    with redirect_stdout(sys.stderr):  # what the user's code prints must not end up in the JSON
        report = _measure(arguments, graphs)
    judged = arguments.metric or list(report.summaries)[:1]
    excesses = [] if limit is None else [x for m in judged for x in _excesses(report, m, limit)]
    misfits = [misfit for name in judged if (misfit := report.summaries[name].misfit)]
    settings = {**report.settings, "data": arguments.data, "max_ratio": limit}
    if arguments.model:
        settings["model"] = arguments.model
    report = replace(report, notes=(*dict.fromkeys([*report.notes, *misfits]),), settings=settings)
    text = json.dumps(report.to_dict() | {"exceeded": bool(excesses)}, indent=2)
    outputs.write({".html": report.to_html, ".json": lambda: text})
    if arguments.json:
        print(text)
    else:
        print(f"{count(len(report.gaps), 'pair')}. {printable(report.summary)}")
        for name, summary in report.summaries.items():
            print(f"\n{name}, depth {summary.metric.depth}")
            print(*(f"  {title}: {text}" for title, text in summary.facts.items()), sep="\n")
    tell(*report.notes, report.looseness, *excesses)
    if misfits:
        tell("Without --metric, --set and --depth, the model is judged by its own distance.")
    return int(bool(excesses))
