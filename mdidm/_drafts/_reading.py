"""The state of one import: its options, the questions that it settles and what it reports."""

import inspect
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mdidm._errors import InputError
from mdidm._limits import require_memory
from mdidm._text import listed, shown

#: Options about how one file is laid out. Another file's answer is used only for an open question.
_PER_FILE = {
    "header",
    "ends",
    "layout",
    "encoding",
    "decimal",
    "comments",
    "totals",
    "tables",
    "endpoints",
}
_MOST_LISTED = 30


@dataclass(frozen=True)
class Choice:
    """A question about the input, which one of `readings` answers as `options[option]`."""

    option: str
    question: str
    readings: Mapping[str, str]
    chosen: str | None


class Ambiguous(InputError):
    """Input with several readings, none of which is safe to assume."""

    def __init__(self, choice: Choice, place: str = "") -> None:
        ways = ", or to ".join(f"{value!r} ({text})" for value, text in choice.readings.items())
        super().__init__(f"{place}{choice.question} Set the option {choice.option} to {ways}.")
        self.choice = choice
        self.place = place

    def __reduce__(self) -> tuple[Any, ...]:
        return Ambiguous, (self.choice, self.place)


class OverLimit(InputError):
    """Input that is larger than the app allows."""


def warn_of(sentences: Iterable[str]) -> None:
    """Issue Python warnings that point at the first caller outside this package."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("mdidm."):
        frame = frame.f_back
        level += 1
    for sentence in sentences:
        warnings.warn(sentence, stacklevel=level)


def _shortened(sentences: Collection[str], what: str) -> list[str]:
    rest = len(sentences) - _MOST_LISTED
    ending = [f"There are {rest:,} more {what}."] if rest > 0 else []
    return list(sentences)[:_MOST_LISTED] + ending


class Reading:
    """The options of one import, and the notes and choices that it gathers.

    `like` is the decision of another data set, which goes before the readers' defaults. With
    `max_nodes`, the app's limits hold. `settled` has the parts of the decision that are no choices.
    """

    def __init__(
        self,
        options: Mapping[str, str] | None = None,
        max_nodes: int | None = None,
        like: Mapping[str, str] | None = None,
    ):
        self.options = dict(options or {})
        self.like = dict(like or {})
        self.max_nodes = max_nodes
        self.settled: dict[str, str] = {}
        self.choices: dict[str, Choice] = {}
        self._notes: dict[str, None] = {}
        self._warnings: dict[str, None] = {}
        self._unused: dict[str, dict[str, None]] = {}
        self._counts: Counter[str] = Counter()
        self._bytes = 0

    @property
    def decision(self) -> dict[str, str]:
        """The options that were given or settled, by which another data set can be read alike."""
        chosen = {k: str(v.chosen) for k, v in self.choices.items() if k not in _PER_FILE}
        return {k: v for k, v in (chosen | self.options | self.settled).items() if v}

    @property
    def warnings(self) -> tuple[str, ...]:
        """The sentences on what was left unused or may be a mistake."""
        unused = [f"{what}: {listed(names, 40)}." for what, names in self._unused.items()]
        return (*unused, *_shortened(self._warnings, "warnings"))

    @property
    def notes(self) -> tuple[str, ...]:
        """All sentences of the report, the warnings first."""
        counted = [f"{what}: {count:,}." for what, count in self._counts.items()]
        return (*self.warnings, *_shortened(self._notes, "notes"), *counted)

    def note(self, sentence: str) -> None:
        """Add a sentence to the report."""
        self._notes[sentence] = None

    def warn(self, sentence: str) -> None:
        """Add a sentence that must reach even a caller who gets no report."""
        self._warnings[sentence] = None

    def unused(self, what: str, names: Iterable[Any]) -> None:
        """Add to a warning that lists, once for all the files, what was passed over."""
        for name in names:
            self._unused.setdefault(what, {})[re.sub(r"(?<=.)\[\d+\]$", "", str(name))] = None

    def count(self, what: str, count: Any) -> None:
        """Add to a figure that is reported once for all the files."""
        if count:
            self._counts[what] += int(count)

    def answer(self, option: str, default: str = "") -> str:
        """Return the user's value of an option, or else that of `like`, or else `default`."""
        if option in self.like and option not in self.options:
            return self.settled.setdefault(option, self.like[option])
        return self.options.get(option, default)

    def choose(
        self, option: str, question: str, readings: Mapping[str, str], default: str | None
    ) -> str:
        """Return the user's reading, that of `like`, or `default`. Without any, raise Ambiguous."""
        if self.like.get(option) in readings and (default is None or option not in _PER_FILE):
            default = self.answer(option)
        chosen = self.options.get(option, default)
        if chosen is None:
            raise Ambiguous(Choice(option, question, readings, None))
        if option not in self.choices or self.choices[option].chosen == "none":
            offered = {**readings, chosen: readings.get(chosen, chosen)}
            self.choices[option] = Choice(option, question, offered, chosen)
        return chosen

    def choose_column(
        self,
        option: str,
        question: str,
        likely: Sequence[str],
        offered: Iterable[str],
        known: Collection[str],
        *,
        is_sure: bool = True,
    ) -> str:
        """Return the column that has a role, or "none".

        The default is the one column in `likely`, if it `is_sure`. Several are a question. The
        report offers to switch to those in `offered`, and the user may name any that is `known`.
        """
        asked = self.options.get(option, "none")
        if asked != "none" and asked not in known:
            others = f" Use one of {listed(known)}." if known else ""
            raise InputError(f"There is no column {shown(asked)} to use as {option}.{others}")
        given = [name for name in (asked, self.like.get(option, "")) if name and name in known]
        names = [*likely[:_MOST_LISTED], *given, *list(offered)[:_MOST_LISTED]]
        if not names:
            return "none"
        readings = {name: f"the column {shown(name)}" for name in names} | {"none": "no column"}
        default = None if len(likely) > 1 or not is_sure else next(iter(likely), "none")
        return self.choose(option, question, readings, default)

    def limit(self, count: int, most: int | None = None, what: str = "nodes") -> None:
        """In the app, refuse more than `most` things. By default, those are a graph's nodes."""
        if self.max_nodes is not None and count > (most := most or self.max_nodes):
            raise OverLimit(
                f"There are at least {count:,} {what}, above the limit of {most:,}. "
                "Use a part of the data, or the mdidm command, which is limited only by memory."
            )

    def admit(self, *sizes: int) -> None:
        """Check graphs' numbers of nodes. Readers call this before they act on a declared size."""
        for nodes in sizes:
            if nodes < 1:
                raise InputError("The graph has no nodes.")
            self.limit(nodes)
            before = self._bytes
            self._bytes += 300 * min(nodes, 10**18) + 4000
            if before >> 24 != self._bytes >> 24:  # asking the system for each small graph is slow
                require_memory(self._bytes, f"Reading a graph of {nodes:,} nodes", "Use a part.")
