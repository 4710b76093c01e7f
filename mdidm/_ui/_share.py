"""The menu on every page that makes a link, saves or opens a workspace, and forgets uploads."""

import streamlit as st

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._io import Source
from mdidm._recipes import Workspace
from mdidm._text import count, duration
from mdidm._ui._address import LINK_PARAMETER, link_text
from mdidm._ui._reading import kept_file
from mdidm._ui._show import FIGURE_FORMAT, copyable, download, guard
from mdidm._ui._store import STORE
from mdidm._ui._visitor import tell, visitor, workspace
from mdidm._ui._work import compute

_SAVED = "workspace file"
#: A file holds the settings too, and numbers that do not compress grow a little.
_MARGIN_MB = 10


def _replace(saved: Workspace) -> None:
    own = workspace()
    visitor().shelf.clear()
    visitor().defaults.clear()
    own.settings = dict(saved.settings)
    for digest, collection in saved.data.items():
        own.add(collection, saved.notes.get(digest))
    STORE.make_room()


def _unpacked(file: Source) -> Workspace:
    try:
        return Workspace.from_bytes(file.data)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def _open() -> None:
    most = _limits.workspace_bytes() // _limits.MB + _MARGIN_MB
    if (file := kept_file("Open a saved workspace", _SAVED, max_upload_size=most)) is None:
        return
    saved = compute("Opening the workspace", _unpacked, file, memory=4 * len(file.data))
    graphs = sum(map(len, saved.data.values()))
    st.caption(f"It holds the settings of every page, and {count(graphs, 'loaded graph')}.")
    label = "Replace my graphs and settings with it"
    st.button(label, type="primary", on_click=_replace, args=(saved,))


def _forget() -> None:
    visitor().shelf.clear()
    tell("Your uploads, and the results computed from them, are gone from the server.")


def share_menu() -> None:
    popover = st.popover("Share", icon=":material/share:", key="share", on_change="rerun")
    if not popover.open:
        return
    with popover, st.container(width=380, gap="xsmall"):
        top = st.container(gap="xsmall")
        if workspace().data:
            st.caption("A link names your files, but carries no graph. A workspace does.")
        download("Save the workspace", workspace().to_bytes, "workspace.mdidm")
        with guard():
            _open()
        FIGURE_FORMAT.draw()
        with top, guard():  # once every setting is drawn
            link = f"{st.context.url or ''}?{LINK_PARAMETER}={link_text()}"
            copyable(link, "Copy the link to this view")
        if not visitor().shelf.is_empty:
            st.caption(
                "The server keeps your uploads for this browser alone, until "
                f"{duration(_limits.keep_seconds())} after its last tab closes."
            )
            st.button("Forget my uploads now", on_click=_forget, icon=":material/delete:")
