"""The menu on every page that makes a link, saves or opens a workspace, and forgets uploads."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._io import Source
from mdidm._recipes import Workspace, encode_link
from mdidm._text import count, duration
from mdidm._ui._address import LINK_PARAMETER, view_settings
from mdidm._ui._contents import link_contents, workspace_contents
from mdidm._ui._controls import confirmed_button, fold
from mdidm._ui._reading import kept_file
from mdidm._ui._show import FIGURE_FORMAT, copyable, download, guard, sentence
from mdidm._ui._store import STORE
from mdidm._ui._visitor import Visitor, acting_for, tell, visitor, workspace
from mdidm._ui._work import compute

_SAVED = "workspace file"
#: A file holds the settings too, and numbers that do not compress grow a little.
_MARGIN_MB = 10


def _replace(saved: Workspace) -> None:
    own = workspace()
    visitor().storage.clear()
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
    if not visitor().storage.workspace.data.keys() <= saved.data.keys():
        st.caption("Your present uploads will be removed. To keep them, save the workspace first.")
    label = "Replace my graphs and settings with it"
    st.button(label, type="primary", on_click=_replace, args=(saved,))


def _forget() -> None:
    storage = visitor().storage
    storage.clear()
    for key in [key for key in st.session_state if str(key).startswith("paste:")]:
        st.session_state[key] = ""
    told = "Your uploads, and the results computed from them, are gone from the server."
    if len(storage.tabs) > 1:
        told += " Close your other tabs too, since each holds on to what it shows."
    tell(told)


def _uploads() -> None:
    st.caption(
        "To keep your uploads, save the workspace. They are only in the server's memory, so a "
        "restart loses them, and they are dropped at most "
        f"{duration(_limits.keep_seconds())} after your last visit."
    )
    question = "Remove all your uploads and their results from the server? This cannot be undone."
    confirmed_button(
        "Forget my uploads", "forget", question, "Forget them", _forget, icon=":material/delete:"
    )


def _link() -> None:
    view = view_settings()
    link = f"{st.context.url or ''}?{LINK_PARAMETER}={encode_link(view)}"
    copyable(link, "Copy the link to this view")
    sentence(link_contents(view))
    if (everything := fold("Everything in the link", "link")).open:
        everything.json(view)


def _file_of(live: Workspace, digests: list[str]) -> bytes:
    """Save what was listed, even if another tab has loaded more since."""
    saved = Workspace(live.settings)
    for digest in digests:
        if digest in live.data:
            saved.data[digest] = live.data[digest]
            saved.notes[digest] = live.notes.get(digest)
    return saved.to_bytes()


def _save() -> None:
    own = workspace()
    download("Save the workspace", partial(_file_of, own, list(own.data)), "workspace.mdidm")
    lines = workspace_contents(own.settings)
    with st.container(height=160 if len(lines) > 5 else "content", border=False, gap=None):
        for line in lines:
            sentence(line)


def _page_of(who: Visitor, web_page: Callable[[], str]) -> str:
    with acting_for(who):
        return web_page()


def _save_page() -> None:
    who = visitor()
    if who.web_page is not None:
        download("Save as a web page", partial(_page_of, who, who.web_page), "comparison.html")
        sentence(
            "One file that anyone can edit. It holds both graphs, before and after your edits."
        )


def share_menu() -> None:
    """Draw the button Share, and its menu if that is open."""
    popover = st.popover("Share", icon=":material/share:", key="share", on_change="rerun")
    if not popover.open:
        return
    with popover, st.container(width=380, gap="xsmall"):
        top = st.container(gap="xsmall")
        _save_page()
        _save()
        if not visitor().storage.is_empty:
            _uploads()
        with guard():
            _open()
        with fold("Figures", "figures"):
            FIGURE_FORMAT.draw()
            st.caption("To save a chart, point at it and press its camera button.")
        with top, guard():  # once every setting is drawn
            _link()
