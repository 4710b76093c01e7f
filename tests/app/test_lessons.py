"""The lessons as a static site and in the app. Their claims are tested in tests/lessons."""

import shutil
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import mdidm
from mdidm._cli import main
from mdidm._lessons import LESSONS, SITE_FILES, _isolated_node
from mdidm._recipes import decode_link, encode_link
from tests.app.driving import distances_of, rerun, simulate, with_visitor

PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}
TOPS = "all => all.map(each => each.getBoundingClientRect().top)"
LAPTOP = {"viewport": {"width": 1366, "height": 650}}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lessons") / "my course" / "site"
    assert main(["lessons", "-o", str(folder)]) == 0
    return folder


def ready(page):
    page.locator('.player[aria-busy="false"]').wait_for()
    return page


@pytest.fixture
def read(chromium, site):
    """`read(query)` opens the site from the disk. It may not fail, nor fetch anything else."""
    contexts, faults = [], []

    def start(query="", device=LAPTOP, folder=site):
        contexts.append(chromium.new_context(**device))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error))
        own = folder.as_uri(), "data:", "blob:"
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(f"{(folder / 'index.html').as_uri()}?{query}")
        return ready(page)

    yield start
    for context in contexts:
        context.close()
    assert faults == []


def finding(page):
    return page.locator(".finding").inner_text()


def expected(slug, **values):
    defaults = {control.name: control.default for control in LESSONS[slug].controls}
    return LESSONS[slug].slide(**defaults | values).finding.replace("**", "")


def choose(page, control, value):
    if control.slider:
        place = list(control.titles).index(value)
        page.get_by_role("slider", name=control.label).fill(str(place))
    else:
        page.get_by_role("radio", name=control.titles[value], exact=True).check()


def bottom(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["y"] + box["height"]


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_every_lesson_fits_the_first_screen_and_follows_its_controls(read, device):
    page = read(device=device)
    width, height = device["viewport"].values()
    for slug, lesson in LESSONS.items():
        page.get_by_label("Lesson", exact=True).select_option(slug)
        assert finding(ready(page)) == expected(slug)
        page.evaluate("scrollTo(0, 0)")
        needed = [".controls", ".stage"] if device is LAPTOP else [".controls"]
        tops = page.locator(".plot .main-svg").evaluate_all(TOPS)
        assert min(tops) < height / 2
        assert max(bottom(page, selector) for selector in needed) <= height, slug
        values = {}
        for control in lesson.controls:
            values[control.name] = list(control.titles)[-1]
            choose(page, control, values[control.name])
            assert finding(page) == expected(slug, **values)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        text = page.locator("main").text_content()
        assert not [sign for sign in ("**", "_{", "undefined", "nan", "None ") if sign in text]


def test_the_address_holds_the_lesson_and_its_controls_but_never_the_answer(read):
    page = read("lesson=degree-floor&weight=0.01")
    assert finding(page) == expected("degree-floor", weight=0.01)
    page.get_by_role("radio", name="Floor").check()
    page.get_by_text("Show the answer").click()
    assert "Not without a remedy" in page.locator("main").inner_text()
    page.get_by_role("button", name="Previous").click()
    assert finding(ready(page)) == expected("graphons")
    page.go_back()
    assert finding(ready(page)) == expected("degree-floor", weight=0.01, remedy="floor")
    page.reload()
    assert finding(ready(page)) == expected("degree-floor", weight=0.01, remedy="floor")
    assert "Not without a remedy" not in page.locator("main").inner_text()
    page.get_by_role("button", name="Reset").click()
    assert finding(page) == expected("degree-floor")


def test_a_mistake_in_the_address_is_named(read):
    page = read("lesson=<b>graphon")
    assert "There is no lesson “<b>graphon”" in page.get_by_role("alert").inner_text()
    assert not page.locator("main").is_visible()
    page.get_by_role("button", name="8. From graphs to graphons").click()
    assert finding(ready(page)) == expected("graphons")
    page = read("lesson=moving-mass&position=12&plan=cheapest")
    assert "“Hole 0 lies at x” has no value “12”" in page.get_by_role("alert").inner_text()
    assert finding(page) == expected("moving-mass", plan="cheapest")


def test_a_file_that_was_not_copied_along_is_named(read, site, tmp_path):
    shutil.copytree(site, tmp_path / "copy", ignore=shutil.ignore_patterns("graphons.js"))
    page = read("lesson=graphons", folder=tmp_path / "copy")
    assert "graphons.js could not be loaded" in page.get_by_role("alert").inner_text()


BRIGHT_LINES = """plot => plot.data
    .filter(trace => trace.mode === "lines" && (trace.opacity ?? 1) === 1).length"""
CARRIED = "plot => plot.data.find(trace => trace.meta?.to && trace.opacity === 1)?.y[0] ?? 0"


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["pointer", "touch"])
def test_a_term_lights_its_move_and_its_cost(read, device):
    page = read(device=device)
    term, plot = page.locator(".term", has_text="pile 0 to hole 1"), page.locator(".plot")
    assert plot.evaluate(BRIGHT_LINES) == 4
    term.tap() if device is PHONE else term.hover()
    assert page.locator("td.lit").all_inner_texts() == ["8"]
    assert plot.evaluate(BRIGHT_LINES) == 1
    term.tap() if device is PHONE else page.locator("h1").hover()
    assert plot.evaluate(BRIGHT_LINES) == 4
    assert not page.locator(".lit").count()


def test_play_moves_the_sand_and_goes_through_the_layers(read):
    page = read()
    page.get_by_role("button", name="Play", exact=True).click()
    assert finding(page).startswith("Move 1/3 of the sand from pile 1 to hole 0")
    page.wait_for_function(f"({CARRIED})(document.querySelector('.plot')) > 2")  # the pile's y
    page.get_by_role("button", name="Stop").click()
    assert finding(page) == expected("moving-mass")
    assert page.locator(".plot").evaluate(CARRIED) == 0

    page.get_by_label("Lesson", exact=True).select_option("layer-by-layer")
    ready(page).get_by_role("slider", name="Layer").fill("2")
    page.clock.install()
    page.get_by_role("button", name="Play", exact=True).click()
    said = []
    while page.get_by_role("button", name="Stop").count():
        said.append(finding(page))
        page.clock.fast_forward(2500)
    assert list(dict.fromkeys(text[:7] for text in said))[:3] == ["Layer 1", "Layer 2", "Layer 3"]
    assert finding(page) == expected("layer-by-layer", layer=3)


def pick(page, name):
    page.locator(f'.challenge [aria-label^="B: {name}"]').first.click(force=True)


def delete(page, name):
    pick(page, name)
    page.get_by_role("button", name="Delete").click()


def join(page, one, other):
    pick(page, f"node {one}")
    page.get_by_role("button", name="Join to…").click()
    pick(page, f"node {other}")


def set_feature(page, node, value):
    pick(page, f"node {node}")
    page.get_by_role("spinbutton", name="feature").fill(str(value))
    page.keyboard.press("Enter")


def expect_verdict(page, text):
    page.locator(".verdict", has_text=text).wait_for()


def test_the_solution_that_each_challenge_shows_solves_it(read):
    solutions = {
        "computation-trees": [(join, 0, 4)],
        "layer-by-layer": [(set_feature, 1, 1), (set_feature, 2, 0)],
        "sum-or-mean": [(delete, "node 2"), (delete, "node 3")],
        "twins-copies-hubs": [(join, 0, 3)],
    }
    assert list(solutions) == [slug for slug, lesson in LESSONS.items() if lesson.challenge]
    page = read()
    for slug, edits in solutions.items():
        page.get_by_label("Lesson", exact=True).select_option(slug)
        ready(page).get_by_role("button", name="Challenge").click()
        for k, (edit, *arguments) in enumerate(edits):
            expect_verdict(page, "Not yet" if k else "No edit yet")
            edit(page, *arguments)
        expect_verdict(page, "Solved")


def test_a_challenge_says_what_is_missing_and_keeps_its_edits(read):
    page = read("lesson=twins-copies-hubs", PHONE)
    page.get_by_role("button", name="Challenge").tap()
    join(page, 0, 2)
    expect_verdict(page, "Not yet. After 1 edit, mean-DIDM is above 0.")
    delete(page, "edge 0–2")
    expect_verdict(page, "Not yet. After 2 edits, TMD is 0.")
    delete(page, "edge 1–2")
    expect_verdict(page, "That works, but takes 3 edits. It can be done in 1.")
    page.get_by_role("button", name="Previous").click()
    ready(page).get_by_role("button", name="Next").click()
    expect_verdict(ready(page), "takes 3 edits")
    page.get_by_role("button", name="Start again").click()
    expect_verdict(page, "No edit yet")
    delete(page, "edge 1–2")
    expect_verdict(page, "Solved")


def test_the_command_replaces_only_its_own_files(site, tmp_path, capsys):
    assert sorted(path.name for path in site.iterdir()) == sorted(SITE_FILES)
    (own := tmp_path / "index.html").write_text("my home page")
    assert main(["lessons", "-o", str(tmp_path)]) == 2
    assert "index.html exists" in capsys.readouterr().err
    assert main(["lessons", "-o", str(own)]) == 2
    assert (list(tmp_path.iterdir()), own.read_text()) == ([own], "my home page")

    copy = shutil.copytree(site, tmp_path / "earlier")
    (copy / "player.js").write_text("outdated")
    (copy / "notes.txt").write_text("mine")
    assert main(["lessons", "-o", str(copy)]) == 0
    assert (copy / "player.js").read_bytes() == (site / "player.js").read_bytes()
    assert (copy / "notes.txt").read_text() == "mine"


def player_of(student):
    return ready(student.page.frame_locator("iframe"))


def go_to(student, title):
    student.page.get_by_role("link", name=title, exact=True).click()
    student.settle()


def linked_lesson(student):
    links = parse_qs(urlsplit(student.page.url).query).get("s")
    return links and decode_link(links[0])["lesson"]


def test_the_app_opens_an_earlier_link_and_its_address_follows_the_player(visit):
    link = encode_link({"lesson": "degree-floor", "lesson.degree-floor.weight": 0.1})
    student = visit(f"lessons?s={link}", height=650)
    player = player_of(student)
    assert finding(player) == expected("degree-floor", weight=0.1)
    player.get_by_role("radio", name="Floor").check()
    student.settle()
    student.open()
    assert finding(player_of(student)) == expected("degree-floor", weight=0.1, remedy="floor")
    player.get_by_label("Lesson", exact=True).select_option("sum-or-mean")
    student.until(lambda: linked_lesson(student) == "sum-or-mean")
    assert bottom(player, ".stage") <= 650
    go_to(student, "Graphs")
    go_to(student, "Lessons")
    assert finding(player_of(student)) == expected("sum-or-mean")


def test_the_app_names_a_mistyped_lesson_and_a_damaged_setting(visit):
    student = visit("lessons?lesson=moving-mas")
    player = player_of(student)
    assert "There is no lesson “moving-mas”" in player.get_by_role("alert").inner_text()
    player.get_by_role("button", name="2. ").click()
    student.until(lambda: linked_lesson(student) == list(LESSONS)[1])
    student.settle()
    assert finding(player_of(student)) == expected(list(LESSONS)[1])
    student.open(f"{student.address}/lessons?s={encode_link({'lesson.moving-mass.position': []})}")
    assert "Hole 0 lies at x could not be used" in student.text
    assert finding(player_of(student)) == expected("moving-mass")


def test_compare_shows_a_lessons_pair_with_its_names_layout_and_distance(visit):
    student = visit(f"lessons?lesson=degree-floor&s={encode_link({'depth': 7})}")
    player = player_of(student)
    player.get_by_role("radio", name="0.1", exact=True).check()
    player.get_by_role("radio", name="Floor").check()
    player.get_by_role("button", name="Open in Compare").click()
    student.page.locator(".tile").first.wait_for()
    student.settle()
    student.open()
    value = _isolated_node.distances(6, "floor", 0.1)[-1]
    assert float(student.tiles()["mean-DIDM"]) == pytest.approx(value, rel=1e-9)
    assert "Ring and an isolated node" in student.text
    assert "With an edge of weight 0.1" in student.text
    assert "by hand" not in student.text
    boxes = [
        student.page.locator(f'[aria-label^="A: node {k}"]').first.bounding_box() for k in range(7)
    ]
    centres = np.array([[b["x"] + b["width"] / 2, b["y"] + b["height"] / 2] for b in boxes])
    drawn, own = (centres - centres[6]) * [1, -1], _isolated_node.BASE.points
    assert drawn / drawn.max(axis=0) == pytest.approx(own / own.max(axis=0), abs=0.02)


def open_in_compare(student, slug):
    go_to(student, "Lessons")
    player = player_of(student)
    player.get_by_label("Lesson", exact=True).select_option(slug)
    ready(player).get_by_role("button", name="Open in Compare").click()
    student.page.locator(".tile").first.wait_for()
    student.settle()


@pytest.mark.parametrize("slug", LESSONS)
def test_every_lesson_opens_in_compare(slug):
    values = {each.name: each.default for each in LESSONS[slug].controls}
    click = "from mdidm._ui import lessons; lessons._open_in_compare()"
    app = with_visitor(AppTest.from_string(click), {"depth": 1, "mean-didm.lazy": 0.3})
    app.session_state["lessons player"] = {"compare": {"lesson": slug, "values": values}}
    shown = distances_of(simulate("compare", rerun(app).session_state["workspace"].settings))
    slide = LESSONS[slug].slide(**values)
    for metric in slide.metrics:
        value = mdidm.distance(*map(mdidm.from_recipe, slide.pair), metric)
        assert shown[metric.name] == pytest.approx(value, abs=1e-9)


def test_opening_a_lesson_in_compare_loses_no_edit_and_no_setting(visit):
    student = visit(f"?s={encode_link({'depth': 1, 'mean-didm.lazy': 0.3})}")
    student.page.get_by_role("button", name="B: edge").first.dispatch_event("click")
    student.page.keyboard.press("Delete")
    student.settle()
    edited = student.tiles()
    for slug in "layer-by-layer", "moving-mass":
        open_in_compare(student, slug)
        assert student.tiles() != edited
    go_to(student, "Map")
    assert student.page.get_by_role("slider", name="Depth").input_value() == "1"
    go_to(student, "Compare")
    student.press("Back to my earlier graphs")  # to the lesson before
    student.press("Back to my earlier graphs")
    assert student.tiles() == edited


def test_a_challenge_is_solved_in_the_app(visit):
    student = visit("lessons?lesson=twins-copies-hubs", height=650)
    player = player_of(student)
    player.get_by_role("button", name="Challenge").click()
    assert 0 < bottom(player, ".verdict") < 650 / 2
    delete(player, "edge 1–2")
    expect_verdict(player, "Solved")
