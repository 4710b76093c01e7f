"""All that the server keeps for each browser: in memory, for a limited time and size."""

import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from mdidm import _limits
from mdidm._drafts import Choice
from mdidm._io import PASTED, Source
from mdidm._recipes import Workspace
from mdidm._ui._cache import RESULTS
from mdidm._ui._runner import QUEUE

#: What an empty storage counts for, so that their number is bounded too.
_EMPTY_BYTES = 50_000
#: For this many seconds a tab that has lost its connection can go on with its session.
_RESUME_SECONDS = 120.0
#: Set when uploads have been dropped, until the server has freed what else refers to them.
FORGOTTEN = threading.Event()


@dataclass(eq=False)
class Upload:
    """Files, and how they are to be read."""

    sources: tuple[Source, ...]
    options: dict[str, str] = field(default_factory=dict)
    earlier: tuple[Source, ...] = ()  # the files that came before, which may belong with these
    replaces: str = ""  # the digest of another reading of the same files
    choices: tuple[Choice, ...] = ()
    refusal: str | Choice | None = None
    refused_in: str = ""  # the tab that was told

    @property
    def pasted(self) -> list[Source]:
        return [source for source in self.sources if source.name == PASTED]


@dataclass(eq=False)
class BrowserStorage:
    """What is kept for one browser. Its tabs share the workspace's graphs, not its settings."""

    browser: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    workspace: Workspace = field(default_factory=Workspace)
    uploads: dict[str, Upload] = field(default_factory=dict)  # by the digest of what they gave
    unread: dict[str, Upload] = field(default_factory=dict)  # by picker
    files: dict[str, Source] = field(default_factory=dict)  # by upload box
    histories: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    kept_settings: dict[str, str] = field(default_factory=dict)  # by the name in a tab's address
    consents: dict[str, bool] = field(default_factory=dict)  # by job: started, or stopped
    tabs: set[str] = field(default_factory=set)  # those that are open
    seen: float = field(default_factory=time.monotonic)
    has_forgotten: bool = False  # whether it has ever dropped its uploads

    @property
    def is_empty(self) -> bool:
        return not (self.workspace.data or self.unread or self.files)

    @property
    def size(self) -> int:
        for digest in self.uploads.keys() - self.workspace.data.keys():
            self.uploads.pop(digest, None)
        uploads = [*self.uploads.values(), *self.unread.values()]
        sources = [*self.files.values(), *(s for u in uploads for s in u.sources + u.earlier)]
        files = sum({id(source): len(source.data) for source in sources}.values())
        settings = sum(map(len, self.kept_settings.values()))
        return _EMPTY_BYTES + self.workspace.size + files + settings

    def clear(self) -> None:
        """Forget the uploads, and whatever was or is being computed from them."""
        if not self.is_empty:
            FORGOTTEN.set()
        for digest in list(self.workspace.data):
            self.workspace.remove(digest)
        for kept in (self.uploads, self.unread, self.files, self.histories, self.kept_settings):
            kept.clear()
        QUEUE.release(lambda subscription: subscription.browser == self.browser)
        RESULTS.drop(owner=self.browser)
        self.has_forgotten = True


class Store:
    """Each browser's storage, by the secret in its cookie."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._storages: dict[str, BrowserStorage] = {}
        self._sessions: dict[str, tuple[BrowserStorage, float]] = {}  # by tab, with when last open

    def storage_of(self, browser: str | None) -> BrowserStorage:
        """Return a browser's storage. Without a cookie, only the present tab can reach it."""
        new = BrowserStorage() if browser is None else BrowserStorage(browser)
        with self._lock:
            return self._storages.setdefault(new.browser, new)

    def visit(self, storage: BrowserStorage, tab: str) -> None:
        """Note that this tab of the storage's browser is open."""
        with self._lock:
            self._storages.setdefault(storage.browser, storage)
            storage.tabs.add(tab)
            storage.seen = time.monotonic()
            self._sessions[tab] = (storage, storage.seen)

    def has_tab(self, browser: str) -> bool:
        """Return whether a browser had a tab open at the last sweep, or has opened one since."""
        storage = self._storages.get(browser)
        return storage is not None and bool(storage.tabs)

    def make_room(self) -> bool:
        """Clear the storages that were left longest ago until all fit. Return whether they do."""
        with self._lock:
            storages = sorted(self._storages.values(), key=lambda storage: storage.seen)
            excess = sum(storage.size for storage in storages) - _limits.store_bytes()
            for storage in storages:
                if excess > 0 and not storage.tabs:
                    excess -= storage.size
                    self._storages.pop(storage.browser).clear()
            return excess <= 0

    def sweep(self, is_open: Callable[[str], bool]) -> list[str]:
        """Clear the storages whose last tab closed too long ago.

        Return the closed tabs whose sessions must end, since they hold what they last showed.
        """
        with self._lock:
            for tab, (storage, _) in list(self._sessions.items()):
                storage.tabs.discard(tab)
                if is_open(tab):
                    self.visit(storage, tab)
            now = time.monotonic()
            for storage in list(self._storages.values()):
                if not storage.tabs and now > storage.seen + _limits.keep_seconds():
                    self._storages.pop(storage.browser).clear()
            self.make_room()
            ended = [
                tab
                for tab, (storage, seen) in self._sessions.items()
                if tab not in storage.tabs
                and (storage.has_forgotten or now > seen + _RESUME_SECONDS)
            ]
            for tab in ended:
                if self._sessions.pop(tab)[0].has_forgotten:
                    FORGOTTEN.set()
            return ended


STORE = Store()
