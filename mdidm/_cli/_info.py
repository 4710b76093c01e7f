"""`mdidm info`: what is read from graph files."""

import argparse
import json
import shlex
from dataclasses import asdict
from typing import Any

import numpy as np

from mdidm._cli import _inputs
from mdidm._cli._console import printable, tell
from mdidm._io import Import
from mdidm._text import listed


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=_inputs.INPUT_HELP)
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    _inputs.add_reader_flags(parser)


def _facts(result: Import) -> dict[str, Any]:
    graphs = result.collection
    isolated = loops = 0
    for graph in graphs:
        sources, targets = graph.edges
        proper = sources != targets
        isolated += graph.n_nodes - len(np.union1d(sources[proper], targets[proper]))
        loops += int((~proper).sum())
    return result.report.as_dict() | {
        "self_loops": loops,
        "isolated_nodes": isolated,
        "weighted": any(graph.weighted for graph in graphs),
        "attributes": list(dict.fromkeys(k for graph in graphs for k in graph.node_attributes)),
        "relations": sorted({name for graph in graphs for name in graph.relation_names}),
        "labelled": graphs.labels is not None,
        "node_labels": any(graph.node_labels is not None for graph in graphs),
        "split": "split" in graphs.attributes or any(g.node_splits is not None for g in graphs),
        "decision": dict(graphs.decision),
        "choices": [asdict(choice) for choice in result.choices],
    }


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return listed(value, 12) or "none"
    return f"{value:,}" if isinstance(value, int) else str(value)


def run(arguments: argparse.Namespace) -> int:
    result = _inputs.read_input(arguments.files, arguments)
    facts = _facts(result)
    tell(*(f"warning: {warning}" for warning in result.warnings))
    if arguments.json:
        print(json.dumps(facts, indent=2))
        return 0
    del facts["notes"], facts["warnings"], facts["decision"], facts["choices"]
    lines = [(key.replace("_", " "), _text(value)) for key, value in facts.items()]
    lines += [("note", note) for note in result.report.notes if note not in result.warnings]
    flags = [f"--{k}={shlex.quote(v)}" for k, v in result.collection.decision.items()]
    lines.append(("decision", " ".join(flags) or "none"))
    for choice in result.choices:
        others = " or ".join(value for value in choice.readings if value != choice.chosen)
        if others:
            lines.append(("read as", f"--{choice.option} {choice.chosen} (instead of {others})"))
    for key, text in lines:
        print(f"{key:<16}{printable(text)}")
    return 0
