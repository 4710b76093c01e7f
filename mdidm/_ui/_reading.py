"""From the drop box or the paste box to a collection in the workspace."""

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
from mdidm._io import PASTED, Import, Source, read
from mdidm._migrations import earlier_options, had_digest
from mdidm._text import listed
from mdidm._types import Progress, part_of
from mdidm._ui._controls import bound, close_menu, menu
from mdidm._ui._runtime import discard_upload
from mdidm._ui._show import code_span, guard, notice, sentence
from mdidm._ui._store import STORE, Upload
from mdidm._ui._uploaded import MOST_NAMES, missing_digests, origin_of, replace_digest
from mdidm._ui._visitor import tell, visitor, workspace
from mdidm._ui._work import Job, together

_BYTES_TO_READ_ONE = 15
_SAMPLE = "source,target,weight\nAda,Ben,2\nBen,Cleo,1\nCleo,Ada,1\nCleo,Dev,3"
_ABOUT_GRAPHS = "Edge lists, GraphML, SMILES and more."
_ABOUT_DATA_SETS = "Drop training and test sets together, as files named “train” and “test”."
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
    files = visitor().storage.files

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
    upload = who.storage.unread.get(key)
    return None if upload is None or upload.refused_in not in ("", who.tab) else upload


def _arrive(key: str, current: str, sources: Sequence[Source]) -> None:
    storage = visitor().storage
    last = unread(key) or storage.uploads.get(current)
    upload = storage.unread[key] = Upload(tuple(sources), earlier=last.sources if last else ())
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
    if not missing or found.collection.digest in missing:
        return found
    if any(had_digest(found.collection, digest) for digest in missing):
        return found
    choices = found.choices if upload.replaces in missing else ()
    for change in earlier_options(found.collection, choices):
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
    note: dict[str, Any] = {
        "files": [source.name for source in upload.sources],
        "options": dict(found.options),
        "decision": dict(found.collection.decision),
        "report": found.report.as_dict(),
    }
    if texts := [source.data.decode(errors="replace") for source in upload.pasted]:
        note["text"] = texts[0]
    is_new = found.collection.digest not in workspace().data
    digest = workspace().add(found.collection, note)
    upload.choices = found.choices
    visitor().storage.uploads[digest] = upload
    visitor().just_read.add(digest)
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


def reread(key: str, upload: Upload, replaces: str, changes: Mapping[str, str]) -> None:
    """Have the files read again with other options, in place of the digest `replaces`."""
    options = {**upload.options, **changes}
    visitor().storage.unread[key] = Upload(upload.sources, options, upload.earlier, replaces)


def _refusal(key: str, upload: Upload) -> None:
    if isinstance(upload.refusal, Choice):
        names = ", ".join(source.name for source in upload.sources)[:80]
        notice(f"{names} can be read in more than one way.", "warning")
        _offer(upload.refusal, key, partial(reread, key, upload, upload.replaces))
    else:
        notice(str(upload.refusal), "error")
    drop: Any = partial(visitor().storage.unread.pop, key, None)
    label = "Keep the last reading" if upload.replaces in workspace().data else "Dismiss"
    st.button(label, f"undo:{key}", on_click=drop)
    offer_to_join(key, upload)


def offer_to_join(key: str, upload: Upload) -> None:
    """Draw the button that reads an upload together with the one before it, if there was one."""

    def join() -> None:
        visitor().storage.unread[key] = Upload(upload.earlier + upload.sources)

    if upload.earlier:
        names = code_span(", ".join(source.name for source in upload.earlier)[:60])
        st.button(f"Read it together with {names}", f"together:{key}", on_click=join)


def take_in(key: str, use: Callable[[str], None], like: Mapping[str, str]) -> None:
    """Read the picker's last upload by the decision `like`, and pass its digest to `use`.

    A refused upload changes nothing, and the reason is drawn here.
    """
    if (upload := unread(key)) is None:
        return
    if upload.refusal is None:
        with guard():
            try:
                digest = _read(upload, like)
            except InputError as error:
                upload.refusal = error.choice if isinstance(error, Ambiguous) else str(error)
                upload.refused_in = visitor().tab
            else:
                use(digest)  # first, or a rerun that interrupts it would lose the upload
                visitor().storage.unread.pop(key, None)
                st.rerun()
    if upload.refusal is not None:
        _refusal(key, upload)


def drop_box(key: str, current: str, *, many: bool = False) -> None:
    """Draw the drop box. `current` is the digest in use, and `many` invites a whole data set."""

    def arrive(sources: list[Source]) -> None:
        close_menu(f"upload:{key}")
        _arrive(key, current, sources)

    with st.container(gap="xxsmall", key=f"drop-{key}"):
        file_box(
            "Drop graph files",
            key,
            arrive,
            accept_multiple_files=True,
            label_visibility="collapsed",
        )
        st.caption(_ABOUT_DATA_SETS if many else _ABOUT_GRAPHS)


def upload_menu(key: str, current: str, **style: Any) -> None:
    """Draw a button that opens the drop box, where there is no room for that."""
    with menu("Upload", f"upload:{key}", **style), st.container(width=300):
        drop_box(key, current)


def paste_menu(key: str, current: str, **style: Any) -> None:
    """Draw a button that opens a box for the text of a graph file."""
    state = f"paste:{key}"

    def submit() -> None:
        close_menu(state)
        _arrive(key, "", [Source(PASTED, st.session_state[state].encode(errors="replace"))])
        visitor().storage.unread[key].earlier = ()

    last = unread(key) or visitor().storage.uploads.get(current)
    text = last.pasted[0].data.decode(errors="replace") if last and last.pasted else _SAMPLE
    with menu("Paste", state, **style), st.form(f"form:{key}", border=False, width=360):
        label = "An edge list, a list of SMILES, or the text of any graph file"
        st.text_area(label, text, height=190, key=state)
        st.form_submit_button("Read it", on_click=submit, type="primary", width="stretch")
