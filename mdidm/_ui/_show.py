"""Text, numbers, charts and tables. Users' text reaches the page only through these."""

import html
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import streamlit as st

from mdidm._charts import GREY, Figure
from mdidm._errors import InputError, SolverError
from mdidm._io import table_csv
from mdidm._ui._cache import key_of
from mdidm._ui._calls import shown
from mdidm._ui._settings import Setting
from mdidm._ui._visitor import visitor
from mdidm._ui._work import Waiting

_FORMATS = {"svg": "SVG", "png": "PNG"}
FIGURE_FORMAT = Setting.choice("figures", "Format of saved figures", _FORMATS, pills=True)
_NOTICES = {"error": "#D55E00", "warning": "#E69F00", "info": "#2483BF"}
_MOST_ROWS = 2000


def code_span(text: object) -> str:
    """Return Markdown that shows `text` as typed, for a user's word in a sentence or a label."""
    line = " ".join(str(text).splitlines()) or " "
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}"


def notice(text: str, kind: str = "info", occasion: str = "") -> None:
    """Draw a boxed message, shown as typed. `kind` is "info", "warning" or "error".

    All but an error can be closed, and then stay closed in this tab until another `occasion`.
    """
    name = key_of([text, occasion])[:12]
    close = f'<button type="button" data-closes="{name}" aria-label="Close this note"></button>'
    role = "note"
    if kind == "error":
        role = "alert"
        close = ""
    style = f"--colour:{_NOTICES[kind]}"
    st.html(f'<div class="note" role="{role}" style="{style}">{html.escape(text)}{close}</div>')


def sentence(text: str) -> None:
    """Draw the plain line that goes with a chart, shown as typed."""
    st.html(f'<div class="tile-line" style="font-size:0.95rem">{html.escape(text)}</div>')


def headline(text: str) -> None:
    """Draw a page's answer in one large line, shown as typed."""
    st.html(f'<div class="headline" role="status">{html.escape(text)}</div>')


def row(**arguments: Any) -> Any:
    """Return a container whose elements stand close together in a line."""
    usual: dict[str, Any] = {"horizontal": True, "vertical_alignment": "center", "gap": "xsmall"}
    return st.container(**usual | arguments)


def stack(**arguments: Any) -> Any:
    """Return a container whose elements stand close below each other."""
    return st.container(gap="xsmall", **arguments)


@contextmanager
def guard() -> Iterator[None]:
    """Show bad input, or a job that waits for its click, here; the rest of the page goes on."""
    try:
        yield
    except Waiting:
        visitor().unfinished = True
    except (InputError, SolverError) as error:
        visitor().unfinished = True
        notice(str(error), "error")


@dataclass(frozen=True)
class NumberTile:
    """A headline number, and the lines below it."""

    title: str
    value: str
    lines: Sequence[str] = ()
    colour: str = GREY
    exact: str = ""  # shown on pointing at the value


def tiles(items: Sequence[NumberTile]) -> None:
    """Draw headline numbers side by side."""
    escape = html.escape
    parts = (
        f'<div class="tile" style="--colour:{tile.colour}">'
        f'<div class="tile-title">{escape(tile.title)}</div>'
        f'<div class="tile-value" title="{escape(tile.exact)}">{escape(tile.value)}</div>'
        + "".join(f'<div class="tile-line">{escape(line)}</div>' for line in tile.lines)
        + "</div>"
        for tile in items
    )
    st.html(f'<div class="tiles">{"".join(parts)}</div>')


def chart(
    figure: Figure,
    key: str,
    text: str = "",
    *,
    on_click: Callable[[Any], None] | None = None,
    on_select: Callable[[list[Any]], None] | None = None,
    stretch: bool = False,
) -> None:
    """Draw a figure with its sentence below.

    `on_click` gets the `customdata` of a clicked point, and `on_select` that of all the points in
    a click, box or lasso. Both run before the next run, since a changed figure forgets them.
    With `stretch`, the figure takes its container's height.
    """
    state = f"chart:{key}"

    def selected() -> None:
        points = st.session_state[state]["selection"]["points"]
        found = [point["customdata"] for point in points if "customdata" in point]
        # A row of a NumPy array comes back from the browser as a mapping from positions.
        found = [list(data.values()) if isinstance(data, Mapping) else data for data in found]
        if on_select is not None:
            on_select(found)
        if on_click is not None and found:
            on_click(found[-1])

    image = {"format": FIGURE_FORMAT.get(), "filename": key, "scale": 2}
    st.plotly_chart(
        shown(figure),
        key=state,
        alt=text or None,
        height="stretch" if stretch else "content",
        on_select=selected if on_click or on_select else "ignore",
        selection_mode=("points", "box", "lasso") if on_select else "points",
        config={
            "displaylogo": False,
            "toImageButtonOptions": image,
            "modeBarButtons": [["toImage", *(["lasso2d"] if on_select else []), "resetScale2d"]],
        },
    )
    if text:
        sentence(text)


def table(rows: Any, key: str, *, digits: int = 6, **arguments: Any) -> None:
    """Draw anything that makes a DataFrame, with a CSV download of every digit and row."""
    import pandas as pd

    frame = pd.DataFrame(rows)
    formats = {
        name: st.column_config.NumberColumn(format=f"%.{digits}g")
        for name in frame.select_dtypes("float").columns
    }
    st.dataframe(frame.head(_MOST_ROWS), hide_index=True, column_config=formats, **arguments)
    label = "Download as CSV"
    if len(frame) > _MOST_ROWS:
        label = f"Download a CSV with all {len(frame):,} rows"
    download(label, lambda: table_csv(frame), f"{key}.csv", type="tertiary")


def download(label: str, content: Callable[[], bytes | str], name: str, **arguments: Any) -> None:
    """Draw a button for a file. `content` runs in another thread, and must not touch Streamlit."""
    arguments = {"key": f"download:{name}", "icon": ":material/download:"} | arguments
    st.download_button(label, content, name, on_click="ignore", **arguments)


def copyable(text: str, label: str, language: str | None = None) -> None:
    """Draw a block of text under a button that copies it, which assets/frame.js serves."""
    st.html(f'<button type="button" class="copy">{html.escape(label)}</button>')
    st.code(text, language=language)
