"""An audit's verdicts, what they add up to, and their reports."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mdidm._charts import HtmlReport, as_json, flip_drawing, harm_bars, verdict_bars, versions
from mdidm._text import count
from mdidm.analysis._audit._harm import kind_of
from mdidm.analysis._audit._verdict import Verdict

#: The flips that a page draws, and the verdicts that it lists.
_DRAWN, _LISTED = 12, 5000
_CHANGES = {
    "drop-edge": ("edge", "removed"),
    "add-edge": ("edge", "added"),
    "drop-node": ("node", "removed"),
    "set-label": ("node", "relabelled"),
}
_COLUMNS = ("name", "index", "node", "status", "tie", "safe_up_to", "label", "prediction")
_COLUMNS_AFTER = ("new_prediction", "margin", "margin_after")


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """The result of `audit`.

    Attributes
    ----------
    verdicts : a `Verdict` for each graph, or for each chosen node.
    edits, budget : the kinds of edit, and the most edits in a set.
    tried : the number of edited graphs that the model was run on.
    facts : what a reader needs to know, by heading: the model, the graphs, the edits and more.
    notes : what to know before trusting the verdicts.
    settings : the arguments, as they were understood.

    Examples
    --------
    >>> paths = [generate("path", nodes=n) for n in (3, 4, 5)]
    >>> report = audit(lambda g: [g.n_edges, 1.5], paths, budget=2)
    >>> isinstance(report, analysis.Audit), report.by_budget()["flips"].tolist()
    (True, [0, 1, 2])
    """

    verdicts: tuple[Verdict, ...]
    edits: tuple[str, ...]
    budget: int
    tried: int
    facts: Mapping[str, str]
    notes: tuple[str, ...]
    settings: Mapping[str, Any]

    @property
    def flips(self) -> tuple[Verdict, ...]:
        """The verdicts that flip: those with the fewest edits first, and then the strongest."""
        found = (verdict for verdict in self.verdicts if verdict.status == "flips")
        return tuple(sorted(found, key=lambda verdict: (len(verdict.edits), verdict.margin_after)))

    @property
    def flip_rate(self) -> float:
        return len(self.flips) / len(self.verdicts)

    @property
    def accuracy(self) -> float | None:
        """Of the predictions that have a label, before any edit."""
        return self._rows[0]["accuracy"]  # type: ignore[no-any-return]

    @property
    def worst_accuracy(self) -> float | None:
        """The share that is right and stays so under the worst edits found."""
        return self._rows[-1]["accuracy"]  # type: ignore[no-any-return]

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        total, rows = len(self.verdicts), []
        labelled = sum(verdict.correct is not None for verdict in self.verdicts)
        for size in range(self.budget + 1):
            flipped = [v for v in self.verdicts if v.status == "flips" and len(v.edits) <= size]
            safe = [v for v in self.verdicts if v.safe_up_to >= size and v.margin > 0]
            right, lost, proven = (
                sum(bool(v.correct) for v in some) for some in (self.verdicts, flipped, safe)
            )
            rows.append(
                {"budget": size, "flips": len(flipped), "safe": len(safe)}
                | {"unknown": total - len(flipped) - len(safe), "flip_rate": len(flipped) / total}
                | {"accuracy": (right - lost) / labelled if labelled else None}
                | {"proven_accuracy": proven / labelled if labelled else None}
            )
        return rows

    @cached_property
    def _harm(self) -> list[dict[str, Any]]:
        flips = self.flips
        counts = Counter(k for v in flips for k in sorted({kind_of(v, edit) for edit in v.edits}))
        return [{"edit": k, "flips": n, "share": n / len(flips)} for k, n in counts.most_common()]

    def _under(self, size: int) -> str:
        if len(self.edits) > 1:
            return "under one edit" if size == 1 else f"under up to {size} edits"
        thing, verb = _CHANGES[self.edits[0]]
        return (
            f"when one {thing} is {verb}" if size == 1 else f"when up to {size} {thing}s are {verb}"
        )

    @property
    def summary(self) -> str:
        """Such as "17 of 38 predictions flip when one edge is removed; 21 are safe."."""
        last, ties = self._rows[-1], sum(verdict.tie for verdict in self.verdicts)
        counts = [
            (last["safe"], "is safe", "are safe"),
            (ties, "is a tie", "are ties"),
            (last["unknown"] - ties, "is unknown", "are unknown"),
        ]
        rest = ", ".join(f"{n:,} {one if n == 1 else many}" for n, one, many in counts if n)
        verb = "flips" if 1 in (last["flips"], len(self.verdicts)) else "flip"
        total = count(len(self.verdicts), "prediction")
        rest = rest or "none is safe"
        return f"{last['flips']:,} of {total} {verb} {self._under(self.budget)}; {rest}."

    @property
    def budget_summary(self) -> str:
        """The share that flips at each budget, and the accuracy under the worst edits."""
        shares = ", ".join(
            "at least " * bool(row["unknown"])
            + f"{row['flip_rate']:.0%} {self._under(row['budget'])}"
            for row in self._rows[1:]
        )
        text, last = f"The share that flips is {shares}.", self._rows[-1]
        if self.accuracy is None:
            return text
        worst = f"{last['accuracy']:.1%}"
        if last["proven_accuracy"] < last["accuracy"]:
            worst = f"between {last['proven_accuracy']:.1%} and {worst}"
        return f"{text} Accuracy is {self.accuracy:.1%}, and {worst} under the worst edits."

    @property
    def harm_summary(self) -> str:
        """The kind of edit that is part of the most flips."""
        if not self._harm:
            return "No flip was found."
        first = self._harm[0]
        return f"{first['edit'][0].upper()}{first['edit'][1:]}: {first['share']:.0%} of flips."

    def by_budget(self) -> Any:
        """A frame with a row for each budget from 0: the flips, the safe and the unknown.

        `accuracy` is under the worst edits found, and `proven_accuracy` counts only the safe.
        """
        import pandas as pd

        return pd.DataFrame(self._rows)

    def harm(self) -> Any:
        """A frame of the kinds of edit, and how many of the verdicts' flips each is part of."""
        import pandas as pd

        return pd.DataFrame(self._harm, columns=["edit", "flips", "share"])

    @property
    def _provenance(self) -> dict[str, Any]:
        return {**self.settings, "graphs_sha256": self.verdicts[0]._ruler.graphs.digest}

    def _record(self, verdict: Verdict) -> dict[str, Any]:
        record = {key: getattr(verdict, key) for key in (*_COLUMNS, *_COLUMNS_AFTER)}
        record["edits"] = "; ".join(edit.text for edit in verdict.edits)
        return record | {"distance": verdict.distance, "closer_than": verdict.closer_than}

    def to_frame(self) -> Any:
        """A row for each verdict. This computes the flips' distances."""
        import pandas as pd

        frame = pd.DataFrame(map(self._record, self.verdicts))
        for key in ("label", "new_prediction"):  # a gap would turn classes into floats
            frame[key] = pd.Series([getattr(v, key) for v in self.verdicts], dtype=object)
        return frame.drop(columns="node" if self.verdicts[0].node is None else "index")

    def to_dict(self, facts: Mapping[str, str] | None = None) -> dict[str, Any]:
        """Everything as plain JSON values. `facts` are further lines, such as the training data."""
        verdicts = [
            self._record(v) | {"steps": v.steps, "about_distance": v.distance_summary or None}
            for v in self.verdicts
        ]
        record = {
            key: getattr(self, key)
            for key in ("summary", "flip_rate", "accuracy", "worst_accuracy")
        }
        record |= {"facts": {**self.facts, **(facts or {})}, "notes": self.notes}
        record |= {"by_budget": self._rows, "harm": self._harm, "verdicts": verdicts}
        record |= {"tried": self.tried, "settings": self._provenance, "versions": versions()}
        return dict(as_json(record))

    def to_html(self, facts: Mapping[str, str] | None = None) -> str:
        """The same with charts and the first flips drawn, as one self-contained page."""
        facts = {**self.facts, **(facts or {})}
        page, flips = HtmlReport(f"Audit of {facts['Model']}"), self.flips
        page.text(self.summary, "lead")
        page.facts(facts)
        for note in self.notes:
            page.text(note, "note")
        page.heading("How many flip, and by which edits")
        figures = [verdict_bars(self.by_budget()), harm_bars(self.harm())][: 1 + bool(flips)]
        page.charts(figures, [self.budget_summary, self.harm_summary][: len(figures)], width=24)
        if drawn := flips[:_DRAWN]:
            page.heading("The flips" if len(flips) <= _DRAWN else f"The first {_DRAWN} flips")
            page.charts(
                [flip_drawing(verdict) for verdict in drawn],
                [f"{verdict.summary} {verdict.distance_summary}" for verdict in drawn],
                width=20,
            )
        listed = [*flips, *(v for s in ("unknown", "safe") for v in self.verdicts if v.status == s)]
        page.heading(
            "Every verdict" if len(listed) <= _LISTED else f"The first {_LISTED:,} verdicts"
        )
        records = [self._record(verdict) for verdict in listed[:_LISTED]]
        for record in records:
            record["status"] += " (a tie)" * record.pop("tie")
            share = record.pop("closer_than")
            record["closer_than"] = None if share is None else f"{share:.0%}"
        columns = {
            key: [r[key] for r in records] for key in records[0] if key not in ("index", "node")
        }
        page.table(
            {
                key.replace("_", " ").capitalize(): values
                for key, values in columns.items()
                if any(value not in (None, "") for value in values)
            }
        )
        return page.html(self._provenance)

    def __repr__(self) -> str:
        return "\n".join([f"Audit({self.summary})", *(f"Note: {note}" for note in self.notes)])
