"""The Lessons page: the static site, served by the app and shown in a frame."""

from mdidm._ui.lessons._page import show_lessons
from mdidm._ui.lessons._route import LESSONS_ROUTE

__all__ = ["LESSONS_ROUTE", "show_lessons"]
