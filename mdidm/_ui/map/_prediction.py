"""The view of how well the labels can be predicted, and of the bound on generalisation."""

from collections.abc import Sequence

import streamlit as st

from mdidm import analysis, plots
from mdidm._params import Param
from mdidm._text import count, number
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, guard, headline, sentence, table
from mdidm._ui._work import Job, cached, compute, together
from mdidm._ui.map import _parts
from mdidm._ui.map._inputs import MapInputs, search

LIPSCHITZ = Setting.of("map.lipschitz", Param("lipschitz", "Lipschitz constant L", 1.0, 0, 1e9))


def _knn(inputs: MapInputs, found: Sequence[analysis.Neighbours]) -> list[analysis.Scores]:
    jobs = [Job(analysis.cross_validate, n, seconds=_parts.labelled_seconds(n)) for n in found]
    scores = together("The k-NN scores", jobs)
    inputs.script.add(
        "scores = [analysis.cross_validate(analysis.neighbours(graphs, each)) for each in metrics]"
    )
    return scores


def _svm(inputs: MapInputs, matrices: Sequence[analysis.DistanceMatrix]) -> list[analysis.Scores]:
    n = len(matrices[0].values)
    seconds = 0.5 + 2e-3 * n + 4e-6 * n**2
    jobs = [Job(analysis.cross_validate, each, "SVM", seconds=seconds) for each in matrices]
    scores = together("The SVM", jobs)
    inputs.script.add('scores += [analysis.cross_validate(each, "SVM") for each in matrices]')
    return scores


def _headline(found: analysis.Scores) -> str:
    predict = f"Under {found.title}, the nearest graphs predict a graph's"
    if found.chance is None:
        return f"{predict} label with a typical error of {number(found.score, digits=3)}."
    return f"{predict} class {found.score:.0%} of the time."


def _retrieval(inputs: MapInputs, found: Sequence[analysis.Scores]) -> None:
    first = found[0]
    text = (
        f"Under {first.title}, the one graph nearest to a graph is in its class "
        f"{first.retrieval[0]:.1%} of the time, against {first.chance:.1%} by chance."
    )
    chart(plots.retrieval(found), "retrieval", text)
    inputs.script.add("figures.append(plots.retrieval(scores))")


def _scores(inputs: MapInputs) -> None:
    answer = st.container(gap=None)
    left, right = st.columns(2)
    metrics = inputs.compared_metrics()
    if trained := [k for k, each in enumerate(metrics) if _parts.is_trained_model(each)]:
        sentence("The trained model is left out here, since it may have seen the labels.")
        del metrics[trained[0]]
        inputs.script.add(f"del metrics[{trained[0]}]")
    if not metrics:
        return
    found = _knn(inputs, search(inputs.graphs, metrics))
    first = found[0]
    with answer:
        headline(_headline(first))
        sentence(first.summary)
    if first.chance is not None:
        with right:
            _retrieval(inputs, found)
        if inputs.sample < len(inputs.graphs):
            sentence(
                f"k-NN takes all the graphs, and the SVM a random sample of {inputs.sample:,}."
            )
        with guard():
            found = found + _svm(inputs, _parts.compared_matrices(inputs, metrics))
    choose = min if first.chance is None else max
    best = choose(found, key=lambda each: each.score)
    text = f"{best.method} does best, under {best.title}." if len(found) > 1 else ""
    if first.chance is not None:
        text += " The SVM is a support vector machine on the same distances."
    with left:
        chart(plots.scores(found), "accuracy", text)
    inputs.script.add("figures.append(plots.scores(scores))", 'print(*scores, sep="\\n")')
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
    st.markdown(
        "**Generalisation: how far can a model's loss on new graphs be from that on these?**"
    )
    lipschitz = LIPSCHITZ.draw(width=220)
    matrix = inputs.matrix()
    seconds = 1e-8 * matrix.values.size
    found = compute("The cover", analysis.cover, matrix, lipschitz=lipschitz, seconds=seconds)
    st.latex(
        r"|\text{true loss} - \text{training loss}| \le 2 L \varepsilon"
        r" + \sqrt{\frac{2 \kappa K \ln 2 + 2 \ln(1/p)}{N}}"
    )
    classes = f"K = {found.classes} is the number of classes"
    if found.classes == 1:
        classes = "K = 1 takes the loss to depend on the graph alone"
    sentence(
        "L is the most that a model's loss changes for each unit of distance. κ balls of radius ε "
        f"cover the N = {len(found.sample):,} graphs, {classes}, and the bound may fail with "
        f"probability p = {found.failure}. {' '.join(found.CAVEATS)}"
    )
    steps = cached(found.to_frame)
    best = steps.loc[steps["bound"].idxmin()]
    text = (
        f"At best the bound is {number(best['bound'], digits=3)}, at ε = "
        f"{number(best['radius'], digits=3)} with {count(int(best['balls']), 'ball')}. A loss is "
        "between 0 and 1, so the bound says something only in the shaded band."
    )
    left, right = st.columns(2)
    with left:
        chart(plots.cover(found), "cover", found.summary)
    with right:
        chart(plots.cover_bound(found), "bound", text)
    inputs.script.add(
        f"cover = analysis.cover(matrix, lipschitz={lipschitz})",
        "figures += [plots.cover(cover), plots.cover_bound(cover)]",
    )


def prediction(inputs: MapInputs) -> None:
    """Draw the cross-validated scores, and the cover with its bound."""
    if inputs.graphs.labels is None:
        headline("These graphs have no labels to predict.")
    else:
        with guard():
            _scores(inputs)
    with st.container():
        _cover(inputs)
