"""The figure of `MPNN.fit`, whose own layer lies below the charts."""

from mdidm import _charts as charts
from mdidm._models import Training


def plot_training(result: Training, *, height: int = 280) -> charts.Figure:
    """Plot the loss of `MPNN.fit` by epoch, on the training graphs and on the held-out ones.

    Examples
    --------
    >>> graphs = [mdidm.generate("path", nodes=n) for n in range(2, 12)]
    >>> figure = plots.training(MPNN.random(graphs).fit(graphs, [0, 1] * 5, epochs=5))
    >>> [trace.name for trace in figure.data]
    ['training graphs', 'held-out graphs']
    """
    epochs = range(1, len(result.losses) + 1)
    trained, held_out = result.losses.T
    traces = [
        charts.curve(epochs, trained, charts.colour(0), name="training graphs"),
        charts.curve(epochs, held_out, charts.colour(1), dash="dash", name="held-out graphs"),
    ]
    return charts.figure(traces, "epoch", charts.axis("loss", rangemode="tozero"), height=height)
