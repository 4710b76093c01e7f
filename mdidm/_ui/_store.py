"""What the server keeps for each browser: in memory, for a limited time, within a limited size."""

import math
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from mdidm import _limits
from mdidm._drafts import Choice
from mdidm._io import PASTED, Source
from mdidm._recipes import Recipe, Workspace
from mdidm._ui._cache import RESULTS
from mdidm._ui._runner import RUNNER

#: What an empty storage counts for, so that their number is bounded too.
_EMPTY_BYTES = 50_000
#: For this many seconds a tab that has lost its connection can go on with its session.
RESUME_SECONDS = 120.0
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
    set_aside: dict[str, Recipe] = field(default_factory=dict)  # by picker and source
    kept_settings: dict[str, str] = field(default_factory=dict)  # by the name in a tab's address
    consents: dict[str, bool] = field(default_factory=dict)  # by job: started, or stopped
    tabs: set[str] = field(default_factory=set)
    seen: float = field(default_factory=time.monotonic)
    cleared: float = -math.inf  # when its uploads were last forgotten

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
        for kept in (self.uploads, self.unread, self.files, self.set_aside, self.kept_settings):
            kept.clear()
        RUNNER.release(lambda run, tab, want: want.browser == self.browser)
        RESULTS.drop(owner=self.browser)
        self.cleared = time.monotonic()


@dataclass(eq=False)
class _Session:
    """A tab's session in Streamlit, which holds the graphs and downloads that it last showed."""

    storage: BrowserStorage
    ran: float
    seen: float

    @property
    def is_forgotten(self) -> bool:
        return self.storage.cleared > self.ran


class Store:
    """Each browser's storage, by the secret in its cookie."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._storages: dict[str, BrowserStorage] = {}
        self._sessions: dict[str, _Session] = {}

    def storage_of(self, browser: str | None) -> BrowserStorage:
        """A browser without a cookie gets a storage that only the present tab can reach."""
        with self._lock:
            storage = (
                BrowserStorage()
                if browser is None
                else self._storages.get(browser) or BrowserStorage(browser)
            )
            return self._storages.setdefault(storage.browser, storage)

    def visit(self, storage: BrowserStorage, tab: str) -> None:
        with self._lock:
            self._storages.setdefault(storage.browser, storage)
            storage.tabs.add(tab)
            storage.seen = time.monotonic()
            self._sessions[tab] = _Session(storage, storage.seen, storage.seen)

    def has_tab(self, browser: str) -> bool:
        """Return whether a browser had a tab open at the last sweep, or has opened one since."""
        storage = self._storages.get(browser)
        return storage is not None and bool(storage.tabs)

    def make_room(self) -> bool:
        """Clear the storages that were left longest ago until all fit. Returns whether they do."""
        with self._lock:
            excess = (
                sum(storage.size for storage in self._storages.values()) - _limits.store_bytes()
            )
            for storage in sorted(self._storages.values(), key=lambda storage: storage.seen):
                if excess > 0 and not storage.tabs:
                    excess -= storage.size
                    self._storages.pop(storage.browser).clear()
            return excess <= 0

    def sweep(self, is_open: Callable[[str], bool]) -> None:
        """Clear the storages whose last tab closed too long ago."""
        with self._lock:
            now = time.monotonic()
            for tab, session in self._sessions.items():
                if is_open(tab):
                    session.storage.tabs.add(tab)
                    session.seen = session.storage.seen = now
                else:
                    session.storage.tabs.discard(tab)
            for storage in list(self._storages.values()):
                if not storage.tabs and now > storage.seen + _limits.keep_seconds():
                    self._storages.pop(storage.browser).clear()
            self.make_room()

    def pop_ended_sessions(self) -> list[str]:
        """Return the closed tabs that are past resuming, or whose uploads were forgotten."""
        with self._lock:
            now = time.monotonic()
            ended = [
                tab
                for tab, session in self._sessions.items()
                if tab not in session.storage.tabs
                and (now > session.seen + RESUME_SECONDS or session.is_forgotten)
            ]
            for tab in ended:
                if self._sessions.pop(tab).is_forgotten:
                    FORGOTTEN.set()
            return ended


STORE = Store()
