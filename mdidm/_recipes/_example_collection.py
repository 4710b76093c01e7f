"""A small labelled collection whose classes the distances separate in different ways."""

from mdidm._generators import below, generate, stream
from mdidm._graphs import Collection
from mdidm._perturbations import apply_perturbation

_PER_CLASS = 18


def example_collection(seed: int = 0) -> Collection:
    """Ninety graphs in five classes, all with the features "block=0" and "block=1".

    The blow-ups and the copies are made from the assortative graphs. mean-DIDM puts both at 0
    from their original, DIDM only the blow-ups, and TMD neither.
    """
    rng = stream(seed, "collection")
    rows = []
    for _ in range(_PER_CLASS):
        own_seed, nodes = int(below(rng, 2**31, 1)[0]), 10 + int(below(rng, 9, 1)[0])
        u, v = rng.random_sample(2).tolist()
        p = 0.55 + 0.35 * u
        assortative = generate("block-model", own_seed, nodes=nodes, p=p, q=0.05 + 0.15 * v)
        made = {
            "assortative": assortative,
            "mixed": generate("block-model", own_seed + 1, nodes=nodes, p=0.2 + 0.2 * v, q=p),
            "hubs": generate("hubs", own_seed, nodes=nodes, hubs=2 + int(2 * v), reach=p),
            "blow-up": apply_perturbation(assortative, "blow-up", factor=2).graph,
            "copies": apply_perturbation(assortative, "copies", count=2).graph,
        }
        rows.append(made)
    labels = [label for label in rows[0] for _ in rows]
    graphs = [
        row[label].replace(name=f"{label} {number}")
        for label in rows[0]
        for number, row in enumerate(rows, 1)
    ]
    attributes = {
        "density": [2 * g.n_edges / (g.n_nodes * (g.n_nodes - 1)) for g in graphs],
        "mean degree": [2 * g.n_edges / g.n_nodes for g in graphs],
        "largest degree": [g.degrees.max() for g in graphs],
    }
    return Collection(graphs, labels, attributes=attributes, name="Blocks, hubs and blow-ups")
