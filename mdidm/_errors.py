"""The two ways in which mdidm fails."""


class InputError(ValueError):
    """A graph, file or setting that cannot be used. The message names the cause."""


class SolverError(RuntimeError):
    """A transport problem was not solved to optimality, so there is no number to return."""
