"""The view of how well the labels can be predicted, and of the bound on generalisation."""

from collections.abc import Sequence

import streamlit as st

from mdidm import analysis, plots
from mdidm._params import Param
from mdidm._text import count, number
from mdidm._ui._settings import Setting
from mdidm._ui._show import chart, guard, notice, sentence, table
from mdidm._ui._work import Job, cached, compute, together
from mdidm._ui.map import _parts
from mdidm._ui.map._scene import Scene

_ABOUT_LIPSCHITZ = "That of the loss times that of the network, in this distance's own units."
LIPSCHITZ = Setting.of(
    "map.lipschitz", Param("lipschitz", "Lipschitz constant L", 1.0, 0, 1e9, help=_ABOUT_LIPSCHITZ)
)


def _svm(scene: Scene, fair: Sequence[int]) -> list[analysis.Scores]:
    matrices = scene.matrices()
    n = len(matrices[0].values)
    seconds = 0.5 + 2e-3 * n + 4e-6 * n**2
    jobs = [Job(analysis.cross_validate, matrices[k], "SVM", seconds=seconds) for k in fair]
    found = together("The SVM", jobs)
    scene.script.add(f'scores += [analysis.cross_validate(matrices[k], "SVM") for k in {fair}]')
    return found


def _scores(scene: Scene) -> None:
    fair = [k for k, space in enumerate(scene.spaces) if not _parts.saw_labels(space)]
    if len(fair) < len(scene.spaces):
        sentence("The trained network is left out here, since it may have seen the labels.")
    if not fair:
        return
    spaces = [scene.spaces[k] for k in fair]
    jobs = [
        Job(analysis.cross_validate, s, seconds=_parts.labelled_seconds(scene, s)) for s in spaces
    ]
    found: list[analysis.Scores] = together("The k-NN scores", jobs)
    scene.script.add(f"scores = [analysis.cross_validate(neighbours[k]) for k in {fair}]")
    first, (left, right) = found[0], st.columns(2)
    if first.chance is not None:
        if scene.sample < len(scene.graphs):
            sentence(f"k-NN takes all the graphs, and the SVM a random sample of {scene.sample:,}.")
        with guard():
            found += _svm(scene, fair)
    sign = -1 if first.chance is None else 1
    best = max(found, key=lambda each: sign * each.score)
    with left:
        lead = "The best of these: " * (len(found) > 1)
        chart(plots.scores(found), "accuracy", lead + best.summary)
    scene.script.add("figures.append(plots.scores(scores))", 'print(*scores, sep="\\n")')
    rows = [
        {"Distance": s.title, "Method": s.method, s.measure: s.score, "s.d.": s.spread}
        | ({} if s.balanced is None else {"balanced accuracy": s.balanced})
        | {"baseline": s.baseline, "graphs": s.n_labelled}
        for s in found
    ]
    if first.chance is not None:
        best = max(found[: len(fair)], key=lambda each: each.retrieval[0])
        text = (
            f"Under {best.title} the nearest graph has the query's label {best.retrieval[0]:.1%} "
            f"of the time, against {first.chance:.1%} by chance."
        )
        with right:
            chart(plots.retrieval(found), "retrieval", text)
        scene.script.add("figures.append(plots.retrieval(scores))")
    with right if first.chance is None else st.container():
        table(rows, "scores", digits=3)
    st.caption(
        "Up to ten folds, the same for every distance. k, and the SVM's λ and C, are tuned inside "
        "the training part of each. Its kernel exp(−λ·distance) need not be positive definite."
    )


def _cover(scene: Scene) -> None:
    lipschitz, matrix = LIPSCHITZ.draw(width=220), scene.matrices()[scene.position]
    seconds = 1e-8 * matrix.values.size
    found = compute("The cover", analysis.cover, matrix, lipschitz=lipschitz, seconds=seconds)
    steps = cached(found.to_frame)
    best, (left, right) = steps.loc[steps["bound"].idxmin()], st.columns(2)
    with left:
        chart(plots.cover(found), "cover", found.summary)
    with right:
        text = (
            f"At best the bound is {number(best['bound'], digits=3)}, at ε = "
            f"{number(best['radius'], digits=3)} with {count(int(best['balls']), 'ball')}. Only in "
            "the shaded band, below 1, does it say anything."
        )
        chart(plots.cover_bound(found), "bound", text)
    st.latex(
        r"|R - \hat R| \le 2 L \varepsilon + \sqrt{\frac{2 \kappa K \ln 2 + 2 \ln(1/p)}{N}},"
        rf"\qquad N = {len(found.sample)},\; K = {found.classes},\; p = {found.failure}"
    )
    counted = "K is the number of classes."
    if found.classes == 1:
        counted = "Without classes K is 1, which takes the loss to depend on the graph alone."
    notice(" ".join([*found.CAVEATS, counted]), "warning")
    scene.script.add(
        f"cover = analysis.cover(matrices[chosen], lipschitz={lipschitz})",
        "figures += [plots.cover(cover), plots.cover_bound(cover)]",
    )


def prediction(scene: Scene) -> None:
    """Cross-validated scores, and the cover with its bound."""
    if scene.graphs.labels is None:
        notice("These graphs have no labels to predict.")
    else:
        with guard():
            _scores(scene)
    st.markdown("**Covering, and the bound on generalisation**")
    _cover(scene)
