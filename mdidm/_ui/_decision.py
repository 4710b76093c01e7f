"""The table that shows how an upload was read, and in which the visitor changes that."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import streamlit as st

from mdidm._drafts import Choice, join_names, split_names
from mdidm._ui._controls import pick

Change = Callable[[Mapping[str, str]], None]

_ROLES = {
    "numbers": "a feature, as numbers",
    "categories": "a feature, as categories",
    "kept": "kept, but not a feature",
}
_MOST_COLUMNS = 30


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


def decision_table(
    key: str, decision: Mapping[str, str], choices: Sequence[Choice], change: Change
) -> None:
    """Draw a row for each question that was settled, and one for each node attribute."""
    kinds = {
        name: kind
        for kind in ("categories", "numbers")
        for name in split_names(decision.get(kind, ""))
    }
    choices = [choice for choice in choices if choice.option != "features" or not kinds]
    if not (choices or kinds):
        return
    table = st.popover(
        "How it was read",
        icon=":material/table:",
        key=f"fold:reading:{key}",
        on_change="rerun",
        width="stretch",
    )
    if not table.open:
        return

    def answer(option: str, value: str) -> None:
        change({option: value})

    def give_role(column: str, role: str) -> None:
        change(_with_role(decision, column, role))

    features = split_names(decision.get("features", ""))
    with table, st.container(width=620, gap="xsmall"):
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
