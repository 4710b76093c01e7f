"""Several models' audits side by side, each over the seeds that it was trained with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from mdidm import _charts as charts
from mdidm._audit._result import Audit, edits_clause
from mdidm._errors import InputError
from mdidm._results import Result
from mdidm._text import count

_MEASURES = {
    "accuracy": "attacked_accuracy",
    "proven_accuracy": "proven_accuracy",
    "flip_rate": "flip_rate",
}
#: The settings that say which edits count. Audits that differ in one cannot be compared.
_SHARED = ("edits", "budget", "local_budget", "target", "keep", "allow", "new_edges")


@dataclass(frozen=True, eq=False)
class AuditComparison(Result):
    """The result of `compare_audits`.

    Attributes
    ----------
    audits : by model, the audit of each of its seeds.
    """

    audits: Mapping[str, tuple[Audit, ...]]

    def to_frame(self) -> Any:
        """Return a row for each model and budget from 0, with means over the seeds.

        `attacked_accuracy` is under the worst edits found, and `proven_accuracy` counts only what
        is safe. Each column ending in `_std` is the sample standard deviation, NaN for one seed.
        """
        import pandas as pd

        frames = [
            audit.by_budget().assign(model=name)
            for name, audits in self.audits.items()
            for audit in audits
        ]
        runs = pd.concat(frames).astype(dict.fromkeys(_MEASURES, float))
        columns = {"seeds": ("flip_rate", "size")}
        for measure, name in _MEASURES.items():
            columns |= {name: (measure, "mean"), f"{name}_std": (measure, "std")}
        return runs.groupby(["model", "budget"], sort=False).agg(**columns).reset_index()

    @property
    def summary(self) -> str:
        """Each model's proven accuracy at the full budget; without labels, its share of flips."""
        first = next(iter(self.audits.values()))[0]
        frame = self.to_frame()
        labelled = frame["proven_accuracy"].notna().all()
        column = "proven_accuracy" if labelled else "flip_rate"
        parts = []
        for row in frame[frame["budget"] == first.budget].to_dict("records"):
            spread = f" ± {row[f'{column}_std']:.1%}" if row["seeds"] > 1 else ""
            seeds = count(row["seeds"], "seed")
            features = self.audits[row["model"]][0].facts["Features"]
            parts.append(f"{row['model']} {row[column]:.1%}{spread} ({seeds}; {features})")
        measure = "Proven accuracy" if labelled else "The fraction that flips"
        return f"{measure} {edits_clause(first.edits, first.budget)}: {', '.join(parts)}."


def compare_audits(audits: Mapping[str, Audit | Sequence[Audit]]) -> AuditComparison:
    """Set the audits of several models side by side, with means and spreads over their seeds.

    Parameters
    ----------
    audits : by model's name, the audit of each seed. All must use the same edits and budget.

    Returns
    -------
    An `analysis.AuditComparison`, whose `to_frame()` is the table.

    Examples
    --------
    >>> paths = Collection([generate("path", nodes=n) for n in (3, 4)], [0, 0])
    >>> seeds = [audit(lambda g: [g.n_edges, cut], paths) for cut in (0.5, 1.5)]
    >>> table = analysis.compare_audits({"Edge count": seeds})
    >>> isinstance(table, analysis.AuditComparison), table.to_frame()["proven_accuracy"].tolist()
    (True, [1.0, 0.75])
    """
    if not isinstance(audits, Mapping) or not audits:
        raise InputError('Give a dictionary of audits, as in {"GCN": [seed_0, seed_1]}.')
    groups = {}
    for name, given in audits.items():
        group: tuple[Any, ...] = tuple(given) if isinstance(given, list | tuple) else (given,)
        if not group or not all(isinstance(each, Audit) for each in group):
            raise InputError(f"{name} must be a list of what mdidm.audit returned.")
        groups[str(name)] = group
        first = next(iter(groups.values()))[0].settings
        for key, each in product(_SHARED, group):
            if each.settings[key] != first[key]:
                raise InputError(
                    f"The audits must use the same edits, but {key} is {first[key]!r} in the first "
                    f"and {each.settings[key]!r} in one of {name}."
                )
    return AuditComparison(groups)


def plot_compare_audits(result: AuditComparison, *, height: int = 320) -> charts.Figure:
    """Draw each model's proven and attacked accuracy against the budget.

    The true worst case lies between the two lines. Error bars are one standard deviation over the
    seeds. Without labels, the share of predictions that flip is drawn.

    Examples
    --------
    >>> paths = Collection([generate("path", nodes=n) for n in (3, 4)], [0, 0])
    >>> table = analysis.compare_audits({"Edges": [audit(lambda g: [g.n_edges, 1.5], paths)]})
    >>> [(line.name, list(line.y)) for line in plots.compare_audits(table).data]
    [('Edges, attacked', [1.0, 0.5]), ('Edges, proven', [1.0, 0.5])]
    """
    table = result.to_frame()
    title = "Accuracy"
    curves = [("attacked_accuracy", ", attacked", "dash"), ("proven_accuracy", ", proven", "solid")]
    if table["proven_accuracy"].isna().any():
        title = "Fraction of the predictions that flip"
        curves = [("flip_rate", "", "solid")]
    traces = []
    for k, (model, rows) in enumerate(table.groupby("model", sort=False)):
        for column, suffix, dash in curves:
            line = charts.curve(rows["budget"], rows[column], charts.colour(k), 2, dash)
            spread = {"array": rows[f"{column}_std"].fillna(0).tolist(), "thickness": 1}
            name = charts.escape(model, 40) + suffix
            traces.append(line | {"mode": "lines+markers", "name": name, "error_y": spread})
    y = charts.axis(title, tickformat=".0%", range=[-0.02, 1.02])
    return charts.figure(traces, charts.axis("Edits allowed", dtick=1), y, height=height)
