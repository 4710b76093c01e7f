"""The Lessons page. The lessons' mathematical claims are tested in tests/lessons."""

from itertools import product

import pytest

import mdidm
from mdidm._recipes import _links
from mdidm._text import number
from mdidm._ui._cache import RESULTS
from mdidm._ui.lessons import _floor
from mdidm._ui.lessons._registry import LESSONS
from tests.app.driving import errors_of, rerun, scenes_of, simulate, text_of

#: What links may hold. Add to it, but never take anything away.
PUBLISHED = {
    "moving-mass": {"plan": ["greedy", "cheapest"], "position": range(9)},
    "computation-trees": {"rounds": range(5), "nodes": ["3-5", "1-2", "5-6"]},
    "layer-by-layer": {"layer": [1, 2, 3], "cell": ["0-0", "0-1", "0-2", "1-0", "1-1", "1-2"]},
    "sum-or-mean": {
        "pair": ["c4-k4", "c3-c6", "c6-triangles"],
        "aggregation": ["mean", "normalized-sum", "sum"],
    },
    "twins-copies-hubs": {"change": ["twins", "copies", "hubs"], "extra": [1, 2, 3]},
    "right-ruler": {"network": ["mean", "normalized-sum", "sum"], "draw": range(8)},
    "what-networks-learn": {"task": ["wave", "count", "separate"], "width": [1, 2, 4, 8, 16, 32]},
    "graphons": {"nodes": [8, 16, 32, 64, 128], "radius": [0.05, 0.1, 0.2]},
    "degree-floor": {
        "weight": [1, 0.1, 0.01, 0.001],
        "remedy": ["none", "lazy", "teleport", "floor"],
    },
}


def ignore(done):
    pass


def settings_of(app):
    return app.session_state["workspace"].settings


def formulas_of(app):
    return " ".join(each.value for each in app.latex)


def test_slugs_and_controls_keep_their_names_and_values():
    assert list(LESSONS) == list(PUBLISHED)
    for slug, lesson in LESSONS.items():
        offered = {each.name: list(each.values) for each in lesson.controls}
        assert offered == {name: list(values) for name, values in PUBLISHED[slug].items()}


def extremes(control):
    """Named choices have no order, so each of them is an extreme."""
    values = control.values
    return values if isinstance(values[0], str) else [values[0], values[-1]]


@pytest.mark.parametrize("slug", LESSONS)
def test_a_lesson_at_its_controls_extremes(slug):
    lesson, app, seen = LESSONS[slug], simulate("lessons", {"lesson": slug}), []
    assert not app.success
    app = rerun(app.toggle(key=f"answer:{slug}").set_value(True))
    keys = [lesson.prefix + each.name for each in lesson.controls]
    for values in product(*map(extremes, lesson.controls)):
        chosen = dict(zip(keys, values, strict=True))
        settings_of(app).update(chosen)
        app = rerun(app)
        assert chosen.items() <= settings_of(app).items()
        assert not errors_of(app)
        assert app.get("plotly_chart") and app.latex and len(app.success) == 1
        seen.append(text_of(app) + formulas_of(app))
        assert "nan" not in seen[-1] and "None" not in seen[-1] + app.success[0].value
    assert len(set(seen)) > len(seen) / 2
    app = rerun(app.button(key="lessons:reset").click())
    assert [settings_of(app)[key] for key in keys] == [each.default for each in lesson.controls]
    assert not app.success


@pytest.mark.parametrize("slug", LESSONS)
def test_compare_opens_a_lessons_pair_with_its_distance(slug):
    lesson = LESSONS[slug]
    values = {each.name: each.default for each in lesson.controls}
    if lesson.groundwork:
        values["done"] = [RESULTS.get(job.key, job, ignore) for job in lesson.groundwork(**values)]
    scene = lesson.scene(**values)
    app = simulate("lessons", {"lesson": slug, "depth": 7, "mean-didm.lazy": 0.3})
    settings = settings_of(rerun(app.button(key="compare:lesson").click()))
    app = simulate("compare", _links.decode_link(_links.encode_link(settings)))
    assert not errors_of(app)
    tiles = scenes_of(app)[0]["tiles"]
    shown = {tile["title"]: float(tile["exact"]) for tile in tiles}
    for metric in scene.metrics:
        value = mdidm.distance(*map(mdidm.from_recipe, scene.pair), metric)
        assert shown[metric.title] == pytest.approx(value, rel=1e-9, abs=1e-12)
    if slug == "graphons":  # beside the mean over all its graphs, it states this pair's own
        assert f"They are {number(value)} apart" in scene.rows[0][0].text


def test_previous_and_next_walk_through_the_course_and_keep_the_controls():
    slugs = list(LESSONS)
    app = simulate("lessons", {"lesson.moving-mass.position": 7})
    assert app.button(key="lessons:Previous").disabled
    app = rerun(app.button(key="lessons:Next").click())
    assert settings_of(app)["lesson"] == slugs[1]
    app = rerun(app.button(key="lessons:Previous").click())
    assert app.slider(key="widget:lesson.moving-mass.position").value == 7
    assert simulate("lessons", {"lesson": slugs[-1]}).button(key="lessons:Next").disabled


@pytest.mark.parametrize("junk", ["nothing", -1, 2.5, None, [], {"a": 1}])
def test_a_damaged_link_shows_the_defaults(junk):
    keys = "lesson", "lesson.moving-mass.plan", "lesson.moving-mass.position"
    app = simulate("lessons", dict.fromkeys(keys, junk))
    assert [settings_of(app)[key] for key in keys] == ["moving-mass", "greedy", 4]


def test_a_lessons_link_control_reset_and_compare_in_a_browser(visit):
    student = visit("lessons?lesson=degree-floor")
    at_first = "At weight 1 the edge moves the graph by 0.4041"
    assert at_first in student.text and "Not without a remedy" not in student.text
    student.press("0.01")
    student.page.get_by_text("Show the answer").click()
    student.settle()
    assert "At weight 0.01" in student.text and "Not without a remedy" in student.text
    assert not student.page.locator(".katex-error").count()

    student.press("Reset")
    assert at_first in student.text and "Not without a remedy" not in student.text
    student.press("Previous")
    assert "lesson=graphons" in student.page.url
    student.press("Next")

    student.press("0.1")
    student.press("Floor")
    student.press("Open in Compare")
    student.page.locator(".tile").first.wait_for()
    expected = _floor.faint_edge(0.1, "floor").lonely[-1]
    assert float(student.tiles()["mean-DIDM"]) == pytest.approx(expected, rel=1e-9)
