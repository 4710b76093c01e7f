"""The linked view: graphs to point at and to edit, with the reasons for their distance."""

from mdidm._ui.view._editing import Editing
from mdidm._ui.view._scene import editor, linked_view

__all__ = ["Editing", "editor", "linked_view"]
