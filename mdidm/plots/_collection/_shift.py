"""The figures of a shift test."""

from mdidm._charts import Figure, error_chart, gap_chart, permutation_chart
from mdidm._errors import InputError
from mdidm.analysis import Shift
from mdidm.plots._collection._style import colour_of


def shift(found: Shift) -> Figure:
    """The Wasserstein distance of the given split, among those of the random splits.

    >>> found = analysis.shift([Graph([[0]], [1])], [Graph([[0]], [3])], depth=0)
    >>> plots.shift(found).data[1].x
    (2.0, 2.0)
    """
    return permutation_chart(found.distance, found.random, found.title, colour_of(found))


def shift_gaps(found: Shift) -> Figure:
    """How far the test graphs are from the nearest training graph, and the training graphs too.

    >>> found = analysis.shift([Graph([[0]], [x]) for x in range(5)], split="random")
    >>> [trace.name for trace in plots.shift_gaps(found).data]
    ['Training graphs', 'Test graphs']
    """
    return gap_chart(found.gaps, found.usual_gaps, found.title, colour_of(found))


def shift_errors(found: Shift) -> Figure:
    """The error of the predictions, in bands of distance to the nearest training graph.

    >>> train, test = (Collection([Graph([[0]], [x])] * 2, ["a", "b"]) for x in (1, 3))
    >>> plots.shift_errors(analysis.shift(train, test, predictions=["a", "a"])).data[0].y
    (0.5,)
    """
    if found.error is None:
        raise InputError("This shift test has no predictions.")
    return error_chart(found.error.bands, found.error.amounts, found.title, colour_of(found))
