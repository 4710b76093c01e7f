"""The view of how well the labels can be predicted, and of the bound on generalisation."""

import streamlit as st

from mdidm import analysis, plots
from mdidm._text import count, number
from mdidm._ui._calls import traced
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, guard, headline, sentence, table
from mdidm._ui._work import Job, compute, together
from mdidm._ui.map._inputs import MapInputs, search

LIPSCHITZ = Setting.plain("map.lipschitz", "Lipschitz constant L", 1.0, 0, 1e9)


def _svm(matrices: list[analysis.DistanceMatrix]) -> list[analysis.Scores]:
    n = len(matrices[0].values)
    if n < matrices[0].total:
        sentence(f"k-NN takes all the graphs, and the SVM a random sample of {n:,}.")
    seconds = 0.5 + 2e-3 * n + 4e-6 * n**2
    jobs = [Job(analysis.cross_validate, each, "SVM", seconds=seconds) for each in matrices]
    return together("The SVM", jobs)


def _scores(inputs: MapInputs) -> None:
    """Draw how well k-NN and an SVM predict the labels under each distance."""
    answer = st.container(gap=None)
    left, right = st.columns(2)
    compared = inputs.compared_metrics()
    metrics = [each for each in compared if not getattr(each, "history", None)]
    if len(metrics) < len(compared):
        sentence("The trained model is left out here, since it may have seen the labels.")
    if not metrics:
        return
    jobs = [Job(analysis.cross_validate, each) for each in search(inputs.graphs, metrics)]
    found: list[analysis.Scores] = together("The k-NN scores", jobs)
    first = found[0]
    how_well = f"label with a typical error of {number(first.score, digits=3)}"
    if first.chance is not None:
        how_well = f"class {first.score:.0%} of the time"
    with answer:
        headline(f"Under {first.title}, the nearest graphs predict a graph's {how_well}.")
        sentence(first.summary)
    if first.chance is not None:
        text = (
            f"Under {first.title}, the one graph nearest to a graph is in its class "
            f"{first.retrieval[0]:.1%} of the time, against {first.chance:.1%} by chance."
        )
        with right:
            chart(traced(plots.retrieval, found), "retrieval", text)
        with guard():
            found = found + _svm(inputs.matrices(metrics))
    best = (min if first.chance is None else max)(found, key=lambda each: each.score)
    text = f"{best.method} does best, under {best.title}."
    if found[-1].method == "SVM":
        text += " The SVM is a support vector machine on the same distances."
    with left:
        chart(traced(plots.scores, found), "accuracy", text)
    rows = [
        {"Distance": s.title, "Method": s.method, s.measure: s.score, "s.d.": s.spread}
        | ({} if s.balanced is None else {"balanced accuracy": s.balanced})
        | {"baseline": s.baseline, "graphs": s.n_labelled}
        for s in found
    ]
    table(rows, "scores", digits=3)
    sentence(
        "The graphs are cut into up to ten parts, the same for every distance. Each part is held "
        "out in turn, and predicted by a method that is tuned on the others."
    )


def _cover(inputs: MapInputs) -> None:
    """Draw the covering numbers, and the generalisation bound that they give."""
    st.markdown("**Generalisation: how far can the loss on new graphs be from that on these?**")
    lipschitz = LIPSCHITZ.draw(width=220)
    found = compute("The cover", analysis.cover, inputs.matrix(), lipschitz=lipschitz)
    st.latex(
        r"|\text{true loss} - \text{training loss}| \le 2 L \varepsilon"
        r" + \sqrt{\frac{2 \kappa K \ln 2 + 2 \ln(1/p)}{N}}"
    )
    sentence(
        "L is the most that a model's loss changes for each unit of distance. κ balls of radius ε "
        f"cover the N = {len(found.sample):,} graphs. K = {found.classes} is the number of "
        f"classes, or 1 without any, and the bound may fail with probability p = {found.failure}. "
        "This is an illustration, not a guarantee. The theorem needs balls that cover all possible "
        "graphs and are fixed in advance, and these cover only the graphs at hand. It assumes "
        "independently drawn graphs, and a Lipschitz loss between 0 and 1, such as a ramp loss. "
        "The error rate is not such a loss."
    )
    best = found.to_frame().sort_values("bound").iloc[0]
    text = (
        f"At best the bound is {number(best['bound'], digits=3)}, at ε = "
        f"{number(best['radius'], digits=3)} with {count(int(best['balls']), 'ball')}. A loss is "
        "between 0 and 1, so the bound says something only in the shaded band."
    )
    left, right = st.columns(2)
    with left:
        chart(traced(plots.cover, found), "cover", found.summary)
    with right:
        chart(traced(plots.cover_bound, found), "bound", text)


def prediction(inputs: MapInputs) -> None:
    """Draw the cross-validated scores, and the cover with its bound."""
    if inputs.graphs.labels is None:
        headline("These graphs have no labels to predict.")
    else:
        with guard():
            _scores(inputs)
    with st.container():
        _cover(inputs)
