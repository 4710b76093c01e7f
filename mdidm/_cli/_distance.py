"""`mdidm distance`: the distances between two graphs."""

import argparse
import json
from dataclasses import asdict

from mdidm._cli._console import tell
from mdidm._cli._inputs import INPUT_HELP, add_reader_flags, read_graph
from mdidm._cli._progress import reporting
from mdidm._cli._settings import add_metric_flags, chosen_metrics
from mdidm._distances import METRICS, distance, feature_notes, feature_scale, is_zero, zero_reason
from mdidm._text import number


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help=INPUT_HELP)
    parser.add_argument("b", metavar="B", help="likewise")
    parser.add_argument("--json", action="store_true", help="print JSON, with every digit")
    add_metric_flags(parser, "all that take these graphs", several=True)
    add_reader_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    metrics = chosen_metrics(arguments, list(METRICS))
    graphs = g, h = read_graph(arguments.a, arguments), read_graph(arguments.b, arguments)
    notes, values = feature_notes(graphs), {}
    if not arguments.metric and not all(metric.accepts(graphs) for metric in metrics):
        metrics = [metric for metric in metrics if metric.accepts(graphs)]
        notes.append("The distances that count nodes are left out, since the masses are unequal.")
    for metric in metrics:
        name = metric.name
        with reporting(name) as progress:
            values[name] = distance(g, h, metric, progress=progress)
        notes += metric.caveats(graphs)
        if is_zero(values[name], graphs):
            notes.append(f"{name} is 0. {zero_reason(g, h, metric)}")
    tell(*notes)
    if arguments.json:
        settings = {metric.name: asdict(metric) for metric in metrics}
        report = {"distances": values, "depth": arguments.depth, "settings": settings}
        print(json.dumps(report | {"notes": notes}, indent=2))
    else:
        for name, value in values.items():
            print(f"{name:<13} {number(value, feature_scale(graphs), 11)}")
    return 0
