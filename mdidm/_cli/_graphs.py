"""`mdidm info` and `mdidm distance`."""

import json
import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

import numpy as np

from mdidm._cli import _inputs
from mdidm._cli._outputs import printable, reporting, tell
from mdidm._distances import METRICS, distance, feature_notes, feature_scale, is_zero, zero_reason
from mdidm._errors import InputError
from mdidm._graphs import Collection, Graph
from mdidm._text import listed, number


def configure_info(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=_inputs.INPUT_HELP)
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    _inputs.add_reader_flags(parser)


def _contents(graphs: Collection) -> dict[str, Any]:
    """Return what `info` adds to the reader's report."""
    isolated = loops = 0
    for graph in graphs:
        sources, targets = graph.edges
        is_loop = sources == targets
        isolated += graph.n_nodes - len(np.union1d(sources[~is_loop], targets[~is_loop]))
        loops += int(is_loop.sum())
    return {
        "self_loops": loops,
        "isolated_nodes": isolated,
        "weighted": any(graph.weighted for graph in graphs),
        "attributes": list(dict.fromkeys(k for graph in graphs for k in graph.node_attributes)),
        "relations": sorted({name for graph in graphs for name in graph.relation_names}),
        "labelled": graphs.labels is not None,
        "node_labels": any(graph.node_labels is not None for graph in graphs),
        "split": "split" in graphs.attributes or any(g.node_splits is not None for g in graphs),
    }


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return listed(value, 12) or "none"
    return f"{value:,}" if isinstance(value, int) else str(value)


def run_info(arguments: Namespace) -> int:
    result = _inputs.read_input(arguments.files, arguments)
    facts = result.report.as_dict() | _contents(result.collection)
    decision = dict(result.collection.decision)
    tell(*(f"warning: {warning}" for warning in result.warnings))
    if arguments.json:
        choices = [asdict(choice) for choice in result.choices]
        print(json.dumps(facts | {"decision": decision, "choices": choices}, indent=2))
        return 0
    del facts["notes"], facts["warnings"]
    lines = [(key.replace("_", " "), _text(value)) for key, value in facts.items()]
    lines += [("note", note) for note in result.report.notes if note not in result.warnings]
    flags = " ".join(f"--{key}={shlex.quote(value)}" for key, value in decision.items())
    lines.append(("decision", flags or "none"))
    for choice in result.choices:
        if others := " or ".join(value for value in choice.readings if value != choice.chosen):
            lines.append(("read as", f"--{choice.option} {choice.chosen} (instead of {others})"))
    for key, text in lines:
        print(f"{key:<16}{printable(text)}")
    return 0


def configure_distance(parser: ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=_inputs.INPUT_HELP)
    parser.add_argument("b", metavar="B", help="likewise")
    parser.add_argument("--json", action="store_true", help="print JSON, with every digit")
    _inputs.add_metric_flags(parser, "all that take these graphs", several=True)
    _inputs.add_reader_flags(parser)


def _read_graph(word: str, arguments: Namespace) -> Graph:
    graphs = _inputs.read_collection(word, arguments)
    if len(graphs) > 1:
        raise InputError(f"{word} holds {len(graphs):,} graphs. Choose one, as in {word}:0.")
    return graphs[0]


def run_distance(arguments: Namespace) -> int:
    metrics = _inputs.chosen_metrics(arguments, list(METRICS))
    graphs = g, h = [_read_graph(word, arguments) for word in (arguments.a, arguments.b)]
    notes = feature_notes(graphs)
    if not arguments.metric and not all(metric.accepts(graphs) for metric in metrics):
        metrics = [metric for metric in metrics if metric.accepts(graphs)]
        notes.append("The distances that count nodes are left out, since the masses are unequal.")
    values = {}
    for metric in metrics:
        with reporting(metric.name) as progress:
            values[metric.name] = distance(g, h, metric, progress=progress)
        notes += metric.caveats(graphs)
        if is_zero(values[metric.name], graphs):
            notes.append(f"{metric.name} is 0. {zero_reason(g, h, metric)}")
    tell(*notes)
    if arguments.json:
        settings = {metric.name: asdict(metric) for metric in metrics}
        report = {"distances": values, "depth": arguments.depth, "settings": settings}
        print(json.dumps(report | {"notes": notes}, indent=2))
    else:
        for name, value in values.items():
            print(f"{name:<13} {number(value, feature_scale(graphs), 11)}")
    return 0
