"""What the chosen network is: its layer, its bound, its norms and its training."""

import streamlit as st

from mdidm._charts import distance_colour
from mdidm._distances import metric_info
from mdidm._models import Ensemble
from mdidm._text import number
from mdidm._ui import _show
from mdidm._ui.stability._lab import Lab
from mdidm._ui.stability._model import AGGREGATIONS
from mdidm.plots._pair._network_charts import loss_chart, training_sentence

_GATHER = {"mean": "P", "normalized-sum": r"A\,\mathrm{diag}(\mu)", "sum": "A"}


def show(lab: Lab) -> None:
    model = lab.model()
    subject, training = model.subject, model.training
    if not isinstance(subject, Ensemble):
        _show.notice(f"The model is {subject.describe()}. {subject.why_unbounded}")
        return
    network = subject.models[0]
    metric, slope = network._metric, subject.slope(network._metric, lab.source.graphs)
    about = metric_info(metric)
    proven = "none" if slope is None else f"{number(slope, digits=3)} ×"
    why = subject.why_unbounded or (
        "Each pair has its own bound."
        if slope is None
        else f"No gap exceeds this times {about.title}."
    )
    tiles = [
        _show.Tile(
            "Aggregation",
            AGGREGATIONS[network.aggregation],
            [f"{network.readout} readout, depth {network.depth}"],
        ),
        _show.Tile("Proven bound", proven, [why], distance_colour(about.name)),
    ]
    if training is not None:
        score = f"{training.score:.2f}" if training.classes is None else f"{training.score:.0%}"
        title = "Held-out R²" if training.classes is None else "Held-out accuracy"
        tiles.append(
            _show.Tile(
                title,
                score.replace("nan%", "–").replace("nan", "–"),
                [f"Trained on {model.trained_on}."],
            )
        )
    _show.tiles(tiles)
    left, right = st.columns(2, gap="medium")
    with left:
        weights = network._weights
        edges = r" + \bar e\,W_e" * bool(network._design.law.n_tags)
        bias = " + b" * network._design.biased
        gather = _GATHER[network.aggregation]
        st.latex(rf"h_t = \sigma(h_{{t-1}} W_s + {gather}\,h_{{t-1}} W_n{edges}{bias})")
        rows = [
            {"layer": t, "‖W_s‖": n.own, "‖W_n‖": max(n.neighbours)}
            | ({"‖W_e‖": n.edge} if edges else {})
            for t, n in enumerate(weights.norms(), 1)
        ]
        if rows:
            _show.table(rows, "norms", digits=3)
        gin = " As in a GIN, W_n is the message map followed by W_s." * weights.gin
        stretch = number(weights.head_norm(), digits=3)
        _show.sentence(f"σ is {weights.activation}. The head's norms multiply to {stretch}.{gin}")
    with right:
        if training is None:
            _show.notice("Choose “A trained network” in the sidebar to watch one learn.")
        else:
            figure = loss_chart(training.losses)
            _show.chart(figure, "loss", training_sentence(training))
