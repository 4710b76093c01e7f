"""Files into the visitor's workspace, and the report on what was understood."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._text import count
from mdidm.graphs._draft import Ambiguous, Choice
from mdidm.io._read import Source, read
from mdidm.ui import _jobs, _show, _state, _widgets


def _offer(choice: Choice, key: str, options: dict[str, str]) -> None:
    _show.sentence(choice.question)
    _widgets.pick(
        "Reading",
        choice.readings,
        f"{key}.{choice.option}",
        choice.chosen,
        partial(options.__setitem__, choice.option),
        index=None,
        label_visibility="collapsed",
        placeholder="Choose a reading",
    )


def take_in(sources: Sequence[Source], key: str, use: Callable[[str], None]) -> None:
    """Read the files once, keep the graphs, and pass their digest to `use`.

    Other readings are offered below. A file that cannot be read changes nothing.
    """
    if sum(len(source.data) for source in sources) > _limits.upload_bytes():
        raise InputError(
            f"These files exceed the upload limit of {_limits.upload_bytes() // _limits.MB} MB. "
            "Compress them, or use the mdidm command, which has no such limit."
        )
    content, workspace = _jobs.key_of(sources), _state.workspace()
    memo = st.session_state.get(f"import:{key}")
    if memo is None or memo["content"] != content:
        memo = st.session_state[f"import:{key}"] = {"content": content, "options": {}}
    options = memo["options"]
    if memo.get("read with") != options:
        try:
            with st.spinner("Reading"):
                found = read(sources, options, max_nodes=_limits.app_nodes())
        except Ambiguous as ambiguous:
            _show.notice("This file can be read in more than one way.", "warning")
            _offer(ambiguous.choice, key, options)
            return
        except InputError:
            if options:
                st.button("Go back to the first reading", key=f"undo:{key}", on_click=options.clear)
            raise
        files = [source.name for source in sources]
        note = {"files": files, "options": dict(options), "report": found.report.as_dict()}
        digest = workspace.add(found.collection, note)
        memo |= {"read with": dict(options), "choices": found.choices}
        use(digest)
        st.rerun()
    if memo["choices"]:
        with st.expander("Read it differently"):
            for choice in memo["choices"]:
                _offer(choice, key, options)


def uploader(key: str, use: Callable[[str], None], label: str = "Graph files") -> None:
    """An upload box. `use` gets the digest of the collection, which stays in the workspace."""
    uploads = st.file_uploader(
        label,
        accept_multiple_files=True,
        key=f"upload:{key}",
        max_upload_size=_limits.upload_bytes() // _limits.MB,
        help="An edge list, a matrix, GraphML, GEXF, GML, Pajek, JSON, a TU zip and more. A node "
        "table can go with its edge table.",
    )
    if not uploads:
        st.session_state.pop(f"import:{key}", None)
        return
    with _show.guard():
        take_in([Source(upload.name, upload.getvalue()) for upload in uploads], key, use)


def note_of(digest: str, part: str, kind: type) -> Any:
    """The "files", "options" or "report" of an import. A saved note may hold anything."""
    note = _state.workspace().notes.get(digest)
    value = note.get(part) if isinstance(note, dict) else None
    return value if isinstance(value, kind) else kind()


def loaded() -> dict[str, str]:
    """A title for each collection in the workspace, by digest."""
    return {
        digest: (collection.name or "Unnamed")[:60]
        + (f" ({count(len(collection), 'graph')})" if len(collection) > 1 else "")
        for digest, collection in _state.workspace().data.items()
    }


def report(found: Mapping[str, Any]) -> None:
    """An import's report, from `Report.as_dict`."""
    try:
        features = list(map(str, found["features"]))
        more = f" and {len(features) - 8} more" if len(features) > 8 else ""
        sizes = ", ".join(count(found[f"{noun}s"], noun) for noun in ("graph", "node", "edge"))
        direction = "directed" if found["directed"] else "undirected"
        lines = [f"Read as {found['format']}: {sizes}, {direction}."]
        lines += [f"Features: {', '.join(features[:8])}{more}.", *map(str, found["notes"])]
    except (KeyError, TypeError, ValueError):
        return
    _show.sentence(" ".join(lines))
