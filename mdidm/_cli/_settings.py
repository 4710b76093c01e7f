"""Flags that choose distances and their options, derived from the registry."""

import argparse
from collections.abc import Sequence

from mdidm._distances import DEPTH, METRICS, Metric
from mdidm._errors import InputError


def add_metric_flags(
    parser: argparse.ArgumentParser, default: str, several: bool, of_model: bool = False
) -> None:
    """`default` is for the help text. Read the flags with `chosen_metrics`.

    With `of_model`, the depth is None unless it is given.
    """
    group = parser.add_argument_group("distances")
    group.add_argument(
        "--metric",
        action="append" if several else "store",
        choices=list(METRICS),
        metavar="NAME",
        help=f"{', '.join(METRICS)}{'; may be repeated' if several else ''} (default: {default})",
    )
    group.add_argument(
        "--depth",
        type=int,
        default=None if of_model else DEPTH.default,
        metavar="N",
        help="layers (default: the model's own, or 2)" if of_model else "layers (default: 2)",
    )
    options = (f"{name}.{p.name}" for name, kind in METRICS.items() for p in kind.info.params)
    group.add_argument(
        "--set",
        action="append",
        default=[],
        dest="metric_options",
        metavar="METRIC.OPTION=VALUE",
        help=f"an option of one distance; may be repeated: {', '.join(options)}",
    )


def _value(text: str, default: bool | int | float | str) -> object:
    """`text` as the type of the option's default."""
    if isinstance(default, bool):
        return {"true": True, "false": False}.get(text.lower(), text)
    try:
        return type(default)(text)
    except ValueError:
        return text  # the distance refuses it by name


def chosen_metrics(arguments: argparse.Namespace, default: Sequence[str]) -> list[Metric]:
    given = [arguments.metric] if isinstance(arguments.metric, str) else arguments.metric
    options: dict[str, dict[str, object]] = {name: {} for name in given or default}
    for assignment in arguments.metric_options:
        target, equals, text = assignment.partition("=")
        name, _, option = target.partition(".")
        if not equals or name not in options:
            raise InputError(
                f"--set {assignment!r} must have the form METRIC.OPTION=VALUE, for one of the "
                f"chosen distances: {', '.join(options)}."
            )
        params = {param.name: param for param in METRICS[name].info.params}
        option = option.replace("-", "_")
        if option not in params:
            raise InputError(
                f"{name} has no option {option!r}. It has: {', '.join(params) or '-'}."
            )
        options[name][option] = _value(text, params[option].default)
    return [METRICS[name](arguments.depth, **values) for name, values in options.items()]
