"""The ordered matrix of a collection, and the agreement of distances."""

import numpy as np

from mdidm._charts import Figure, averaging, escape, heatmap
from mdidm._labels import MOST_CLASSES, categories
from mdidm._models import are_amounts
from mdidm.analysis import DistanceMatrix, RankAgreement

_MOST_CELLS = 200


def distance_matrix(found: DistanceMatrix, by_label: bool = True) -> Figure:
    """Close graphs together, and with `by_label` each class together, if there are classes.

    Beyond 200 graphs, each cell is the mean of a block of pairs.

    >>> found = analysis.distance_matrix([Graph([[0]], [x]) for x in (1, 9, 2)], depth=0)
    >>> float(plots.distance_matrix(found).data[0].z.max())
    8.0
    """
    order = found.order
    labels = found.labels
    n = len(found.values)
    classes: tuple[str, ...] = ()
    if by_label and labels is not None and not are_amounts(labels):
        names, codes = categories(labels)
        if len(names) <= MOST_CLASSES:
            classes = ("(missing)", *names)
            sizes = np.bincount(codes + 1)
            order = order[np.argsort(codes[order], kind="stable")]
    mean = averaging(order, n, _MOST_CELLS)
    values = mean @ (mean @ found.values).T
    places = [str(k * n // len(values)) for k in range(len(values))]
    along = "Graphs, by class" if classes else "Graphs, by similarity"
    if n > _MOST_CELLS:
        along += ", in blocks"
    drawn = heatmap(values, places, places, along, along, title=found.title, height=400)
    if classes:
        centres = ((np.cumsum(sizes) - sizes / 2) * len(values) / n - 0.5)[sizes > 0]
        texts = [escape(classes[k], 12) for k in np.flatnonzero(sizes)]
        ticks = {"tickvals": centres.tolist(), "ticktext": texts}
        drawn.update_layout(xaxis=ticks | {"tickangle": None}, yaxis=ticks)
    return drawn


def rank_agreement(found: RankAgreement) -> Figure:
    """Spearman's correlation between each two distances.

    >>> line = np.abs(np.arange(4) - np.arange(4)[:, None])
    >>> plots.rank_agreement(analysis.rank_agreement([line, line**2])).data[0].z.shape
    (2, 2)
    """
    titles = found.titles
    values = found.correlations.round(2)
    about = "Do the distances agree? (Spearman's rank correlation)"
    limits = -1 if (values < 0).any() else 0, 1
    axes = titles, titles, "Distance", "Distance"
    drawn = heatmap(values, *axes, title=about, limits=limits, height=400)
    ticks = {"tickvals": list(range(len(titles))), "ticktext": list(titles)}
    return drawn.update_layout(xaxis=ticks | {"tickangle": None}, yaxis=ticks)
