"""The picker's menu of examples."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import streamlit as st

from mdidm._errors import InputError
from mdidm._generators import EXAMPLES, GENERATORS
from mdidm._io import KNOWN, fetch_tu
from mdidm._recipes import example_molecules_folder, of_source
from mdidm._ui._controls import bound, close_menu, menu
from mdidm._ui._visitor import tell
from mdidm._ui._work import Job


@cache
def _groups(single: bool) -> dict[str, dict[str, str]]:
    """Return the examples' titles by their names in the picker, under their headings."""
    data_sets = {"builtin:mixed": "Blocks, hubs and blow-ups"}
    real = {f"example:{name}": entry.title for name, entry in EXAMPLES.items()}
    if example_molecules_folder() is not None:
        data_sets["builtin:chembl"] = "ChEMBL series (molecules)"
    groups = {"Data sets that need no download": data_sets}
    if not single:
        return groups
    return {
        "Real graphs": real | {"smiles": "A molecule, as SMILES"},
        "Generated graphs": {f"generator:{k}": g.title for k, g in GENERATORS.items()},
    } | groups


def example_titles(*, single: bool) -> dict[str, str]:
    """Return the titles of the collections by name, and with `single` those of the graphs too."""
    return {name: title for group in _groups(single).values() for name, title in group.items()}


def _download(choose: Callable[[str], None], typed: str | None) -> None:
    if not (name := (typed or "").strip()):
        return
    try:
        of_source({"dataset": name})
    except InputError as error:
        tell(str(error), "error")
        return
    if not (job := Job(fetch_tu, name)).is_done:
        job.forget()  # one that failed is tried again
    choose(f"dataset:{name}")


def examples_menu(key: str, choose: Callable[[str], None], *, single: bool, **style: Any) -> None:
    """Draw the menu. `choose` gets the name of an example or of a TU data set."""

    def choose_and_close(name: str) -> None:
        close_menu(f"examples:{key}")
        choose(name)

    if not (examples := menu("Examples", f"examples:{key}", **style)).open:
        return
    with examples, st.container(width=660 if single else 320, gap="xxsmall", key=f"examples-{key}"):
        for heading, titles in _groups(single).items():
            st.caption(heading)
            with st.container(horizontal=True, gap="xsmall"):
                for name, title in titles.items():
                    st.button(
                        title, f"example:{key}:{name}", on_click=choose_and_close, args=[name]
                    )
        bound(
            st.selectbox,
            f"{key}.dataset",
            None,
            partial(_download, choose_and_close),
            label="Download from TUDataset (Morris et al. 2020)",
            options=KNOWN,
            index=None,
            accept_new_options=True,
            placeholder="Choose or type a name",
        )
