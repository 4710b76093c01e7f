"""From the upload box or the paste box to a collection in the workspace."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st
from streamlit.typing import UploadedFile

from mdidm import _limits
from mdidm._drafts import Ambiguous, Choice
from mdidm._errors import InputError
from mdidm._graphs import is_molecule
from mdidm._io import Import, Source, read
from mdidm._migrations import had_digest
from mdidm._text import listed
from mdidm._types import Progress, part_of
from mdidm._ui._controls import bound
from mdidm._ui._decision import decision_table
from mdidm._ui._runtime import discard_upload
from mdidm._ui._show import code_span, guard, notice, sentence
from mdidm._ui._store import STORE, Upload
from mdidm._ui._uploaded import MOST_NAMES, decision_of, missing_digests, origin_of, replace_digest
from mdidm._ui._visitor import tell, visitor, workspace
from mdidm._ui._work import Job, together

PASTED = "Pasted text"
_BYTES_TO_READ_ONE = 15
_CHANGED_DEFAULTS = ("label", "node-label", "relation", "codes")
_SAMPLE = "source,target,weight\nAda,Ben,2\nBen,Cleo,1\nCleo,Ada,1\nCleo,Dev,3"
_FULL = "The server has no room for more uploads just now. Remove some of yours, or try later."


def file_box(
    label: str, key: str, arrive: Callable[[list[Source]], None], **arguments: Any
) -> None:
    """An upload box that hands its files to `arrive`, and is then empty again."""
    turn = st.session_state.get(f"turn:{key}", 0)
    state = f"upload:{key}:{turn}"

    def hand_over() -> None:
        got = st.session_state[state]
        # A browser that has yet to draw the empty box sends the same files again, now deleted.
        files = [
            f for f in (got if isinstance(got, list) else [got]) if isinstance(f, UploadedFile)
        ]
        for file in files:  # or Streamlit would keep a copy, beyond the reach of "Forget"
            discard_upload(file)
        if files:
            st.session_state[f"turn:{key}"] = turn + 1
            arrive([Source(file.name, file.getvalue()) for file in files])

    arguments = {"max_upload_size": _limits.upload_bytes() // _limits.MB} | arguments
    st.file_uploader(label, key=state, on_change=hand_over, **arguments)


def kept_file(label: str, key: str, **arguments: Any) -> Source | None:
    """An upload box for one file, which is kept through page changes and reloads."""
    files = visitor().shelf.files

    def keep(sources: list[Source]) -> None:
        files[key] = sources[0]
        if not STORE.make_room():
            del files[key]
            tell(_FULL, "error")

    file_box(label, key, keep, **arguments)
    if key in files:
        remove: Any = partial(files.pop, key, None)
        name = f"Remove {code_span(files[key].name[:60])}"
        st.button(name, f"unload:{key}", on_click=remove, type="tertiary", icon=":material/close:")
    return files.get(key)


def unread(key: str) -> Upload | None:
    """The picker's last upload, if it is still being read, or was refused in this tab."""
    who = visitor()
    upload = who.shelf.unread.get(key)
    return None if upload is None or upload.refused_in not in ("", who.tab) else upload


def _arrive(key: str, current: str, sources: Sequence[Source]) -> None:
    shelf = visitor().shelf
    last = unread(key) or shelf.uploads.get(current)
    upload = shelf.unread[key] = Upload(tuple(sources), earlier=last.sources if last else ())
    for digest in missing_digests():
        names, options = origin_of(digest)
        if names == [source.name for source in sources][:MOST_NAMES]:
            upload.options, upload.replaces, upload.earlier = options, digest, ()


def _read_files(
    sources: tuple[Source, ...],
    options: Mapping[str, str],
    like: Mapping[str, str],
    max_nodes: int,
    progress: Progress,
) -> Import:
    part = part_of(progress, 0, 0.85)
    found = read(sources, options, like=like, max_nodes=max_nodes, progress=part)
    for k, graph in enumerate(found.collection):  # for many graphs this takes seconds
        if graph.digest and not k % 1000:
            progress(0.85 + 0.15 * k / len(found.collection))
    return found


def _as_linked(upload: Upload, found: Import) -> Import:
    """Return the reading that an old link asks for, where a default has changed since."""
    missing = missing_digests()
    if not missing or any(had_digest(found.collection, digest) for digest in missing):
        return found
    changes = [
        {choice.option: value}
        for choice in found.choices
        if upload.replaces in missing and choice.option in _CHANGED_DEFAULTS
        for value in choice.readings.keys() - {choice.chosen}
    ]
    if is_molecule(found.collection[0]):
        changes = [{"features": "element", "hydrogens": "keep"}]
    for change in changes:
        options = change | upload.options
        job = Job(_read_files, upload.sources, options, {}, _limits.app_nodes())
        with suppress(InputError):
            former: Import = together("Reading", [job])[0]
            job.forget()
            if any(had_digest(former.collection, digest) for digest in missing):
                upload.options = options
                return former
    return found


def _read(upload: Upload, like: Mapping[str, str]) -> str:
    """Keep what the files hold, and return its digest."""
    size = sum(len(source.data) for source in upload.sources)
    if size > _limits.upload_bytes():
        raise InputError(
            f"These files exceed the upload limit of {_limits.upload_bytes() // _limits.MB} MB. "
            "Compress them, or use the mdidm command, which has no such limit."
        )
    if upload.sources[0].data.startswith(b"mdidm workspace "):
        raise InputError(
            f"{upload.sources[0].name} is a saved workspace. Open it under Share, at the top right."
        )
    inputs = upload.sources, upload.options, dict(like), _limits.app_nodes()
    job = Job(_read_files, *inputs, memory=_BYTES_TO_READ_ONE * size)
    if job.was_stopped:
        job.forget()
        raise InputError("The reading was stopped.")
    found = _as_linked(upload, together("Reading", [job])[0])
    job.forget()
    note = {
        "files": [source.name for source in upload.sources],
        "options": dict(found.options),
        "decision": dict(found.collection.decision),
        "report": found.report.as_dict(),
    }
    is_new = found.collection.digest not in workspace().data
    digest = workspace().add(found.collection, note)
    upload.choices, visitor().shelf.uploads[digest] = found.choices, upload
    if is_new and not STORE.make_room():
        workspace().remove(digest)
        raise InputError(_FULL)
    if former := next((d for d in missing_digests() if had_digest(found.collection, d)), None):
        replace_digest(former, digest)
    elif upload.replaces not in ("", digest):
        if upload.replaces not in workspace().data:
            names = listed(note["files"])
            tell(f"{names} does not read exactly as it did when the link was made.", "warning")
        replace_digest(upload.replaces, digest)
        workspace().remove(upload.replaces)
    return digest


def _offer(choice: Choice, key: str, answer: Callable[[Mapping[str, str]], None]) -> None:
    """Radio buttons show each reading in full, but as Markdown, and one may quote the file."""
    labels = {
        value: text if re.fullmatch(r"[A-Za-z][A-Za-z0-9 ,']*", text) else code_span(text)
        for value, text in choice.readings.items()
    }
    sentence(choice.question)
    radio = partial(st.radio, f"Reading: {choice.option}", options=list(labels), index=None)
    bound(
        radio,
        f"question:{key}:{choice.option}",
        None,
        lambda value: answer({choice.option: value}),
        format_func=labels.get,
        label_visibility="collapsed",
    )


def _reread(key: str, upload: Upload, replaces: str, changes: Mapping[str, str]) -> None:
    options = {**upload.options, **changes}
    visitor().shelf.unread[key] = Upload(upload.sources, options, upload.earlier, replaces)


def _refusal(key: str, upload: Upload) -> None:
    if isinstance(upload.refusal, Choice):
        names = ", ".join(source.name for source in upload.sources)[:80]
        notice(f"{names} can be read in more than one way.", "warning")
        _offer(upload.refusal, key, partial(_reread, key, upload, upload.replaces))
    else:
        notice(str(upload.refusal), "error")
    drop: Any = partial(visitor().shelf.unread.pop, key, None)
    reread = upload.replaces in workspace().data
    st.button("Keep the last reading" if reread else "Dismiss", f"undo:{key}", on_click=drop)


def take_in(key: str, current: str, use: Callable[[str], None], like: Mapping[str, str]) -> None:
    """Read the picker's last upload, and pass its digest to `use`. A refused one changes nothing.

    It is read by the decision `like`. Without a new upload, show how `current`, the digest in use,
    was read, and let the visitor change that.
    """
    who = visitor()
    if (upload := unread(key)) is not None and upload.refusal is None:
        with guard():
            try:
                digest = _read(upload, like)
            except InputError as error:
                upload.refusal = error.choice if isinstance(error, Ambiguous) else str(error)
                upload.refused_in = who.tab
            else:
                # A new run can interrupt this one, and must then still find the upload.
                use(digest)
                if who.shelf.unread.get(key) is upload:
                    who.shelf.unread.pop(key, None)
                st.rerun()
    if upload is not None:
        if upload.refusal is not None:
            _refusal(key, upload)
    elif (upload := who.shelf.uploads.get(current)) is not None:
        change = partial(_reread, key, upload, current)
        decision_table(key, decision_of(current), upload.choices, change)
    if upload is not None and upload.earlier:
        both = Upload(upload.earlier + upload.sources)
        st.button(
            "Read it together with the upload before",
            f"together:{key}",
            help="As one collection, or as the parts of one graph.",
            on_click=partial(who.shelf.unread.__setitem__, key, both),
            type="tertiary",
        )


def upload_box(key: str, current: str) -> None:
    file_box(
        "Graph files",
        key,
        partial(_arrive, key, current),
        accept_multiple_files=True,
        help="An edge list, a matrix, GraphML, GEXF, GML, Pajek, JSON, SMILES, a TU zip and more. "
        "A node table can go with its edge table.",
    )


def paste_box(key: str, current: str) -> None:
    def submit() -> None:
        _arrive(key, "", [Source(PASTED, st.session_state[state].encode(errors="replace"))])
        visitor().shelf.unread[key].earlier = ()

    last, state = unread(key) or visitor().shelf.uploads.get(current), f"paste:{key}"
    text = last.sources[0].data.decode() if last and last.sources[0].name == PASTED else _SAMPLE
    with st.form(f"form:{key}", border=False):
        st.text_area("An edge list, or any graph file's text", text, height=170, key=state)
        st.form_submit_button("Read it", on_click=submit, type="primary", width="stretch")
