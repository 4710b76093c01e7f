"""The lessons by slug, in the order of the course."""

from mdidm.ui.lessons import _floor, _layers, _mass, _trees, _twins
from mdidm.ui.lessons._lesson import Lesson

LESSONS: dict[str, Lesson] = {
    module.LESSON.slug: module.LESSON for module in (_mass, _trees, _layers, _twins, _floor)
}
