"""What surrounds every page."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import streamlit as st

from mdidm._distances import seconds
from mdidm._transport import is_compiled
from mdidm._ui import _share, _show, _state, _widgets


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def run(folder: Path, pages: Sequence[tuple[str, str, str]]) -> None:
    assets = folder / "assets"
    st.set_page_config("mdidm", _read(assets / "icon.svg"), layout="wide")
    st.logo(_read(assets / "logo.svg"), size="large")
    st.html(f"<style>{_read(assets / 'app.css')}</style>")
    entries = [
        st.Page(folder / "pages" / f"{name}.py", title=title, url_path=name, default=index == 0)
        for index, (name, title, _) in enumerate(pages)
    ]
    page = st.navigation(entries, position="top")
    if _state.wants_compare():
        st.switch_page(entries[0])
    _widgets.enter_page(page.title)

    heading = st.container(key="heading", horizontal=True, vertical_alignment="center")
    heading.title(page.title, anchor=False, width="content")
    heading.caption(next(question for _, title, question in pages if title == page.title))
    with st.container():  # one slot for notices, so that the page below keeps its place
        with _show.guard():
            _state.follow_link()
        if not is_compiled():
            with st.spinner("Compiling the solver. This happens once, and takes about 10 seconds."):
                seconds(0)
    with _show.guard():
        page.run()
    with heading:  # last, so that a link holds every setting that the page has just drawn
        _share.menu()


def apologise(error: Exception) -> bool:
    """Streamlit logs the traceback; the visitor gets a sentence."""
    st.error(
        "Something went wrong that is not your fault. Your graphs and settings are kept; the "
        "server's log has the details."
    )
    return True
