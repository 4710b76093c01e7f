"""The lessons by slug, in the order of the course."""

from mdidm._lessons import (
    _aggregation,
    _floor,
    _graphons,
    _layers,
    _learning,
    _mass,
    _ruler,
    _trees,
    _twins,
)
from mdidm._lessons._lesson import Lesson

_COURSE = (_mass, _trees, _layers, _aggregation, _twins, _ruler, _learning, _graphons, _floor)

LESSONS: dict[str, Lesson] = {module.LESSON.slug: module.LESSON for module in _COURSE}
