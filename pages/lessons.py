"""Short guided demonstrations for a class."""

from mdidm._ui.lessons import _navigation, _stage

lesson, toolbar = _navigation.bar()
scene = _stage.show(lesson)
with toolbar:
    _navigation.tools(lesson, scene)
