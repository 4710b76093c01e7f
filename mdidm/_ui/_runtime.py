"""The private parts of Streamlit that have no public counterpart. No other file uses any.

Run the browser tests before raising Streamlit's upper bound in requirements.txt.
"""

from typing import Any

from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState
from streamlit.typing import UploadedFile
from streamlit.web.bootstrap import load_config_options


def current_tab() -> str | None:
    """Return the id of the session that this thread runs a script for, if it does."""
    context = get_script_run_ctx(suppress_warning=True)
    return None if context is None else context.session_id


def is_tab_open(tab: str) -> bool:
    """Tell whether a browser is connected to the session with this id."""
    return runtime.get_instance().is_active_session(tab)


def end_session(tab: str) -> None:
    """Drop the session with this id, and all that it holds. Call it on the server's loop."""
    server = runtime.get_instance()
    info = server._session_mgr.get_session_info(tab)
    server.close_session(tab)
    if info is not None:  # an idle server's loop still refers to the last session that it served
        info.session._session_state = SessionState()
        info.session._fragment_storage.clear()


def discard_downloads() -> None:
    """Remove the downloaded files that no session offers any more."""
    runtime.get_instance().media_file_mgr.remove_orphaned_files()


def discard_upload(file: UploadedFile) -> None:
    """Remove Streamlit's own copy of a file that the current tab has uploaded."""
    context: Any = get_script_run_ctx()  # its manager's declared type lacks `remove_file`
    context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def configure_address(address: str) -> None:
    """Load Streamlit's configuration for an app that another server serves at this address."""
    load_config_options({"server.address": address})
