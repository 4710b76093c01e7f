"""Files into the visitor's workspace, and the report on what was understood."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from mdidm import _limits
from mdidm._drafts import Ambiguous, Choice
from mdidm._errors import InputError
from mdidm._io import Import, Source, read
from mdidm._perturbations import unused_names
from mdidm._text import count
from mdidm._ui import _jobs, _show, _state, _widgets


def _offer(choice: Choice, key: str, options: dict[str, str]) -> None:
    """Radio buttons show each reading in full, but as Markdown, and one may quote the file."""
    labels = {
        value: text if re.fullmatch(r"[A-Za-z][A-Za-z0-9 ,']*", text) else _show.code(text)
        for value, text in choice.readings.items()
    }
    _show.sentence(choice.question)
    _widgets.bound(
        partial(
            st.radio, f"Reading: {choice.option}", options=list(labels), format_func=labels.get
        ),
        f"reading:{key}:{choice.option}",
        choice.chosen,
        partial(options.__setitem__, choice.option),
        index=None,
        label_visibility="collapsed",
    )


def forget(key: str) -> None:
    """Make `take_in` read its files anew, even if they are the same as last time."""
    st.session_state.pop(f"import:{key}", None)


def _read(sources: Sequence[Source], options: Mapping[str, str]) -> Import:
    if sum(len(source.data) for source in sources) > _limits.upload_bytes():
        raise InputError(
            f"These files exceed the upload limit of {_limits.upload_bytes() // _limits.MB} MB. "
            "Compress them, or use the mdidm command, which has no such limit."
        )
    with st.spinner("Reading"):
        return read(sources, options, max_nodes=_limits.app_nodes())


def _keep(sources: Sequence[Source], memo: dict[str, Any], use: Callable[[str], None]) -> None:
    workspace, options = _state.workspace(), dict(memo["options"])
    found = _read(sources, options)
    files = [source.name for source in sources]
    note = {"files": files, "options": options, "report": found.report.as_dict()}
    is_new = found.collection.digest not in workspace.data
    digest = workspace.add(found.collection, note)
    use(digest)
    # Another reading takes the place of the last, unless some page still uses that one.
    if (last := memo.get("added")) and last not in json.dumps(workspace.settings):
        workspace.remove(last)
    memo["added"] = digest if is_new or digest == last else None
    memo["choices"] = found.choices


def take_in(sources: Sequence[Source], key: str, use: Callable[[str], None]) -> None:
    """Read the files once, keep the graphs, and pass their digest to `use`.

    Other readings are offered below. A file that cannot be read changes nothing.
    """
    content, memo = _jobs.key_of(sources), st.session_state.get(f"import:{key}", {})
    if memo.get("content") != content:
        grown = len(sources) == 2 and memo.get("content") == _jobs.key_of(sources[:1])
        memo = {"content": content, "options": {}, "added": memo.get("added") if grown else None}
        st.session_state[f"import:{key}"] = memo
    options = memo["options"]
    if memo.get("read with") != options:
        try:
            _keep(sources, memo, use)
            memo["refusal"] = None
        except InputError as error:  # kept without its traceback, which holds all that was parsed
            memo["refusal"] = error.choice if isinstance(error, Ambiguous) else str(error)
        memo["read with"] = dict(options)
        if memo["refusal"] is None:
            st.rerun()
    if isinstance(memo["refusal"], Choice):
        names = ", ".join(source.name for source in sources)[:80]
        _show.notice(f"{names} can be read in more than one way.", "warning")
        _offer(memo["refusal"], key, options)
    elif memo["refusal"] is not None:
        if options:
            st.button("Go back to the first reading", key=f"undo:{key}", on_click=options.clear)
        raise InputError(memo["refusal"])
    elif memo["choices"]:
        with st.expander("Read it differently"):
            for choice in memo["choices"]:
                _offer(choice, key, options)


def _are_one_graph(sources: Sequence[Source]) -> bool:
    try:
        found = _read(sources, {})
    except InputError:
        return False
    return len(found.collection) == 1 and found.report.format != "TU"


def _latest(files: Mapping[str, Source], key: str) -> list[Source]:
    """The files that came last, since the box goes on showing all the earlier ones.

    A node table that follows its edge table, or the other way round, joins it.
    """
    seen, batch = st.session_state.get(f"arrivals:{key}", ((), []))
    batch = [file for file in batch if file in files]
    if new := [file for file in files if file not in seen]:
        both = [files[file] for file in batch + new]
        if len(batch) == len(new) == 1 and _are_one_graph(both):
            batch += new
        else:
            batch = new
            forget(key)
        st.session_state[f"arrivals:{key}"] = tuple(files), batch
    if len(files) > len(batch) and len(files) > 1:
        about = "As one collection, or as the parts of one graph. Otherwise the latest is read."
        if st.toggle("Read all these files together", key=f"together:{key}", help=about):
            return list(files.values())
    return [files[file] for file in batch]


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
    files = {upload.file_id: Source(upload.name, upload.getvalue()) for upload in uploads}
    with st.container(), _show.guard():
        if sources := _latest(files, key):
            take_in(sources, key, use)


def note_of(digest: str, part: str, kind: type) -> Any:
    """The "files", "options" or "report" of an import. A saved note may hold anything."""
    note = _state.workspace().notes.get(digest)
    value = note.get(part) if isinstance(note, dict) else None
    return value if isinstance(value, kind) else kind()


def loaded() -> dict[str, str]:
    """A title for each collection in the workspace, by digest."""
    data = _state.workspace().data
    titles = (
        (collection.name or "Unnamed")[:60]
        + (f" ({count(len(collection), 'graph')})" if len(collection) > 1 else "")
        for collection in data.values()
    )
    return dict(zip(data, unused_names((), titles), strict=True))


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
    _show.notice(" ".join(lines))
