"""The menu on every page that makes a link, and saves or opens a workspace."""

import streamlit as st

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._recipes import Workspace, encode_link
from mdidm._text import count
from mdidm._ui import _show, _state, _widgets


def _link() -> None:
    workspace = _state.workspace()
    text = encode_link(workspace.settings)
    st.code(f"{st.context.url or ''}?{_state.LINK_PARAMETER}={text}", language=None)
    if workspace.data:
        st.caption("A link carries no uploaded graphs. To pass those on, save the workspace.")


def _open() -> None:
    most = _limits.workspace_bytes() // _limits.MB  # whatever could be saved must open again
    upload = st.file_uploader("Open a saved workspace", key="workspace file", max_upload_size=most)
    if upload is None:
        return
    try:
        saved = Workspace.from_bytes(upload.getvalue())
    except InputError as error:
        raise InputError(f"{upload.name}: {error}") from None
    graphs = sum(map(len, saved.data.values()))
    st.caption(f"It holds the settings of every page, and {count(graphs, 'loaded graph')}.")
    if st.button("Replace my graphs and settings with it", type="primary"):
        st.session_state["workspace"] = saved
        st.rerun()


def menu() -> None:
    popover = st.popover("Share", icon=":material/share:", key="share", on_change="rerun")
    if not popover.open:
        return
    with popover, st.container(width=380):
        st.markdown("**A link to this view**")
        with _show.guard():
            _link()
        _show.download("Save the workspace", _state.workspace().to_bytes, "workspace.mdidm")
        with _show.guard():
            _open()
        _widgets.control(_show.FIGURE_FORMAT, "figures")
