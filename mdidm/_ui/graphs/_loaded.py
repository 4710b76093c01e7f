"""The files that this browser has loaded, the room that they take, and their removal."""

from functools import partial

import streamlit as st

from mdidm import _limits
from mdidm._ui import (
    SIDES,
    b_follows_a,
    confirmed_button,
    follow_a,
    loaded_titles,
    sentence,
    tell,
    workspace,
)
from mdidm._ui.graphs._shown import RECIPE

_USERS = {"this page": RECIPE, "graph A": SIDES["a"], "graph B": SIDES["b"]}


def _users(digest: str) -> list[str]:
    """Return whose graph comes from this collection."""
    users = [k for k, setting in _USERS.items() if setting.peek()["source"].get("digest") == digest]
    return [user for user in users if user != "graph B" or not b_follows_a()]


def _remove(digest: str, title: str) -> None:
    users = _users(digest)
    workspace().remove(digest)
    for user in users:
        _USERS[user].reset()
    if "graph B" in users:
        follow_a()
    back = f" An example takes its place for {' and '.join(users)}." if users else ""
    tell(f"Removed {title}.{back}")


def _size(size: float) -> str:
    return f"{size / _limits.MB:,.1f} MB" if size >= _limits.MB else f"{size / 1000:,.0f} kB"


def loaded_view() -> None:
    """Draw the loaded collections, each with its size and a button that removes it."""
    held = workspace()
    if not held.data:
        sentence("You have loaded no files yet. Drop some on the box in the sidebar.")
        return
    for digest, title in loaded_titles().items():
        used = f" Used by {' and '.join(users)}." if (users := _users(digest)) else ""
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            sentence(f"{title} takes {_size(held.size_of(digest))}.{used}")
            question = "Remove it from the server, with its edits? This cannot be undone."
            remove = partial(_remove, digest, title)
            confirmed_button("Remove", digest, question, "Remove it", remove)
    st.caption(
        f"Together they take {_size(held.size)} of the {_size(_limits.workspace_bytes())} that the "
        "server keeps for this browser. Share, at the top, saves them to a file."
    )
