"""How the outputs of networks follow the distances, and whether their bounds hold.

python -m benchmarks.networks [central] [bounds] [trained] [separation]
"""

import argparse
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import pearsonr, spearmanr

import mdidm
from benchmarks._common import data_set, print_table
from mdidm import analysis, generate, perturb
from mdidm._models import separate
from mdidm._types import Floats, Ints

DRAWS = 16
KINDS = ("mean", "normalized-sum", "sum")
NAMES = ("mean-didm", "didm", "tmd", "wl", "wwl")


def _gaps(model: mdidm.MPNN, graphs: mdidm.Collection, pairs: Ints) -> Floats:
    """With rounding noise as 0."""
    outputs = model.outputs(graphs)
    gaps = np.linalg.norm(np.subtract(*outputs[pairs.T]), axis=1)
    return np.where(gaps > 1e-13 * np.abs(outputs).max(), gaps, 0.0)


def _single_networks(shown: analysis.Demonstration, draw: int) -> Floats:
    """As its table, but each network is correlated alone and the ten figures averaged."""
    pairs, rows = np.array([(0, k) for k in range(1, len(shown.graphs))]), []
    for kind in KINDS:
        models = [mdidm.MPNN.random(shown.graphs, kind, seed=10 * draw + k) for k in range(10)]
        gaps = [_gaps(model, shown.graphs, pairs) for model in models]
        rows.append([np.mean([spearmanr(d, g)[0] for g in gaps]) for d in shown.distances.values()])
    return np.array(rows)


def central() -> None:
    draws = [analysis.demonstration(draw, NAMES) for draw in range(DRAWS)]
    together = np.array([each.table for each in draws])
    alone = np.array([_single_networks(each, draw) for draw, each in enumerate(draws)])
    for heading, tables in (("Ten together", together), ("One at a time", alone)):
        rows = (
            [kind, *(f"{v.mean():.2f} ({v.min():.2f} to {v.max():.2f})" for v in tables[:, k].T)]
            for k, kind in enumerate(KINDS)
        )
        print_table([heading, *NAMES], rows)


def _random_graphs(count: int) -> list[mdidm.Graph]:
    rng = np.random.RandomState(0)
    settings = zip(rng.randint(1, 16, count).tolist(), rng.rand(count).tolist(), strict=True)
    return [
        generate("erdos-renyi", seed=seed, nodes=nodes, p=p, features="random", dimensions=1)
        for seed, (nodes, p) in enumerate(settings)
    ]


def _networks(graphs: mdidm.Collection) -> Iterator[tuple[str, mdidm.MPNN]]:
    for kind in KINDS:
        wide = mdidm.MPNN.random(graphs, kind)
        yield f"{kind}, random", wide
        yield f"{kind}, width 1", mdidm.MPNN.random(graphs, kind, width=1, activation="abs")
        yield f"{kind}, trained", wide.fit(graphs, epochs=100).model
    mapped = mdidm.MPNN.random(graphs, "sum", message_map=True)
    yield "sum with a message map, trained", mapped.fit(graphs, epochs=100).model


def bounds() -> None:
    made = _random_graphs(142)  # which make 10,011 pairs
    sets = {
        "random": mdidm.Collection(made, [g.n_edges > g.n_nodes for g in made]),
        "MUTAG": data_set("MUTAG"),
    }

    def rows() -> Iterator[Sequence[str]]:
        for title, graphs in sets.items():
            pairs = np.column_stack(np.triu_indices(len(graphs), 1))
            for name, model in _networks(graphs):
                gaps = _gaps(model, graphs, pairs)
                limits = model.bounds(graphs)[tuple(pairs.T)]
                broken = (gaps > limits * (1 + 1e-9)).sum()
                closest = (gaps[limits > 1e-9] / limits[limits > 1e-9]).max()
                yield title, name, f"{len(gaps):,}", str(broken), f"{closest:.3g}"

    print_table(["Graphs", "Network", "Pairs", "Broken", "Largest gap ÷ bound"], rows())


def trained() -> None:
    def rows() -> Iterator[Sequence[str]]:
        for title in ("MUTAG", "PROTEINS"):
            graphs, rng = data_set(title), np.random.RandomState(0)
            every = np.column_stack(np.triu_indices(len(graphs), 1))
            pairs = every[rng.permutation(len(every))[:1000]]
            for kind, names in (("sum", ("tmd", "wwl")), ("mean", ("mean-didm",))):
                training = mdidm.MPNN.random(graphs, kind, depth=3).fit(graphs)
                gaps = _gaps(training.model, graphs, pairs)
                score = f"{training.score:.0%} ({training.baseline:.0%})"
                for name in names:
                    distances = [mdidm.distance(graphs[i], graphs[j], name, 3) for i, j in pairs]
                    yield title, kind, score, name, f"{pearsonr(distances, gaps)[0]:.2f}"

    header = ["Data", "Network", "Held-out accuracy (commonest class)", "Distance", "Pearson"]
    print_table(header, rows())


def separation() -> None:
    def rows() -> Iterator[Sequence[str]]:
        found = {}
        for name in ("feature-noise", "rewire", "sparsify", "add-edges"):
            graphs = [generate("block-model", seed=seed) for seed in range(6)]
            found[name] = [separate(g, perturb(g, name, seed=k)) for k, g in enumerate(graphs)]
        for name, runs in (found | {"all": [r for each in found.values() for r in each]}).items():
            shares = np.array([run.gap / run.distance for run in runs])
            random = np.median([run.random_gaps / run.distance for run in runs])
            spread = f"{shares.min():.0%} to {shares.max():.0%}"
            yield name, f"{np.median(shares):.0%}", spread, f"{random:.1%}"

    print_table(["Perturbation", "Trained, median", "Range", "Random, median"], rows())


def main() -> None:
    parts = {part.__name__: part for part in (central, bounds, trained, separation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(parts)}")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    for name in chosen:
        parts[name]()


if __name__ == "__main__":
    main()
