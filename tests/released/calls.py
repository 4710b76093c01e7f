"""A program written against release 0.1.0, through public names only.

`python -m tests.released.calls > tests/data/released-0.1.0.json`, run on that release, wrote the
answers that every later one has to repeat. Those of `named_data` lie beside this file.
"""

import contextlib
import inspect
import io
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np

import mdidm

METRICS = ("mean-didm", "didm", "tmd", "wl", "wl-histogram", "wwl")
COMMANDS = ("app", "info", "distance", "matrix", "stability", "shift")
METHODS = {
    "Graph": ("from_networkx", "from_pyg", "to_networkx"),
    "MPNN": ("random", "hidden", "bound", "switch", "fit"),
}
NET = mdidm.MPNN.random(2)


def made(seed, *steps, **params):
    source = {"generator": "block-model", "params": {"nodes": 9} | params, "seed": seed}
    steps = [{"perturbation": name, "seed": seed} for name in steps]
    return mdidm.from_recipe({"version": 1, "source": source, "steps": steps})


def data_set(start=0):
    graphs = [made(start + k, p=0.9 - 0.4 * (k % 2), nodes=7 + k % 4) for k in range(12)]
    return mdidm.Collection(graphs, [k % 2 for k in range(12)], name="blocks")


def described(graph):
    names = "features masses feature_names node_names edge_features edge_feature_names name"
    found = {name: getattr(graph, name) for name in f"{names} n_nodes n_edges directed".split()}
    relations = {name: part.toarray() for name, part in graph.relations.items()}
    return found | {
        "adjacency": graph.adjacency.toarray(),
        "relations": relations,
        "node_attributes": dict(graph.node_attributes),
    }


def signatures():
    """Each parameter's position, kind and default."""
    names = (
        "DIDM TMD WL WWL MeanDIDM WLHistogram Collection Graph bracket compare distance "
        "from_recipe load load_collection pairwise pyg_model save stability"
    )
    found = {name: getattr(mdidm, name) for name in names.split()}
    for owner, methods in METHODS.items():
        found |= {f"{owner}.{name}": getattr(getattr(mdidm, owner), name) for name in methods}
    return {
        name: {
            p.name: [k if p.kind == p.POSITIONAL_OR_KEYWORD else p.kind.name, repr(p.default)]
            for k, p in enumerate(inspect.signature(function).parameters.values())
        }
        for name, function in found.items()
    }


def graphs():
    named = nx.MultiDiGraph([("a", "b"), ("a", "b"), ("b", "c", {"weight": 2.5})], name="named")
    nx.set_node_attributes(named, {"a": "x", "b": "y", "c": "x"}, "kind")
    changes = "rewire", "add-hubs", "label-edges", "drop-node", "set-label", "add-edge"
    found = {
        "networkx": mdidm.Graph.from_networkx(named),
        "bare": mdidm.Graph.from_networkx(nx.path_graph(4)),
        "changed": made(3, *changes),
        "back": mdidm.Graph.from_networkx(made(4, "feature-noise").to_networkx()),
    }
    return {name: described(graph) for name, graph in found.items()}


def distances():
    g, h, some = made(0), made(1, "label-edges", nodes=7), data_set()[:4]
    settings = [
        mdidm.MeanDIDM(3, lazy=0.2, teleport=0.1),
        mdidm.MeanDIDM(degree_floor=0.4, edge_cost=0.5, relations="separate"),
        mdidm.DIDM(mass_penalty=2),
        mdidm.TMD(weights=(0.5, 2), normalized=True),
        mdidm.WL(1, lazy=0.3),
    ]
    found = {}
    for metric in (*METRICS, *settings):
        seen = mdidm.compare(g, h, metric)
        found[str(metric)] = {
            "distance": [mdidm.distance(g, h, metric), seen.distance],
            "last costs": seen.costs[-1][:3],
            "axes": [seen.rows, seen.columns],
            "moved": seen.plan.sum(),
            "notes": seen.notes,
            "matrix": mdidm.pairwise(some, metric=metric),
            "rectangle": mdidm.pairwise(some, [h], metric),
        }
    return found | {"bracket": list(mdidm.bracket(g, h))}


def networks():
    g, h, data = made(0), made(1, "label-edges"), data_set()
    models = {
        kind: mdidm.MPNN.random(2, kind, seed=1, width=5, out_dim=2)
        for kind in ("mean", "normalized-sum", "sum")
    }
    models["message map"] = mdidm.MPNN.random(2, "sum", 3, message_map=True, epsilon=0.5)
    models["edges"] = mdidm.MPNN.random([g, h], edge_features=True, relations="separate", lazy=0.2)
    found = {}
    for name, model in models.items():
        run = model.fit(data, epochs=8, seed=2)
        found[name] = {
            "about": [repr(model), model.aggregation, model.readout, model.depth],
            "feature names": model.feature_names,
            "output": model(g),
            "hidden": model.hidden(h)[-1][0],
            "bound": model.bound(g, h),
            "switched": model.switch(readout="sum")(g),
            "trained": [run.model(g), run.score, run.baseline, run.classes, run.held_out],
            "losses": run.losses[-1],
        }
    return found | {"as sum": models["mean"].switch("sum", "sum")(g)}


def mean_features(graph):
    return (graph.adjacency.T @ graph.features).mean(axis=0)


def without_prose(record):
    """Sentences and versions may change; keys and numbers may not."""
    if isinstance(record, dict):
        return {k: {} if k == "versions" else without_prose(v) for k, v in record.items()}
    if isinstance(record, list):
        return [without_prose(item) for item in record if not is_prose(item)]
    return "prose" if is_prose(record) else record


def is_prose(value):
    return isinstance(value, str) and value.count(" ") > 3


def stability():
    model, data = mdidm.MPNN.random(2, width=4), data_set()[:6]
    reports = {
        "pairs": mdidm.stability(model, data),
        "perturbed": mdidm.stability(mean_features, data, "tmd", perturbation="sparsify", sample=9),
    }
    return {
        name: {
            "record": without_prose(report.to_dict()),
            "arrays": [report.pairs, report.gaps, report.bounds, report.outputs],
            "distances": dict(report.distances),
            "ratios": {name: each.largest_ratio for name, each in report.summaries.items()},
            "is a page": "<html" in report.to_html(),
        }
        for name, report in reports.items()
    }


def named_data():
    """Twelve labels, whose columns are now in another order; and names of the user's own."""
    loaded = mdidm.load_collection(Path(__file__).parents[1] / "graphs/twelve-labels-v1/TWELVE.zip")
    paths = [nx.path_graph(n) for n in range(2, 6)]
    for path, name in zip(paths, ("ethane", "batch 1", "butane", "x" * 50), strict=True):
        path.name = name
    named = mdidm.Collection(map(mdidm.Graph.from_networkx, paths), [-1, -1, 1, 1])
    trained = mdidm.MPNN.random(named).fit(named, epochs=8).model
    # A column of another name does not follow the hubs, as none did in the release.
    held = named.with_graphs(graph.replace(feature_names=["size"]) for graph in named)
    refitted = mdidm.MPNN.random(held).fit(held, epochs=8).model
    reports = {
        "loaded": mdidm.stability(mdidm.MPNN.random(loaded, edge_features=True), loaded, "wl"),
        "pairs": mdidm.stability(trained, named, "mean-didm"),
        "copies": mdidm.stability(
            refitted, held, "mean-didm", perturbation="add-hubs", sample=4, fixed_features=True
        ),
    }
    found = {
        name: report.to_dict() | {"notes": 0, "versions": 0} for name, report in reports.items()
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        mdidm.save(data_set()[:3], "data.zip")
        text = command("stability", "data.zip", "--model", "tests.released.calls:NET", "--json")[1]
    return found | {"settings": json.loads(text)["settings"]}


def command(*words):
    """The exit status and standard output of the installed command, run in this process."""
    from mdidm.__main__ import main

    with contextlib.redirect_stdout(io.StringIO()) as out:
        try:
            status = main(list(words))
        except SystemExit as stop:
            status = stop.code
    return status, out.getvalue()


def flags():
    return {
        name: dict.fromkeys(re.findall(r"(?:^  |, )(--?[a-z-]+)", command(name, "-h")[1], re.M), 1)
        for name in COMMANDS
    }


def commands():
    def record(*words):
        status, text = command(*words, "--json")
        return [status, without_prose(json.loads(text))]

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        mdidm.save(made(0), "a.graphml")
        mdidm.save(made(1), "b.json")
        mdidm.save(data_set(), "train.zip")
        mdidm.save(data_set(20), "test.zip")
        model = "tests.released.calls:mean_features"
        gate = "stability", "train.zip", "--model", model, "--max-ratio"
        found = {
            "info": record("info", "train.zip"),
            "distance": record("distance", "a.graphml", "b.json", "--set", "tmd.weights=0.5"),
            "shift": record("shift", "train.zip", "test.zip"),
            "gate": [command(*gate, "1e6", "-o", "report.json")[0], command(*gate, "1e-6")[0]],
            "matrix": [command("matrix", "train.zip", "--depth", "1", "-o", "m.npy")[0]],
            "missing": command("info", "nothing.csv")[0],
        }
        with open("report.json") as report:
            found["report"] = without_prose(json.load(report))
        return found | {"row": np.load("m.npy")[0]}


def module():
    run = subprocess.run([sys.executable, "-m", "mdidm", "--version"], capture_output=True)
    return [run.returncode, run.stdout.decode().split()[0]]


CALLS = (signatures, graphs, distances, networks, stability, named_data, flags, commands, module)


def answer(call):
    return json.loads(json.dumps(call(), default=lambda value: value.tolist()))


if __name__ == "__main__":
    lines = (f"{json.dumps(call.__name__)}: {json.dumps(answer(call))}" for call in CALLS)
    print("{\n" + ",\n".join(lines) + "\n}")
