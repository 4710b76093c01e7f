"""The linked view in the app: its component, and the route by which it reaches the server."""

from mdidm._ui.view._component import PageView, jobs_for, mount
from mdidm._ui.view._editor import editor
from mdidm._ui.view._route import VIEW_ROUTE

__all__ = ["VIEW_ROUTE", "PageView", "editor", "jobs_for", "mount"]
