"""Uploads: the boxes that take them, reading them into the workspace, and how they were read."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st
from streamlit.typing import UploadedFile

from mdidm import _limits
from mdidm._drafts import Ambiguous, Choice, join_names, split_in, split_names
from mdidm._errors import InputError
from mdidm._graphs import Collection
from mdidm._io import PASTED, Import, Source, read
from mdidm._migrations import earlier_reading
from mdidm._text import listed
from mdidm._types import Progress, part_of
from mdidm._ui import _uploaded
from mdidm._ui._controls import bound, close_menu, menu, pick
from mdidm._ui._runtime import discard_upload
from mdidm._ui._show import code_span, guard, notice, sentence
from mdidm._ui._sources import data_set
from mdidm._ui._store import STORE, Upload
from mdidm._ui._visitor import tell, visitor, workspace
from mdidm._ui._work import Job, together

_SAMPLE = "source,target,weight\nAda,Ben,2\nBen,Cleo,1\nCleo,Ada,1\nCleo,Dev,3"
_FULL = "The server has no room for more uploads just now. Remove some of yours, or try later."
_TITLE = "How it was read"
_ROLES = {
    "numbers": "a feature, as numbers",
    "categories": "a feature, as categories",
    "kept": "kept, but not a feature",
}
_KINDS = ("categories", "numbers")
_MOST_COLUMNS = 30


def _file_box(label: str, key: str, arrive: Callable[[list[Source]], None], **style: Any) -> None:
    """Draw an upload box that hands its files to `arrive`, and is then empty again."""
    turn = st.session_state.get(f"turn:{key}", 0)
    state = f"upload:{key}:{turn}"

    def hand_over() -> None:
        got = st.session_state[state]
        got = got if isinstance(got, list) else [got]
        # A browser that has yet to draw the empty box sends the same files again, now deleted.
        if files := [file for file in got if isinstance(file, UploadedFile)]:
            for file in files:  # or Streamlit would keep a copy, beyond the reach of "Forget"
                discard_upload(file)
            st.session_state[f"turn:{key}"] = turn + 1
            arrive([Source(file.name, file.getvalue()) for file in files])

    style.setdefault("max_upload_size", _limits.upload_bytes() // _limits.MB)
    st.file_uploader(label, key=state, on_change=hand_over, **style)


def kept_file(label: str, key: str, **style: Any) -> Source | None:
    """Draw an upload box for one file, and return it. It outlives page changes and reloads."""
    files = visitor().storage.files

    def keep(sources: list[Source]) -> None:
        files[key] = sources[0]
        if not STORE.make_room():
            del files[key]
            tell(_FULL, "error")

    _file_box(label, key, keep, **style)
    if key in files:
        remove: Any = partial(files.pop, key, None)
        name = f"Remove {code_span(files[key].name[:60])}"
        st.button(name, f"unload:{key}", on_click=remove, type="tertiary", icon=":material/close:")
    return files.get(key)


def unread(key: str) -> Upload | None:
    """Return the picker's last upload, if it is still being read or was refused in this tab."""
    upload = visitor().storage.unread.get(key)
    return upload if upload and upload.refused_in in ("", visitor().tab) else None


def _queue(key: str, sources: Sequence[Source], earlier: Upload | None = None) -> None:
    """Have files read in the next run. Those that a link names are read with its options."""
    upload = Upload(tuple(sources), earlier=earlier.sources if earlier else ())
    for digest in _uploaded.missing_digests():
        names, options = _uploaded.origin_of(digest)
        if names == [source.name for source in sources][: _uploaded.MOST_NAMES]:
            upload = Upload(upload.sources, options, replaces=digest)
    visitor().storage.unread[key] = upload


def drop_box(key: str, current: str, *, many: bool = False) -> None:
    """Draw the drop box. `current` is the digest in use, and `many` invites a whole data set."""

    def arrive(sources: list[Source]) -> None:
        close_menu(f"upload:{key}")
        _queue(key, sources, unread(key) or visitor().storage.uploads.get(current))

    style: dict[str, Any] = {"accept_multiple_files": True, "label_visibility": "collapsed"}
    about_sets = "Drop training and test sets together, as files named “train” and “test”."
    with st.container(gap="xxsmall", key=f"drop-{key}"):
        _file_box("Drop graph files", key, arrive, **style)
        st.caption(about_sets if many else "Edge lists, GraphML, SMILES and more.")


def upload_menu(key: str, current: str, **style: Any) -> None:
    """Draw a button that opens the drop box, where there is no room for that."""
    with menu("Upload", f"upload:{key}", **style), st.container(width=300):
        drop_box(key, current)


def paste_menu(key: str, current: str, **style: Any) -> None:
    """Draw a button that opens a box for the text of a graph file."""
    state = f"paste:{key}"

    def submit() -> None:
        close_menu(state)
        _queue(key, [Source(PASTED, st.session_state[state].encode(errors="replace"))])

    last = unread(key) or visitor().storage.uploads.get(current)
    text = last.pasted[0].data.decode(errors="replace") if last and last.pasted else _SAMPLE
    with menu("Paste", state, **style), st.form(f"form:{key}", border=False, width=360):
        label = "An edge list, a list of SMILES, or the text of any graph file"
        st.text_area(label, text, height=190, key=state)
        st.form_submit_button("Read it", on_click=submit, type="primary", width="stretch")


def _read_files(sources: Any, options: Any, like: Any, nodes: int, progress: Progress) -> Import:
    found = read(sources, options, like=like, max_nodes=nodes, progress=part_of(progress, 0, 0.85))
    for k, graph in enumerate(found.collection):  # for many graphs, the digests take seconds
        if graph.digest and not k % 1000:
            progress(0.85 + 0.15 * k / len(found.collection))
    return found


def _read(sources: Sequence[Source], options: Mapping[str, str], like: Mapping[str, str]) -> Import:
    """Read files as a job of the server's runner."""
    size = sum(len(source.data) for source in sources)
    if size > _limits.upload_bytes():
        raise InputError(
            f"These files exceed the upload limit of {_limits.upload_bytes() // _limits.MB} MB. "
            "Compress them, or use the mdidm command, which has no such limit."
        )
    job = Job(_read_files, sources, options, dict(like), _limits.app_nodes(), memory=15 * size)
    found: Import | None = None if job.was_stopped else together("Reading", [job])[0]
    job.forget()
    if found is None:
        raise InputError("The reading was stopped.")
    return found


def _add_to_workspace(upload: Upload, like: Mapping[str, str]) -> str:
    """Keep what the files hold, and return its digest."""

    def read_with(change: Mapping[str, str]) -> Collection:
        return _read(upload.sources, {**change, **upload.options}, {}).collection

    found = _read(upload.sources, upload.options, like)
    missing = _uploaded.missing_digests()
    choices = found.choices if upload.replaces in missing else ()
    change, linked = earlier_reading(found.collection, choices, missing, read_with)
    if change:
        upload.options = change | upload.options
        found = _read(upload.sources, upload.options, {})
    note: dict[str, Any] = {
        "files": [source.name for source in upload.sources],
        "options": dict(found.options),
        "decision": dict(found.collection.decision),
        "report": found.report.as_dict(),
    }
    if upload.pasted:
        note["text"] = upload.pasted[0].data.decode(errors="replace")
    is_new = found.collection.digest not in workspace().data
    digest = workspace().add(found.collection, note)
    upload.choices = found.choices
    visitor().storage.uploads[digest] = upload
    visitor().just_read.add(digest)
    if is_new and not STORE.make_room():
        workspace().remove(digest)
        raise InputError(_FULL)
    if linked:
        _uploaded.replace_digest(linked, digest)
    elif upload.replaces not in ("", digest):
        if upload.replaces not in workspace().data:
            names = listed(note["files"])
            tell(f"{names} does not read exactly as it did when the link was made.", "warning")
        _uploaded.replace_digest(upload.replaces, digest)
        workspace().remove(upload.replaces)
    return digest


def _reread(key: str, upload: Upload, replaces: str, changes: Mapping[str, str]) -> None:
    """Have the files read again with other options, in place of the digest `replaces`."""
    options = {**upload.options, **changes}
    visitor().storage.unread[key] = Upload(upload.sources, options, upload.earlier, replaces)


def _offer_to_join(key: str, upload: Upload) -> None:
    """Draw the button that reads an upload together with the one before it, if there was one."""
    if upload.earlier:
        names = code_span(", ".join(source.name for source in upload.earlier)[:60])
        join = partial(_queue, key, upload.earlier + upload.sources)
        st.button(f"Read it together with {names}", f"together:{key}", on_click=join)


def _ask(key: str, upload: Upload, choice: Choice) -> None:
    """Draw a question on which reading stopped. Its radio buttons take their labels as Markdown."""

    def answer(value: str) -> None:
        _reread(key, upload, upload.replaces, {choice.option: value})

    names = ", ".join(source.name for source in upload.sources)[:80]
    notice(f"{names} can be read in more than one way.", "warning")
    sentence(choice.question)
    labels = {
        value: text if re.fullmatch(r"[A-Za-z][A-Za-z0-9 ,']*", text) else code_span(text)
        for value, text in choice.readings.items()
    }
    radio = partial(st.radio, f"Reading: {choice.option}", options=list(labels), index=None)
    state = f"question:{key}:{choice.option}"
    bound(radio, state, None, answer, format_func=labels.get, label_visibility="collapsed")


def take_in(key: str, use: Callable[[str], None], like: Mapping[str, str]) -> None:
    """Read the picker's last upload by the decision `like`, and pass its digest to `use`.

    A refused upload changes nothing, and the reason is drawn here.
    """
    if (upload := unread(key)) is None:
        return
    drop: Any = partial(visitor().storage.unread.pop, key, None)
    if upload.refusal is None:
        with guard():
            try:
                digest = _add_to_workspace(upload, like)
            except InputError as error:
                upload.refusal = error.choice if isinstance(error, Ambiguous) else str(error)
                upload.refused_in = visitor().tab
            else:
                use(digest)  # first, or a rerun that interrupts it would lose the upload
                drop()
                st.rerun()
    if upload.refusal is None:
        return
    if isinstance(upload.refusal, Choice):
        _ask(key, upload, upload.refusal)
    else:
        notice(upload.refusal, "error")
    label = "Keep the last reading" if upload.replaces in workspace().data else "Dismiss"
    st.button(label, f"undo:{key}", on_click=drop)
    _offer_to_join(key, upload)


def _decision_table(key: str, upload: Upload, digest: str) -> None:
    """Draw a row for each question that was settled, and one for each node attribute."""
    decision = _uploaded.decision_of(digest)
    features = split_names(decision.get("features", ""))
    kinds = {name: kind for kind in _KINDS for name in split_names(decision.get(kind, ""))}

    def answer(option: str, value: str) -> None:
        _reread(key, upload, digest, {option: value})

    def give_role(column: str, role: str) -> None:
        options = {"features": join_names(name for name in features if name != column) or "degree"}
        if role != "kept":
            now = kinds | {column: role}
            options = {kind: join_names(k for k in now if now[k] == kind) for kind in _KINDS}
            others = [] if features == ["degree"] else features
            options["features"] = join_names([*others, column])
        _reread(key, upload, digest, options)

    def row(title: str, state: str, values: Mapping[str, str], value: object, save: Any) -> None:
        left, right = st.columns(2, gap="xsmall", vertical_alignment="center")
        left.text(title)
        with right:
            pick("Read as", values, state, value, save, label_visibility="collapsed")

    for choice in upload.choices:
        if choice.option != "features" or not kinds:
            save = partial(answer, choice.option)
            state = f"reading:{key}:{choice.option}"
            row(choice.question, state, choice.readings, choice.chosen, save)
    for name in list(kinds)[:_MOST_COLUMNS]:
        role = kinds[name] if name in features else "kept"
        row(f"Node attribute {name}", f"role:{key}:{name}", _ROLES, role, partial(give_role, name))
    if len(kinds) > _MOST_COLUMNS:
        st.caption(f"These are the first {_MOST_COLUMNS} of {len(kinds):,} node attributes.")


def _without_advice(note: str, upload: Upload) -> str:
    """Leave out the sentences that name an option for which the menu has a control."""
    options = {choice.option for choice in upload.choices}
    first, *others = re.split(r"(?<=\.) (?=[A-Z])", note)
    kept = [s for s in others if options.isdisjoint(re.findall(r"[Tt]he option '?([a-z-]+)", s))]
    return " ".join([first, *kept])


def how_it_was_read(key: str, digest: str, dataset: str) -> None:
    """Draw the menu with the report on a loaded collection or a TU data set, and ways to change it.

    The reader's warnings are also put atop the page on which the files came in.
    """
    report = data_set(dataset).report.as_dict() if dataset else _uploaded.report_of(digest)
    if not report:
        return
    upload = visitor().storage.uploads.get(digest, Upload(()))
    if digest in visitor().just_read and (warnings := _uploaded.warnings_of(digest)[:5]):
        names = ", ".join(_uploaded.origin_of(digest)[0])[:60]
        told = " ".join(_without_advice(text, upload) for text in warnings)
        tell(f"{names}: {told} See “{_TITLE}” to check or change this.", "warning")
    own, earlier = ({split_in(file.name) for file in x} for x in (upload.sources, upload.earlier))
    if is_other_part := own != earlier and None not in own | earlier:  # as test after train
        _offer_to_join(key, upload)
    icon = ":material/warning:" if report.get("warnings") else ":material/table:"
    if (details := menu(_TITLE, f"reading:{key}", icon=icon, width="stretch")).open:
        with details, st.container(width=620, gap="xsmall"):
            if upload.sources:
                _decision_table(key, upload, digest)
                report["notes"] = [_without_advice(note, upload) for note in report["notes"]]
            if not is_other_part:
                _offer_to_join(key, upload)
            _uploaded.reading_report(report)
