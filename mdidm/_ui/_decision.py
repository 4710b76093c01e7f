"""Show how an upload was read, and let the visitor change that."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import streamlit as st

from mdidm._drafts import Choice, join_names, split_in, split_names
from mdidm._ui._controls import menu, pick
from mdidm._ui._reading import offer_to_join, reread
from mdidm._ui._sources import data_set
from mdidm._ui._store import Upload
from mdidm._ui._uploaded import decision_of, origin_of, reading_report, report_of, warnings_of
from mdidm._ui._visitor import tell, visitor

Change = Callable[[Mapping[str, str]], None]

_ROLES = {
    "numbers": "a feature, as numbers",
    "categories": "a feature, as categories",
    "kept": "kept, but not a feature",
}
_MOST_COLUMNS = 30
_MOST_WARNINGS = 5
_TITLE = "How it was read"


def _row(
    title: str, key: str, values: Mapping[str, str], value: object, save: Callable[[str], None]
) -> None:
    left, right = st.columns(2, gap="xsmall", vertical_alignment="center")
    left.text(title)
    with right:
        pick("Read as", values, key, value, save, label_visibility="collapsed")


def _with_role(decision: Mapping[str, str], column: str, role: str) -> dict[str, str]:
    """The options under which a node attribute has this role, and the others keep theirs."""
    names = {k: split_names(decision.get(k, "")) for k in ("features", "numbers", "categories")}
    features = [name for name in names["features"] if name != column or role != "kept"]
    if role == "kept":
        return {"features": join_names(features) or "degree"}
    names = {k: [name for name in names[k] if name != column] for k in ("numbers", "categories")}
    names[role].append(column)
    names["features"] = [column] if features == ["degree"] else [*features, column]
    return {option: join_names(values) for option, values in names.items()}


def _decision_table(
    key: str, decision: Mapping[str, str], choices: Sequence[Choice], change: Change
) -> None:
    """Draw a row for each question that was settled, and one for each node attribute."""
    kinds = {
        name: kind
        for kind in ("categories", "numbers")
        for name in split_names(decision.get(kind, ""))
    }
    choices = [choice for choice in choices if choice.option != "features" or not kinds]

    def answer(option: str, value: str) -> None:
        change({option: value})

    def give_role(column: str, role: str) -> None:
        change(_with_role(decision, column, role))

    features = split_names(decision.get("features", ""))
    with st.container(gap="xsmall"):
        for choice in choices:
            save = partial(answer, choice.option)
            _row(
                choice.question,
                f"reading:{key}:{choice.option}",
                choice.readings,
                choice.chosen,
                save,
            )
        for name in list(kinds)[:_MOST_COLUMNS]:
            role = kinds[name] if name in features else "kept"
            _row(
                f"Node attribute {name}",
                f"role:{key}:{name}",
                _ROLES,
                role,
                partial(give_role, name),
            )
        if len(kinds) > _MOST_COLUMNS:
            st.caption(f"These are the first {_MOST_COLUMNS} of {len(kinds):,} node attributes.")


def _without_advice(note: str, upload: Upload) -> str:
    """Leave out the sentences that name an option for which the menu has a control."""
    options = {choice.option for choice in upload.choices}
    first, *others = re.split(r"(?<=\.) (?=[A-Z])", note)
    kept = [s for s in others if options.isdisjoint(re.findall(r"[Tt]he option ([a-z-]+)", s))]
    return " ".join([first, *kept])


def _tell_warnings(digest: str, upload: Upload) -> None:
    warnings = [_without_advice(text, upload) for text in warnings_of(digest)[:_MOST_WARNINGS]]
    if warnings:
        names = ", ".join(origin_of(digest)[0])[:60]
        tell(f"{names}: {' '.join(warnings)} See “{_TITLE}” to check or change this.", "warning")


def _is_other_part(upload: Upload) -> bool:
    """Return whether this upload and the one before are named as a training and a test set."""
    parts = [{split_in(file.name) for file in files} for files in (upload.sources, upload.earlier)]
    return all(parts) and None not in parts[0] | parts[1] and parts[0] != parts[1]


def how_it_was_read(key: str, digest: str, dataset: str) -> None:
    """Draw the menu with the report on a loaded collection or a TU data set, and ways to change it.

    The reader's warnings are also put atop the page on which the files came in.
    """
    report = data_set(dataset).report.as_dict() if dataset else report_of(digest)
    if not report:
        return
    upload = visitor().storage.uploads.get(digest)
    if upload is not None and digest in visitor().just_read:
        _tell_warnings(digest, upload)
    if upload is not None and _is_other_part(upload):
        offer_to_join(key, upload)
    icon = ":material/warning:" if report.get("warnings") else ":material/table:"
    if not (details := menu(_TITLE, f"reading:{key}", icon=icon, width="stretch")).open:
        return
    with details, st.container(width=620, gap="xsmall"):
        if upload is not None:
            change = partial(reread, key, upload, digest)
            _decision_table(key, decision_of(digest), upload.choices, change)
            if not _is_other_part(upload):
                offer_to_join(key, upload)
            report["notes"] = [_without_advice(note, upload) for note in report["notes"]]
        reading_report(report)
