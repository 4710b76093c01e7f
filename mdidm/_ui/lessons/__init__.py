"""The parts of the Lessons page."""

from mdidm._ui.lessons._navigation import show_lesson

__all__ = ["show_lesson"]
