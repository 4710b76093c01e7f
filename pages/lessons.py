"""Short guided demonstrations for a class."""

from mdidm._ui.lessons import show_lessons

show_lessons()
