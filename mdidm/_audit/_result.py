"""An audit's verdicts, what they add up to, and their reports."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdidm._audit._about import edits_clause, kind_of
from mdidm._audit._figures import plot_flip
from mdidm._audit._verdict import Verdict, prediction_words
from mdidm._charts import (
    ACCENT,
    GREY,
    Figure,
    HtmlReport,
    Trace,
    as_json,
    axis,
    colour,
    escape,
    figure,
    versions,
)
from mdidm._graphs import canonical_smiles
from mdidm._text import count

#: The flips that a page draws, and the verdicts that it lists.
_DRAWN, _LISTED = 12, 5000
#: So many equal predictions make a model constant.
_ENOUGH = 5
_COLUMNS = (
    "name",
    "index",
    "row",
    "node",
    "link",
    "status",
    "tie",
    "safe_up_to",
    "label",
    "prediction",
)
_COLUMNS_AFTER = ("new_prediction", "margin", "margin_after")


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """The result of `audit`.

    Attributes
    ----------
    verdicts : a `Verdict` for each graph, or for each chosen node or link.
    edits, budget : the kinds of edit, and the most edits in a set.
    tried : the number of edited graphs that the model was run on.
    facts : what a reader needs to know, by heading: the model, the graphs, the edits and more.
    notes : what to know before trusting the verdicts.
    settings : the arguments, as they were understood.
    left_out : the number of predictions without a verdict, since they were the target already.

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
    left_out: int = 0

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
                | {"right_to_wrong": lost if labelled else None}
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

    @property
    def summary(self) -> str:
        """How many predictions flip and are safe, under which edits, and what was held fixed."""
        last, ties = self._rows[-1], sum(verdict.tie for verdict in self.verdicts)
        counts = [
            (last["safe"], "is safe", "are safe"),
            (ties, "is a tie", "are ties"),
            (last["unknown"] - ties, "is unknown", "are unknown"),
        ]
        rest = ", ".join(f"{n:,} {one if n == 1 else many}" for n, one, many in counts if n)
        verb = "flips" if 1 in (last["flips"], len(self.verdicts)) else "flip"
        if (target := self.settings["target"]) is not None:
            verb += f" to {prediction_words(target, False)}"
        conditions = self.facts["Features"]
        if "Restriction" in self.facts:
            conditions += f" ({self.facts['Restriction']})"
        text = (
            f"{last['flips']:,} of {count(len(self.verdicts), 'prediction')} {verb} "
            f"{edits_clause(self.edits, self.budget)}, with {conditions}; {rest or 'none is safe'}."
        )
        sentences = [self._constancy, text, self._harmful_flips]
        if self.left_out:
            sentences.append(f"Left out: {self.left_out:,} with that prediction already.")
        return " ".join(filter(None, sentences))

    @property
    def _constancy(self) -> str:
        """A model that always gives one answer is safe for no good reason."""
        first, total = self.verdicts[0], len(self.verdicts)
        if total < _ENOUGH or self.settings["target"] is not None:
            return ""
        if first._is_amount:
            same = all(np.allclose(v.output, first.output, 1e-5, 0) for v in self.verdicts)
        else:
            same = all(verdict.prediction == first.prediction for verdict in self.verdicts)
        if not same:
            return ""
        answer = prediction_words(first.prediction, first._is_amount)
        return f"The model is constant here: it predicts {answer} all {total:,} times."

    @property
    def _harmful_flips(self) -> str:
        judged = [verdict.correct for verdict in self.flips if verdict.correct is not None]
        if not judged:
            return ""
        right, wrong = sum(judged), len(judged) - sum(judged)
        made = f"{right:,} {'makes' if right == 1 else 'make'} a right prediction wrong"
        return (
            f"Of the flips, {made}, and {wrong:,} {'was' if wrong == 1 else 'were'} wrong already."
        )

    @property
    def budget_summary(self) -> str:
        """The share that flips at each budget, and the accuracy under the worst edits."""
        shares = []
        for row in self._rows[1:]:
            share = (
                f"at least {row['flip_rate']:.0%}" if row["unknown"] else f"{row['flip_rate']:.0%}"
            )
            amount = "one edit" if row["budget"] == 1 else f"up to {row['budget']} edits"
            shares.append(f"{share} under {amount}")
        text, last = (
            f"The fraction of predictions that flip is {', '.join(shares)}.",
            self._rows[-1],
        )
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
        edit = first["edit"][0].upper() + first["edit"][1:]
        return f"{edit} is part of {first['share']:.0%} of the flips."

    def by_budget(self) -> Any:
        """A frame with a row for each budget from 0: the flips, the safe and the unknown.

        `accuracy` is under the worst edits found, and `proven_accuracy` counts only the safe.
        `right_to_wrong` counts the flips of predictions that were right.
        """
        import pandas as pd

        return pd.DataFrame(self._rows)

    def harm(self) -> Any:
        """A frame of the kinds of edit, and how many of the verdicts' flips each is part of."""
        import pandas as pd

        return pd.DataFrame(self._harm, columns=["edit", "flips", "share"])

    @property
    def _provenance(self) -> dict[str, Any]:
        return {**self.settings, "graphs_sha256": self.verdicts[0]._flip_distance.graphs.digest}

    def _record(self, verdict: Verdict) -> dict[str, Any]:
        record = {key: getattr(verdict, key) for key in (*_COLUMNS, *_COLUMNS_AFTER)}
        record["edits"] = "; ".join(edit.text for edit in verdict.edits)
        record["smiles"] = verdict.smiles
        return record | {"distance": verdict.distance, "closer_than": verdict.closer_than}

    def to_frame(self) -> Any:
        """A row for each verdict. This computes the flips' distances."""
        import pandas as pd

        frame = pd.DataFrame(map(self._record, self.verdicts))
        for key in ("label", "new_prediction"):  # a gap would turn classes into floats
            frame[key] = pd.Series([getattr(v, key) for v in self.verdicts], dtype=object)
        return frame.drop(columns=self._unused_columns)

    @property
    def _unused_columns(self) -> list[str]:
        first = self.verdicts[0]
        used = {
            "index": not first._nodes,
            "row": any(verdict.row != verdict.index for verdict in self.verdicts),
            "node": first.node is not None,
            "link": first.link is not None,
            "smiles": canonical_smiles(first.graph) is not None,
        }
        used["row"] = used["index"] and (used["row"] or used["smiles"])
        return [column for column, needed in used.items() if not needed]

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
        figures = [plot_flip_rates(self), plot_harm(self)][: 1 + bool(flips)]
        page.charts(figures, [self.budget_summary, self.harm_summary][: len(figures)], width=24)
        if drawn := flips[:_DRAWN]:
            page.heading("The flips" if len(flips) <= _DRAWN else f"The first {_DRAWN} flips")
            page.charts(
                [plot_flip(verdict) for verdict in drawn],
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
        hidden = ("index", "node", "link", *self._unused_columns)
        columns = {key: [r[key] for r in records] for key in records[0] if key not in hidden}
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


def plot_flip_rates(report: Audit, *, height: int = 240) -> Figure:
    """The shares of the predictions that flip, are unknown and are safe, at each budget.

    Examples
    --------
    >>> report = audit(lambda g: [g.n_edges, 1.5], [generate("path", nodes=n) for n in (3, 5)])
    >>> [bar.name for bar in plots.flip_rates(report).data]
    ['flips', 'safe']
    """
    by_budget = report.by_budget()
    rows = by_budget[by_budget["budget"] > 0]
    total = rows[["flips", "unknown", "safe"]].sum(axis=1)
    traces = [
        {"type": "bar", "orientation": "h", "name": status, "marker": {"color": hue}}
        | {"y": rows["budget"].tolist(), "x": (rows[status] / total).tolist()}
        | {"text": [f"{n:,}" if n else "" for n in rows[status]], "textposition": "inside"}
        | {"textangle": 0, "insidetextanchor": "middle", "insidetextfont": {"color": "white"}}
        | {"hovertemplate": f"%{{x:.1%}} {status}<extra></extra>"}
        for status, hue in (("flips", ACCENT), ("unknown", GREY), ("safe", colour(0)))
        if rows[status].any()
    ]
    x = axis("Fraction of the predictions", tickformat=".0%", range=[0, 1])
    y = axis("Edits allowed", type="category", autorange="reversed")
    legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"}
    return figure(traces, x, y, height=height, barmode="stack", bargap=0.35, legend=legend)


def plot_harm(report: Audit, *, height: int = 240) -> Figure:
    """The kinds of edit that are part of the most flips.

    Examples
    --------
    >>> report = audit(lambda g: [g.n_edges, 1.5], generate("path", nodes=3))
    >>> list(plots.harm(report).data[0].x)
    [1.0]
    """
    rows = report.harm().head(8)
    bars: Trace = {"type": "bar", "orientation": "h", "marker": {"color": ACCENT}}
    bars |= {"y": [escape(kind, 44) for kind in rows["edit"]], "x": rows["share"].tolist()}
    bars |= {"text": [f"{n:,}" for n in rows["flips"]], "textangle": 0, "hoverinfo": "x+y"}
    x = axis("Fraction of the flips", tickformat=".0%")
    return figure([bars], x, axis("", autorange="reversed"), height=height, bargap=0.35)
