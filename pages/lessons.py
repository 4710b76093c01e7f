"""Short guided demonstrations for a class."""

from mdidm._ui.lessons import show_lesson

show_lesson()
