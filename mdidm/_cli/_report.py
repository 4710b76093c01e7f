"""`mdidm report`: the summary of a data set, and its shift test, as the Map page writes them."""

import argparse
from pathlib import Path

from mdidm import analysis
from mdidm._cli import _inputs, _shift
from mdidm._cli._progress import reporting
from mdidm._disk import writable, write_atomically
from mdidm._errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    _shift.add_flags(parser, 199, _shift.SAMPLE)
    about = "a .html or .json file; may be repeated"
    parser.add_argument("-o", "--output", action="append", default=[], metavar="FILE", help=about)
    parser.add_argument("--json", action="store_true", help="print the JSON, not the summary")


def run(arguments: argparse.Namespace) -> int:
    for name in arguments.output:
        if Path(name).suffix.lower() not in (".html", ".json"):
            raise InputError(f"{name}: a report is a .html or a .json file.")
        writable(name, [arguments.train, arguments.test, arguments.predictions])
    first, test, metric = _shift.inputs(arguments)
    shift = None
    if _shift.has_test_set(arguments, first) or arguments.alpha or arguments.predictions:
        shift = _shift.tested(arguments, first, test, metric)
    with reporting("Neighbours") as progress:
        neighbours = analysis.neighbours(first, metric, progress=progress)
    with reporting("Copies and conflicts") as progress:
        report = analysis.dataset_report(neighbours, shift, progress=progress)
    print(report.to_json() if arguments.json else _inputs.printable(report.summary))
    for name in arguments.output:
        text = report.to_html() if name.lower().endswith(".html") else report.to_json()
        write_atomically(name, text.encode())
    return _shift.status(arguments, shift)
