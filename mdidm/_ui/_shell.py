"""What surrounds every page."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import streamlit as st

from mdidm._errors import InputError
from mdidm._ui._address import follow_address, write_address
from mdidm._ui._calls import recording
from mdidm._ui._controls import forget_widgets
from mdidm._ui._hosted import hosted
from mdidm._ui._runner import turn
from mdidm._ui._share import share_menu
from mdidm._ui._show import guard, notice
from mdidm._ui._store import STORE
from mdidm._ui._visitor import go_to, tell, visitor
from mdidm._ui._work import settle_jobs


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


@contextmanager
def page_body() -> Iterator[None]:
    """Draw the block as a page, below its notices and the jobs that run on other pages."""
    who = visitor()
    slot = st.empty()  # one place for notices, so that the page below keeps its own
    who.read.clear()
    who.jobs.clear()
    who.unfinished = False
    with recording():
        yield
    watches = settle_jobs()
    who.told = who.notices
    who.notices = {}
    if who.told or watches:
        with slot.container(gap="xsmall"):
            for text, kind in who.told.items():
                # A warning that was closed stays so. News is worth telling each time.
                notice(text, kind, "" if kind == "warning" else str(time.monotonic()))
            for watch in watches:
                watch()


@turn()
def run_page(folder: Path, pages: Sequence[tuple[str, str, str]]) -> None:
    """Do one run of the app. `pages` has each page's file name, title and question."""
    assets = folder / "assets"
    who = visitor()
    STORE.visit(who.storage, who.tab)
    st.set_page_config("mdidm", _read(assets / "icon.svg"), layout="wide")
    st.logo(_read(assets / "logo.svg"), size="large")
    st.html(f"<style>{_read(assets / 'app.css')}</style>")
    if (entries := st.session_state.get("pages")) is None:
        entries = st.session_state["pages"] = {
            name: st.Page(folder / f"pages/{name}.py", title=title, url_path=name, default=k == 0)
            for k, (name, title, _) in enumerate(pages)
        }
    page = st.navigation(list(entries.values()), position="top")
    if is_new_tab := not who.page:
        who.page = page.title
        try:
            follow_address()
        except InputError as error:
            tell(f"{error} This is the opening example instead.", "error")
        if not page.url_path and st.context.url and not st.query_params and hosted():
            go_to("stability")  # whoever started the app on her own data came to check it
    wanted = who.next_page
    who.next_page = ""
    if wanted and entries[wanted].title != page.title:
        st.switch_page(entries[wanted])
    if who.page != page.title:
        who.page = page.title
        who.read.clear()
        who.unfinished = False
        who.just_read.clear()
        forget_widgets()
        write_address()  # Streamlit has just emptied it

    heading = st.container(key="heading", horizontal=True, vertical_alignment="center")
    heading.title(page.title, anchor=False, width="content")
    heading.caption(next(question for _, title, question in pages if title == page.title))
    script = f"({_read(assets / 'frame.js')})({[entry.url_path for entry in entries.values()]})"
    heading.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
    last_view = who.view
    who.web_page = None
    with page_body():
        try:
            with guard():
                page.run()
        except Exception:
            with heading:  # the visitor can still save her work
                share_menu()
            raise
        if who.view is last_view:  # this run drew no linked view, so its graphs need not be held
            who.view = None
        with heading:  # last, so that a link holds every setting that the page has just drawn
            share_menu()
        if not is_new_tab:  # a new tab's address is what made its view
            write_address()


def apologise(error: Exception) -> bool:
    """Tell the visitor that the run has failed. Streamlit logs the traceback."""
    st.error(
        "The app failed to draw this view. Your graphs and settings are kept, so try another view "
        "or reload the page. The server's log has the details."
    )
    return True
