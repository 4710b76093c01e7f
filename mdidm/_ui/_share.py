"""The menu on every page that makes a link, saves or opens a workspace, and forgets uploads."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from mdidm import _limits
from mdidm._errors import InputError
from mdidm._io import Source
from mdidm._perturbations import HAND_EDITS
from mdidm._recipes import Workspace, encode_link
from mdidm._text import count, duration, listed
from mdidm._ui._address import LINK_PARAMETER, view_settings
from mdidm._ui._controls import confirmed_button, fold
from mdidm._ui._reading import kept_file
from mdidm._ui._show import FIGURE_FORMAT, copyable, download, guard, sentence, stack
from mdidm._ui._store import STORE
from mdidm._ui._uploaded import digests_in, loaded_titles, missing_digests, origin_of
from mdidm._ui._visitor import Visitor, acting_for, tell, visitor, workspace
from mdidm._ui._work import compute

#: A file holds the settings too, and numbers that do not compress grow a little.
_MARGIN_MB = 10
_WORKSPACE_FILE = "workspace file"


def _contents(lead: str, settings: Mapping[str, Any], digests: Iterable[str]) -> str:
    """Say what these settings, and the notes on these digests, give away."""
    objects: list[dict[str, Any]] = []
    json.loads(json.dumps(settings), object_hook=objects.append)
    origins = [origin_of(digest) for digest in digests]
    parts = [lead]
    if smiles := dict.fromkeys(str(each["smiles"]) for each in objects if "smiles" in each):
        parts.append(f"the SMILES {listed(smiles)}")
    if any("do" in each or str(each.get("perturbation")) in HAND_EDITS for each in objects):
        parts.append("the edits by hand, with the features and values that were set")
    if any("chosen" in each for each in objects):
        parts.append("the names of the chosen features")
    if any({"shift", "unit"} <= each.keys() for each in objects):
        parts.append("the name, offset and scale of each scaled feature")
    if names := [name for files, _ in origins for name in files]:
        parts.append(f"the file {'names' if len(names) > 1 else 'name'} {listed(names, 5)}")
    if any(options for _, options in origins):
        parts.append("the options for reading, which may name columns")
    if len(parts) > 2:  # they have commas of their own
        return f"{'; '.join(parts[:-1])}; and {parts[-1]}."
    return f"{' and '.join(parts)}."


def _link() -> None:
    view = view_settings(visitor().read)
    link = f"{st.context.url or ''}?{LINK_PARAMETER}={encode_link(view)}"
    copyable(link, "Copy the link to this view")
    sentence(_contents("The link holds this page's settings", view, digests_in(view)))
    if digests_in(view):
        sentence("Whoever opens it must upload the same graphs, which are not in it.")
    if (everything := fold("Everything in the link", "link")).open:
        everything.json(view)


def _web_page(who: Visitor, make: Callable[[], str]) -> str:
    with acting_for(who):
        return make()


def _workspace_file(live: Workspace, digests: list[str]) -> bytes:
    """Save the collections that were listed, even if another tab has loaded more since."""
    data = {digest: graphs for digest, graphs in live.data.items() if digest in digests}
    return Workspace(live.settings, data, live.notes).to_bytes()


def _save() -> None:
    who = visitor()
    if who.web_page is not None:
        download("Save as a web page", partial(_web_page, who, who.web_page), "comparison.html")
        sentence("One editable file. It holds both graphs, before and after your edits.")
    own = who.workspace
    titles = loaded_titles()
    download("Save the workspace", partial(_workspace_file, own, list(titles)), "workspace.mdidm")
    with st.container(height=160 if len(titles) > 4 else "content", border=False, gap=None):
        lead = "The workspace holds every page's settings"
        sentence(_contents(lead, own.settings, missing_digests()))
        for digest, title in titles.items():
            names = origin_of(digest)[0]
            origin = f", from {listed(names, 3)}" if names else ""
            sentence(f"It holds all of {title}{origin}.")


def _forget() -> None:
    storage = visitor().storage
    storage.clear()
    for key in [key for key in st.session_state if str(key).startswith("paste:")]:
        st.session_state[key] = ""
    tell("Your uploads, and the results computed from them, are gone from the server.")
    if len(storage.tabs) > 1:
        tell("Close your other tabs too, since each holds on to what it shows.")


def _offer_to_forget() -> None:
    st.caption(
        "To keep your uploads, save the workspace. They are only in the server's memory, so a "
        "restart loses them, and they are dropped at most "
        f"{duration(_limits.keep_seconds())} after your last visit."
    )
    question = "Remove all your uploads and their results from the server? This cannot be undone."
    confirmed_button("Forget my uploads", "forget", question, "Forget them", _forget)


def _unpacked(file: Source) -> Workspace:
    try:
        return Workspace.from_bytes(file.data)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def _replace(saved: Workspace) -> None:
    who = visitor()
    who.storage.clear()
    who.defaults.clear()
    who.workspace.settings = dict(saved.settings)
    for digest, collection in saved.data.items():
        who.workspace.add(collection, saved.notes.get(digest))
    STORE.make_room()


def _open() -> None:
    most = _limits.workspace_bytes() // _limits.MB + _MARGIN_MB
    file = kept_file("Open a saved workspace", _WORKSPACE_FILE, max_upload_size=most)
    if file is None:
        return
    saved = compute("Opening the workspace", _unpacked, file, memory=4 * len(file.data))
    graphs = sum(map(len, saved.data.values()))
    st.caption(f"It holds the settings of every page, and {count(graphs, 'loaded graph')}.")
    if not workspace().data.keys() <= saved.data.keys():
        st.caption("Your present uploads will be lost. To save them, first remove this file.")
    label = "Replace my graphs and settings with it"
    st.button(label, type="primary", on_click=_replace, args=(saved,))


def share_menu() -> None:
    """Draw the button Share, and its menu if that is open."""
    popover = st.popover("Share", icon=":material/share:", key="share", on_change="rerun")
    if not popover.open:
        return
    with popover, stack(width=380):
        # The menu scrolls, so the question about an uploaded workspace stands alone in it.
        if _WORKSPACE_FILE in visitor().storage.files:
            with guard():
                _open()
            return
        top = stack()
        _save()
        if not visitor().storage.is_empty:
            _offer_to_forget()
        _open()
        with fold("Figures", "figures"):
            FIGURE_FORMAT.draw()
            st.caption("To save a chart, point at it and press its camera button.")
        with top, guard():  # once every setting is drawn
            _link()
