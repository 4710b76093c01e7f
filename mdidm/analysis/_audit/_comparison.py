"""Several models' audits side by side, each over the seeds that it was trained with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mdidm._errors import InputError
from mdidm._text import count
from mdidm.analysis._audit._about import edits_clause
from mdidm.analysis._audit._result import Audit

_MEASURES = {
    "accuracy": "attacked_accuracy",
    "proven_accuracy": "proven_accuracy",
    "flip_rate": "flip_rate",
}
#: The settings that say which edits count. Audits that differ in one cannot be compared.
_SHARED = ("edits", "budget", "local_budget", "target", "keep", "allow", "new_edges")


@dataclass(frozen=True, eq=False, repr=False)
class AuditComparison:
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
        first, frame = next(iter(self.audits.values()))[0], self.to_frame()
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

    def __repr__(self) -> str:
        return f"AuditComparison({self.summary})"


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
    groups = {
        str(name): tuple(given) if isinstance(given, list | tuple) else (given,)
        for name, given in audits.items()
    }
    checked: dict[str, tuple[Audit, ...]] = {}
    for name, group in groups.items():
        checked[name] = tuple(each for each in group if isinstance(each, Audit))
        if not group or len(checked[name]) < len(group):
            raise InputError(
                f"{name} must be a list of what mdidm.audit returned, one for each seed."
            )
    first = next(iter(checked.values()))[0].settings
    for name, found in checked.items():
        for key in _SHARED:
            if other := [each for each in found if each.settings[key] != first[key]]:
                raise InputError(
                    f"The audits must use the same edits, but {key} is {first[key]!r} in the first "
                    f"and {other[0].settings[key]!r} in one of {name}."
                )
    return AuditComparison(checked)
