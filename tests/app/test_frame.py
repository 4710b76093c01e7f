"""In a browser: work that is never lost, jobs that outlive a run, and the phone."""

import re
import sys
import urllib.request
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import mdidm
from mdidm._recipes import Workspace, decode_link, encode_link, generated, with_step
from tests.app.driving import serving

PHONE = {"width": 390, "height": 780, "has_touch": True, "is_mobile": True}


def link(page="", **settings):
    return f"{page}?s={encode_link(settings)}"


def settings_of(visitor):
    return decode_link(re.search(r"[?&]s=([^&]+)", visitor.page.url)[1])


def alerts(visitor):
    return visitor.page.locator('[data-testid="stHtml"] [role=alert]').all_inner_texts()


@pytest.fixture
def paths(tmp_path):
    """A file whose graph k is a path of k + 2 nodes."""
    file = tmp_path / "paths.g6"
    file.write_bytes(
        b"".join(nx.to_graph6_bytes(nx.path_graph(k + 2), header=False) for k in range(9))
    )
    return file


def upload_pair(visitor, paths):
    visitor.upload(paths)
    visitor.enter("Graph (0 to 8)", 7)
    visitor.select("Graph B", "paths (9 graphs)")
    box = visitor.page.get_by_label("Graph (0 to 8)", exact=True).last
    box.fill("5")
    box.press("Enter")
    visitor.settle()
    return visitor.tiles()


def test_a_changed_view_survives_a_reload_back_and_a_dropped_connection(visit, paths):
    visitor = visit(link(depth=3))
    opening, entries = visitor.tiles(), visitor.page.evaluate("history.length")
    tiles = upload_pair(visitor, paths)
    assert tiles != opening
    assert visitor.page.evaluate("history.length") == entries, "Back must not step through changes"

    visitor.open()
    assert visitor.tiles() == tiles

    visitor.page.goto(f"{visitor.address}/_stcore/health")
    visitor.page.go_back()
    visitor.page.locator(".tile-value").first.wait_for()
    visitor.settle()
    assert visitor.tiles() == tiles

    visitor.page.get_by_role("link", name="Lessons", exact=True).click()
    visitor.settle()
    visitor.open()
    visitor.page.get_by_role("link", name="Compare", exact=True).click()
    visitor.settle()
    visitor.drop_connection(2)
    visitor.press("Share")  # the first run of a new session
    assert "Forget my uploads" in visitor.page.locator("body").inner_text()
    assert (visitor.tiles(), settings_of(visitor)["depth"], alerts(visitor)) == (tiles, 3, [])

    stranger = visit(visitor.page.url.partition(visitor.address + "/")[2])
    assert "needs 'paths.g6'. Drop it on the box" in alerts(stranger)[0]
    assert not stranger.tiles()
    stranger.upload(paths)
    assert stranger.tiles() == tiles

    visitor.press("Forget my uploads")
    assert alerts(visitor) == []
    visitor.press("Forget them")
    visitor.open()
    assert "needs 'paths.g6'" in alerts(visitor)[0]


#: The app, which keeps uploads for no time, and has a file for each of them that is in memory.
WATCHED = """
import pathlib, weakref
from mdidm import _cli, _limits
from mdidm._recipes import Workspace
from mdidm._ui import _server
_server._SWEEP_SECONDS = 0.2
_limits.keep_seconds = lambda: 0
add = Workspace.add
def watch(workspace, collection, note):
    for thing in collection, *collection:
        (mark := pathlib.Path(f"{id(thing)}.alive")).touch()
        weakref.finalize(thing, mark.unlink, missing_ok=True)
    return add(workspace, collection, note)
Workspace.add = watch
_cli.main()
"""


def is_served(url):
    try:
        urllib.request.urlopen(url).close()
    except OSError:
        return False
    return True


def test_nothing_of_an_upload_outlives_its_time_on_an_idle_server(visit, paths, tmp_path):
    with serving(tmp_path, [sys.executable, "-c", WATCHED]) as address:
        visitor = visit(link("graphs", **{"graphs.view": "export"}), address)
        visitor.upload(paths)
        visitor.press("Share")
        with visitor.page.expect_download() as saved:
            visitor.page.get_by_role("button", name="Save the workspace").click()
        assert len(Workspace.from_bytes(Path(saved.value.path()).read_bytes()).data) == 1
        assert any(tmp_path.glob("*.alive"))
        assert is_served(saved.value.url)
        visitor.page.goto(f"{address}/_stcore/health")
        visitor.until(lambda: not any(tmp_path.glob("*.alive")) and not is_served(saved.value.url))


def test_a_view_too_large_for_an_address_still_survives_a_reload(visit, tmp_path):
    a = generated("path")
    for x, y in np.random.RandomState(0).uniform(size=(400, 2)).tolist():
        a["steps"].append({"perturbation": "move-node", "params": {"node": 0, "x": x, "y": y}})
    (file := tmp_path / "large.mdidm").write_bytes(Workspace({"depth": 1, "a": a}).to_bytes())
    visitor = visit()
    visitor.press("Share")
    visitor.upload(file)
    visitor.press("Replace my graphs and settings with it")
    tiles = visitor.tiles()
    assert re.search(r"\?kept=[^&]+$", visitor.page.url)
    visitor.open()
    assert visitor.tiles() == tiles
    assert "too many edits for an address" in alerts(visit("?" + visitor.page.url.split("?")[1]))[0]


def test_a_workspace_above_the_limit_on_graph_files_opens(visit, tmp_path):
    features = np.random.RandomState(0).random_sample((2, 3500, 1000))
    ring = nx.to_scipy_sparse_array(nx.cycle_graph(3500))
    graphs = mdidm.Collection([mdidm.Graph(ring, each) for each in features])
    saved = Workspace({"depth": 1})
    saved.add(graphs)
    (file := tmp_path / "large.mdidm").write_bytes(saved.to_bytes())
    assert file.stat().st_size > 52_500_000
    visitor = visit("lessons")
    visitor.press("Share")
    visitor.upload(file)
    assert "and 2 loaded graphs" in visitor.page.locator("body").inner_text()
    menu = visitor.page.get_by_test_id("stPopoverBody")
    assert menu.evaluate("menu => menu.scrollHeight <= menu.clientHeight")
    visitor.press("Replace my graphs and settings with it")
    visitor.page.keyboard.press("Escape")
    visitor.page.get_by_role("link", name="Compare", exact=True).click()
    visitor.settle()
    assert settings_of(visitor)["depth"] == 1
    visitor.press("Share")
    visitor.press("Forget my uploads")
    visitor.press("Forget them")


def percent(visitor):
    """The progress of the one job on show, once it has any."""
    bar = visitor.page.get_by_text(re.compile(r": \d+%")).first
    return int(re.search(r"(\d+)%", bar.inner_text())[1])


def test_a_job_runs_on_through_share_pages_reloads_and_another_visitors_stop(visit):
    dense = generated("block-model", nodes=420, features="noisy")
    heavy = link(a=dense, distances=["tmd"], depth=10)  # minutes of work, so it outlasts the test
    first = visit(heavy)
    first.press("Start", jobs=False)
    first.until(lambda: percent(first) >= 1)
    seen = [percent(first)]
    first.press("Share", jobs=False)
    seen.append(percent(first))
    first.page.keyboard.press("Escape")
    first.page.get_by_role("link", name="Lessons", exact=True).click()
    first.page.get_by_text(re.compile(r"\(Compare\): \d+%")).wait_for()
    first.open(jobs=False)
    seen.append(percent(first))
    first.open(f"{first.address}/{heavy}", jobs=False)
    seen.append(percent(first))
    assert first.page.get_by_role("button", name="Stop").filter(visible=True).count() == 1

    second = visit("lessons")
    second.open(f"{second.address}/{heavy}", jobs=False)
    first.press("Stop")
    seen.append(percent(second))
    assert seen == sorted(seen)
    first.open()
    assert "stopped" in first.text, "a stopped job must not start again unasked"
    second.press("Stop")
    assert "stopped" in second.text


def test_a_double_click_removes_one_change_and_the_link_is_copied(visit):
    steps = with_step(
        with_step(with_step(generated("path"), "relabel"), "relabel", 1), "relabel", 2
    )
    visitor = visit(link(b=steps), permissions=["clipboard-read"])
    box = visitor.page.get_by_role("button", name="Remove: Shuffle").first.bounding_box()
    visitor.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    for clicks in (1, 2):  # the page is redrawn between them, as it is on a fast server
        visitor.page.mouse.down(click_count=clicks)
        visitor.page.mouse.up(click_count=clicks)
        visitor.settle()
    assert [step["seed"] for step in settings_of(visitor)["b"]["steps"]] == [1, 2]

    visitor.press("Share")
    visitor.press("Copy the link to this view")
    copied = visitor.page.evaluate("navigator.clipboard.readText()")
    assert decode_link(copied.partition("?s=")[2]) == settings_of(visitor)
    assert not visitor.page.locator('[aria-label*="**"]').count()


def test_on_a_phone_a_swipe_scrolls_the_toolbar_is_aside_and_the_menu_closes(visit):
    visitor = visit("accuracy", **PHONE)
    page, chart = visitor.page, visitor.page.locator(".js-plotly-plot").first
    chart.evaluate("chart => chart.scrollIntoView({block: 'end'})")
    state = """plot => [plot.getBoundingClientRect().y,
        plot._fullLayout.xaxis.range, plot._fullLayout.yaxis.range]"""
    top, *ranges = chart.evaluate(state)
    box, toolbar = chart.bounding_box(), chart.locator(".modebar").bounding_box()
    assert toolbar["y"] + toolbar["height"] <= box["y"] + 1

    touch, x, y = page.context.new_cdp_session(page), box["x"] + 150, box["y"] + box["height"] / 3
    for kind, step in [
        ("touchStart", 0),
        *(("touchMove", k) for k in range(1, 9)),
        ("touchEnd", 0),
    ]:
        points = [] if kind == "touchEnd" else [{"x": x + 3 * step, "y": y + 15 * step}]
        # The finger rests before it lifts, or the next tap would only stop the page's glide.
        page.wait_for_timeout(0 if points else 500)
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    visitor.until(lambda: chart.evaluate(state)[0] > top + 50)
    assert chart.evaluate(state)[1:] == ranges

    visitor.settle()
    page.get_by_test_id("stExpandSidebarButton").tap()
    page.get_by_test_id("stSidebarNavLink").filter(has_text="Compare").tap()
    page.locator(".tile-value").first.wait_for()
    visitor.settle()
    menu = page.get_by_test_id("stSidebarNavLink").first
    visitor.until(lambda: menu.evaluate("link => link.getBoundingClientRect().right <= 0"))


def test_compare_has_its_address_the_theme_stays_and_share_takes_the_keyboard(visit):
    visitor = visit(link("compare", depth=3))
    page = visitor.page
    assert settings_of(visitor)["depth"] == 3
    assert "not found" not in page.locator("body").inner_text().lower()

    def background():
        return page.get_by_test_id("stApp").evaluate("e => getComputedStyle(e).backgroundColor")

    light = background()
    page.get_by_test_id("stMainMenu").get_by_role("button").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    page.keyboard.press("Escape")
    visitor.until(lambda: background() != light)
    dark = background()
    page.get_by_role("link", name="Graphs", exact=True).click()
    visitor.settle()
    visitor.open()
    assert background() == dark

    share = page.get_by_test_id("stPopoverButton").filter(has_text="Share")
    share.press("Enter")
    visitor.settle()
    page.keyboard.press("Tab")
    assert page.locator(":focus").inner_text() == "Copy the link to this view"
    page.keyboard.press("Escape")
    visitor.settle()
    assert "Share" in page.locator(":focus").inner_text()
