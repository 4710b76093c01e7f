"""`mdidm nearest`: each graph's nearest neighbours, resumable and without the matrix."""

import argparse

import numpy as np
import pandas as pd

from mdidm._cli._console import tell
from mdidm._cli._distance_runs import add_run_flags, started
from mdidm._cli._progress import reporting
from mdidm._distances import NeighbourSearch
from mdidm._text import count


def configure(parser: argparse.ArgumentParser) -> None:
    add_run_flags(parser, "the graphs to choose from, if not the rest of DATA", "a .csv file")
    parser.add_argument("-k", type=int, default=10, help="neighbours of each graph (default: 10)")


def run(arguments: argparse.Namespace) -> int:
    with started(arguments, [".csv"], arguments.k) as job:
        with reporting("Sorting the nodes") as progress:
            search = NeighbourSearch(
                job.graphs, job.others, job.metric, arguments.k, progress=progress
            )
        search.restore(job.checkpoint)
        job.announce(len(search.tiles), len(search.tiling.tiles))
        with reporting("Neighbours") as progress:
            search.run(progress, job.client, job.checkpoint)
        distances, indices = search.result()
        graph, rank = np.indices(indices.shape).reshape(2, -1)
        others = job.others or job.graphs
        mine, theirs = (np.array([g.name for g in each], object) for each in (job.graphs, others))
        table = {
            "graph": graph,
            "name": mine[graph],
            "rank": rank + 1,
            "neighbour": indices.ravel(),
            "neighbour_name": theirs[indices.ravel()],
            "distance": distances.ravel(),
            "row": job.graphs.rows[graph],
            "neighbour_row": others.rows[indices.ravel()],
        }
        job.outputs.write({".csv": lambda: pd.DataFrame(table)})
    what = f"{count(arguments.k, 'neighbour')} for each of {count(len(job.graphs), 'graph')}"
    tell(f"Wrote {what}, by {job.metric.title}, to {arguments.output}.")
    return 0
