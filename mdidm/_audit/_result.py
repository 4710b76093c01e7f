"""An audit's verdicts, what they add up to, and their report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from mdidm import _charts as charts
from mdidm._audit._edits import Edit, type_words
from mdidm._audit._figures import plot_flip
from mdidm._audit._verdict import Verdict, prediction_words
from mdidm._charts import Figure, Reportable, Section
from mdidm._graphs import canonical_smiles
from mdidm._text import count

#: The flips that a report draws.
_DRAWN = 12
#: So many equal predictions make a model constant.
_ENOUGH = 5
#: An edit further from the audited node than this many hops is just far.
_FAR = 3
_COLUMNS = """name index row node link status tie safe_up_to label prediction new_prediction margin
    margin_after edits smiles distance closer_than"""
#: By kind of edit: the thing that is edited, and what happens to it.
_CHANGES = {
    "drop-edge": ("edge", "removed"),
    "add-edge": ("edge", "added"),
    "drop-node": ("node", "removed"),
    "set-label": ("node", "relabelled"),
    "flip-feature": ("binary feature", "flipped"),
    "swap-atom": ("atom", "swapped"),
    "add-group": ("group", "added"),
    "remove-atom": ("end atom", "removed"),
    "change-bond": ("bond order", "changed"),
}
_VERBS = {
    "drop": "removing",
    "add": "adding",
    "set": "relabelling",
    "flip": "flipping a feature of",
}


@dataclass(frozen=True, eq=False)
class Audit(Reportable):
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
        """The share of the predictions that flip."""
        return len(self.flips) / len(self.verdicts)

    @property
    def accuracy(self) -> Any:
        """The accuracy before any edit, over the predictions that have a label; or None."""
        return self._by_budget[0]["accuracy"]

    @property
    def worst_accuracy(self) -> Any:
        """The share that is right and stays so under the worst edits found; or None."""
        return self._by_budget[-1]["accuracy"]

    @cached_property
    def _by_budget(self) -> list[dict[str, Any]]:
        """Return the counts and the accuracies at each budget, from 0 up."""
        labelled = sum(verdict.correct is not None for verdict in self.verdicts)
        right = sum(bool(verdict.correct) for verdict in self.verdicts)
        rows = []
        for size in range(self.budget + 1):
            flips = [bool(v.correct) for v in self.flips if len(v.edits) <= size]
            safe = [bool(v.correct) for v in self.verdicts if v.safe_up_to >= size and v.margin > 0]
            rows.append(
                {
                    "budget": size,
                    "flips": len(flips),
                    "safe": len(safe),
                    "right_to_wrong": sum(flips) if labelled else None,
                    "unknown": len(self.verdicts) - len(flips) - len(safe),
                    "flip_rate": len(flips) / len(self.verdicts),
                    "accuracy": (right - sum(flips)) / labelled if labelled else None,
                    "proven_accuracy": sum(safe) / labelled if labelled else None,
                }
            )
        return rows

    @cached_property
    def _harm(self) -> list[dict[str, Any]]:
        flips = self.flips
        counts = Counter(k for v in flips for k in sorted({_kind_of(v, edit) for edit in v.edits}))
        return [{"edit": k, "flips": n, "share": n / len(flips)} for k, n in counts.most_common()]

    @property
    def summary(self) -> str:
        """How many predictions flip and are safe, under which edits, and what was held fixed."""
        last = self._by_budget[-1]
        ties = sum(verdict.tie for verdict in self.verdicts)
        counts = [
            (last["safe"], "is safe", "are safe"),
            (ties, "is a tie", "are ties"),
            (last["unknown"] - ties, "is unknown", "are unknown"),
        ]
        rest = ", ".join(_counted(*each) for each in counts if each[0]) or "none is safe"
        verb = "flips" if 1 in (last["flips"], len(self.verdicts)) else "flip"
        if (target := self.settings["target"]) is not None:
            verb += f" to {prediction_words(target, False)}"
        conditions = self.facts["Features"]
        if "Restriction" in self.facts:
            conditions += f" ({self.facts['Restriction']})"
        text = (
            f"{last['flips']:,} of {count(len(self.verdicts), 'prediction')} {verb} "
            f"{edits_clause(self.edits, self.budget)}, with {conditions}; {rest}."
        )
        if target is None and (answer := self._constant_answer()):
            always = f"it predicts {answer} all {len(self.verdicts):,} times"
            text = f"The model is constant here: {always}. {text}"
        if judged := [verdict.correct for verdict in self.flips if verdict.correct is not None]:
            made = _counted(judged.count(True), "makes", "make")
            wrong = _counted(judged.count(False), "was", "were")
            text += f" Of the flips, {made} a right prediction wrong, and {wrong} wrong already."
        if self.left_out:
            text += f" Left out: {self.left_out:,} with that prediction already."
        return text

    def _constant_answer(self) -> str | None:
        """Return the one answer of a model that is safe for no good reason, in words."""
        first = self.verdicts[0]
        if first._is_amount:
            same = all(np.allclose(v.output, first.output, 1e-5, 0) for v in self.verdicts)
        else:
            same = all(verdict.prediction == first.prediction for verdict in self.verdicts)
        is_constant = same and len(self.verdicts) >= _ENOUGH
        return prediction_words(first.prediction, first._is_amount) if is_constant else None

    @property
    def budget_summary(self) -> str:
        """The share that flips at each budget, and the accuracy under the worst edits."""
        shares = []
        for row in self._by_budget[1:]:
            least = "at least " if row["unknown"] else ""
            shares.append(f"{least}{row['flip_rate']:.0%} under {_up_to(row['budget'])}")
        text = f"The fraction of predictions that flip is {', '.join(shares)}."
        if self.accuracy is None:
            return text
        worst = f"{self.worst_accuracy:.1%}"
        if (proven := self._by_budget[-1]["proven_accuracy"]) < self.worst_accuracy:
            worst = f"between {proven:.1%} and {worst}"
        return f"{text} Accuracy is {self.accuracy:.1%}, and {worst} under the worst edits."

    @property
    def harm_summary(self) -> str:
        """The kind of edit that is part of the most flips."""
        if not self._harm:
            return "No flip was found."
        edit = self._harm[0]["edit"]
        return f"{edit[0].upper()}{edit[1:]} is part of {self._harm[0]['share']:.0%} of the flips."

    def by_budget(self) -> Any:
        """Return a frame with a row for each budget from 0: the flips, the safe and the unknown.

        `accuracy` is under the worst edits found, and `proven_accuracy` counts only the safe.
        `right_to_wrong` counts the flips of predictions that were right.
        """
        import pandas as pd

        return pd.DataFrame(self._by_budget)

    def harm(self) -> Any:
        """Return a frame of the kinds of edit, and how many of the flips each is part of."""
        import pandas as pd

        return pd.DataFrame(self._harm, columns=["edit", "flips", "share"])

    def to_frame(self) -> Any:
        """Return a frame with a row for each verdict. This computes the flips' distances."""
        import pandas as pd

        frame = pd.DataFrame(map(_row, self.verdicts))
        for key in ("label", "new_prediction"):  # a gap would turn classes into floats
            frame[key] = pd.Series([getattr(v, key) for v in self.verdicts], dtype=object)
        first = self.verdicts[0]
        of_molecules = canonical_smiles(first.graph) is not None
        needed = {
            "index": not first._nodes,
            "row": not first._nodes and (of_molecules or (frame["row"] != frame["index"]).any()),
            "node": first.node is not None,
            "link": first.link is not None,
            "smiles": of_molecules,
        }
        return frame.drop(columns=[column for column in needed if not needed[column]])

    def _title(self) -> str:
        return f"Audit of {self.facts['Model']}"

    def _settings(self) -> dict[str, Any]:
        return {**self.settings, "graphs_sha256": self.verdicts[0]._flip_distance.graphs.digest}

    def _record(self) -> dict[str, Any]:
        record = {k: getattr(self, k) for k in ("flip_rate", "accuracy", "worst_accuracy", "tried")}
        verdicts = [
            _row(v) | {"steps": v.steps, "about_distance": v.distance_summary or None}
            for v in self.verdicts
        ]
        return record | {"by_budget": self._by_budget, "harm": self._harm, "verdicts": verdicts}

    def sections(self) -> Iterator[Section]:
        """Yield the totals, the first flips, and the table of verdicts."""
        totals = [(partial(plot_flip_rates, self), self.budget_summary)]
        if flips := self.flips:
            totals.append((partial(plot_harm, self), self.harm_summary))
        yield Section("How many flip, and by which edits", charts=totals)
        drawn = [
            (partial(plot_flip, v), f"{v.summary} {v.distance_summary}") for v in flips[:_DRAWN]
        ]
        if drawn:
            title = "The flips" if len(flips) <= _DRAWN else f"The first {_DRAWN} flips"
            yield Section(title, charts=drawn)

        def table() -> Any:
            frame = self.to_frame()
            return frame.iloc[np.argsort(frame["status"] == "safe", kind="stable")]

        yield Section("Every verdict", table=table)


def _row(verdict: Verdict) -> dict[str, Any]:
    row = {key: getattr(verdict, key) for key in _COLUMNS.split()}
    return row | {"edits": "; ".join(edit.text for edit in verdict.edits)}


def _counted(n: int, singular: str, plural: str) -> str:
    return f"{n:,} {singular if n == 1 else plural}"


def _up_to(size: int, thing: str = "edit") -> str:
    return f"one {thing}" if size == 1 else f"up to {size} {thing}s"


def _with_article(words: str) -> str:
    spelled = words[0].isupper() and not words[1:3].isalpha()  # a symbol, such as N or Cl
    vowel = words[0] in ("AEFHILMNORSX" if spelled else "AEIOUaeiou8")
    return f"{'an' if vowel else 'a'} {words}"


def edits_clause(kinds: Sequence[str], size: int) -> str:
    """Return words such as "when one edge is removed"."""
    if len(kinds) == 1:
        thing, verb = _CHANGES[kinds[0]]
        return f"when {_up_to(size, thing)} {'is' if size == 1 else 'are'} {verb}"
    each = [_with_article(" ".join(_CHANGES[kind])) for kind in kinds]
    return f"under {_up_to(size)} ({', '.join(each[:-1])} or {each[-1]})"


def _kind_of(verdict: Verdict, edit: Edit) -> str:
    """Return the kind of an edit by which flips are counted, such as "removing an N–O edge".

    For a graph that goes by the types at the edit; for a node, by how far from it the edit is.
    """
    edits = verdict._candidates
    if verdict.smiles:  # the edit's own words, with elements in the place of the atoms' numbers
        elements = sorted(edits.graph.node_attributes["element"][k] for k in edit.nodes)
        if edit.kind in ("remove-atom", "drop-node"):
            return f"removing {_with_article(elements[0])} atom"
        if len(elements) == 1:
            return edit.text.partition(" at atom")[0]
        return f"{edit.text.partition(' between')[0]} {'–'.join(elements)}"
    verb = _VERBS[edit.kind.partition("-")[0]]
    thing = "edge" if len(edit.nodes) == 2 else "node"
    if verdict._nodes:
        if hops := int(edits.hops(np.array(verdict._nodes), _FAR)[list(edit.nodes)].min()):
            far = f"over {_FAR} hops" if hops > _FAR else count(hops, "hop")
            return f"{verb} {_with_article(thing)} {far} away"
        itself = "an end of the link" if verdict.link else "the node itself"
        return f"{verb} an edge at {itself}" if thing == "edge" else f"{verb} {itself}"
    if edit.kind == "flip-feature":
        return f"flipping feature {edit.label}"
    types = [edits.type_of(node) for node in edit.nodes]
    if all(types):
        joined = "→".join(types) if edits.graph.directed else "–".join(sorted(types))
        if any(type_words(each) != each for each in types):
            joined = " and ".join(types if edits.graph.directed else sorted(types))
            thing += f" between types {joined}" if len(types) > 1 else f" of type {joined}"
        else:
            thing = f"{joined} {thing}"
    new_type = f" as {type_words(edit.label)}" if edit.label else ""
    return f"{verb} {_with_article(thing)}{new_type}"


def plot_flip_rates(report: Audit, *, height: int = 240) -> Figure:
    """Draw the shares of the predictions that flip, are unknown and are safe, at each budget.

    Examples
    --------
    >>> report = audit(lambda g: [g.n_edges, 1.5], [generate("path", nodes=n) for n in (3, 5)])
    >>> [bar.name for bar in plots.flip_rates(report).data]
    ['flips', 'safe']
    """
    rows = report.by_budget()[1:]
    colours = {"flips": charts.ACCENT, "unknown": charts.GREY, "safe": charts.colour(0)}
    traces = [
        charts.bars(
            rows[status] / len(report.verdicts),
            rows["budget"],
            colour,
            name=status,
            orientation="h",
            text=[f"{n:,}" if n else "" for n in rows[status]],
            textposition="inside",
            textangle=0,
            insidetextanchor="middle",
            insidetextfont_color="white",
            hovertemplate=f"%{{x:.1%}} {status}<extra></extra>",
        )
        for status, colour in colours.items()
        if rows[status].any()
    ]
    x = charts.axis("Fraction of the predictions", tickformat=".0%", range=[0, 1])
    y = charts.axis("Edits allowed", type="category", autorange="reversed")
    return charts.figure(traces, x, y, height=height, barmode="stack", bargap=0.35)


def plot_harm(report: Audit, *, height: int = 240) -> Figure:
    """Draw the kinds of edit that are part of the most flips.

    Examples
    --------
    >>> report = audit(lambda g: [g.n_edges, 1.5], generate("path", nodes=3))
    >>> list(plots.harm(report).data[0].x)
    [1.0]
    """
    rows = report.harm().head(8)
    kinds = [charts.escape(kind, 44) for kind in rows["edit"]]
    bars = charts.bars(rows["share"], kinds, charts.ACCENT, orientation="h", hoverinfo="x+y")
    bars |= {"text": [f"{n:,}" for n in rows["flips"]], "textangle": 0}
    x = charts.axis("Fraction of the flips", tickformat=".0%")
    y = charts.axis("", autorange="reversed")
    return charts.figure([bars], x, y, height=height, bargap=0.35)
