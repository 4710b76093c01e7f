"""What a visitor of Compare waits for, beside the last release: `python -m benchmarks.pages`."""

import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import sync_playwright

from benchmarks._common import print_table, released_tree
from benchmarks.load import own_graph
from mdidm._recipes import encode_link
from tests.app.driving import ROOT, Visit, serving

#: On the browser's own clock: from the key to the first frame that has the new numbers, with no
#: run in progress.
_STOPWATCH = """() => {
    const numbers = () => [...document.querySelectorAll('.tile-value')].map(n => n.title).join()
    const before = numbers(), count = selector => document.querySelectorAll(selector).length
    const drawn = () => numbers() && numbers() != before && !count('[data-stale="true"]')
        && count('[data-test-script-state="notRunning"]')
    window.took = new Promise((done, fail) => addEventListener('keydown', ({timeStamp}) => {
        setTimeout(() => fail(new Error('The numbers did not change.')), 120000)
        // A task that is posted from a frame's callback runs once that frame is painted.
        const painted = () => setTimeout(() => done((performance.now() - timeStamp) / 1000))
        const look = () => drawn() ? painted() : requestAnimationFrame(look)
        requestAnimationFrame(() => setTimeout(() => drawn()
            ? done((performance.now() - timeStamp) / 1000) : requestAnimationFrame(look)))
    }, {once: true, capture: true}))
}"""
_REPEATS = 5


@contextmanager
def _visiting(browser: Any, tree: Path) -> Iterator[tuple[Any, Any]]:
    """A visitor on a server of this tree's code, and the server's process."""
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder, environment={"PYTHONPATH": str(tree)}) as address,
    ):
        port = address.rpartition(":")[2]
        (server,) = (each for each in psutil.Process().children() if port in each.cmdline())
        visitor = Visit(browser, address)
        visitor.page.locator(".tile-value").first.wait_for()
        while server.cpu_percent(0.5) > 10:  # it may still be compiling
            pass
        yield visitor, server
        visitor.page.context.close()


def _slide(page: Any) -> str:
    page.get_by_role("slider", name=re.compile("Rewire edges|Share of edges")).focus()
    return "ArrowRight" if page.locator(".sliders").count() else "PageUp"


def _cut(page: Any) -> str:
    page.get_by_role("button", name="B: edge").first.dispatch_event("click")
    return "Delete"


def _measure(visitor: Any, server: Any, prepare: Callable[[Any], str]) -> tuple[float, float]:
    """The median wait, and the server's processor time for a change. The first is a warm-up."""
    page = visitor.page
    waits = []
    used = []
    for _ in range(1 + _REPEATS):
        key = prepare(page)
        page.evaluate(_STOPWATCH)
        page.keyboard.press(key)
        waits.append(page.evaluate("window.took"))
        visitor.settle()
        used.append(sum(server.cpu_times()[:2]))
    return statistics.median(waits[1:]), (used[-1] - used[0]) / _REPEATS


def _open_large(visitor: Any, server: Any, nodes: int) -> tuple[float, float]:
    """The same, from following a link to the distances of a pair that no cache holds."""
    page = visitor.page
    start = page.get_by_role("button", name="Start", exact=True).first
    waits = []
    used = sum(server.cpu_times()[:2])
    for seed in range(3):
        a = own_graph("block-model", seed, nodes=nodes, p=6 / nodes, q=2 / nodes)
        begun = time.perf_counter()
        page.goto(f"{visitor.address}/?s={encode_link({'a': a})}")
        page.locator(".tile-value").first.or_(start).first.wait_for()
        if start.is_visible():
            start.click()
        page.locator(".tile-value").first.wait_for()
        waits.append(time.perf_counter() - begun)
        visitor.settle()
    return statistics.median(waits), (sum(server.cpu_times()[:2]) - used) / len(waits)


def _figures(browser: Any, tree: Path) -> dict[str, tuple[float, float]]:
    with _visiting(browser, tree) as (visitor, server):
        found = {"A step of the slider": _measure(visitor, server, _slide)}
        found["Edits 2 to 6"] = _measure(visitor, server, _cut)
        for _ in range(41):
            visitor.page.keyboard.press(_cut(visitor.page))
            visitor.settle()
        found["Edits 49 to 53"] = _measure(visitor, server, _cut)
        for nodes in (500, 2000):
            found[f"Opening a pair of {nodes:,} nodes"] = _open_large(visitor, server, nodes)
    return found


def main() -> None:
    with sync_playwright() as playwright, released_tree("60cfa68") as released:
        path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path)
        new = _figures(browser, ROOT)
        old = _figures(browser, released)

    def row(name: str) -> list[str]:
        waits = [f"{each[name][0]:.3f} s" for each in (new, old)]
        work = [f"{each[name][1]:.3f} s" for each in (new, old)]
        return [name, *waits, f"{old[name][0] / new[name][0]:.1f}", *work]

    header = "Change", "Wait", "In 60cfa68", "Times as fast", "Server's time", "In 60cfa68"
    print_table(header, map(row, new))


if __name__ == "__main__":
    main()
