"""The two ways in which mdidm fails."""


class InputError(ValueError):
    """A graph, file or setting that cannot be used. The message names the cause."""


class SolverError(RuntimeError):
    """A transport problem was not solved to optimality, so there is no number to return."""


class UnclearOutputs(InputError):
    """Neither the outputs nor the labels show what the outputs mean."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(f"{reason} {advice}".strip())
        self.reason = reason


def missing_extra(what: str, extra: str) -> InputError:
    """Return the error for an optional dependency that is not installed."""
    # The project is not on PyPI, so the advice names its folder.
    return InputError(f'{what}. In your copy of mdidm\'s source, run: pip install ".[{extra}]"')
