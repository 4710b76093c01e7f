"""What a visitor of Compare waits for: `python -m benchmarks.pages`.

The baseline is a change in the sidebar, which reruns the page.
"""

import itertools
import shutil
import statistics
import time
from collections.abc import Callable
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks._common import print_table
from benchmarks.load import own_graph, server
from mdidm._recipes import encode_link
from tests.app.driving import Visit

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
_BASELINE = "Another perturbation, which reruns the page"
_CHANGES = itertools.cycle(["Sparsify", "Add random edges", "Add hubs"])


def _choose(page: Any) -> str:
    page.get_by_role("combobox", name="Change").first.fill(next(_CHANGES))
    page.get_by_role("option").first.wait_for()
    return "Enter"


def _slide(page: Any) -> str:
    page.get_by_role("slider", name="Rewire edges").focus()
    return "ArrowRight"


def _cut(page: Any) -> str:
    page.get_by_role("button", name="B: edge").first.dispatch_event("click")
    return "Delete"


def _measure(visitor: Any, process: Any, prepare: Callable[[Any], str]) -> tuple[float, float]:
    """Return the median wait and the server's processor time for a change, after a warm-up."""
    page = visitor.page
    waits = []
    used = []
    for _ in range(1 + _REPEATS):
        key = prepare(page)
        page.evaluate(_STOPWATCH)
        page.keyboard.press(key)
        waits.append(page.evaluate("window.took"))
        visitor.settle()
        used.append(sum(process.cpu_times()[:2]))
    return statistics.median(waits[1:]), (used[-1] - used[0]) / _REPEATS


def _open_large(visitor: Any, process: Any, nodes: int) -> tuple[float, float]:
    """Return the same, from following a link to the distances of a pair that no cache holds."""
    page = visitor.page
    start = page.get_by_role("button", name="Start", exact=True).first
    waits = []
    used = sum(process.cpu_times()[:2])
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
    return statistics.median(waits), (sum(process.cpu_times()[:2]) - used) / len(waits)


def _figures(browser: Any) -> dict[str, tuple[float, float]]:
    with server() as (address, process):
        visitor = Visit(browser, address)
        visitor.page.locator(".tile-value").first.wait_for()
        while process.cpu_percent(0.5) > 10:  # it may still be compiling
            pass
        found = {"A step of the slider": _measure(visitor, process, _slide)}
        found["Edits 2 to 6"] = _measure(visitor, process, _cut)
        for _ in range(41):
            visitor.page.keyboard.press(_cut(visitor.page))
            visitor.settle()
        found["Edits 49 to 53"] = _measure(visitor, process, _cut)
        found[_BASELINE] = _measure(Visit(browser, address), process, _choose)
        for nodes in (500, 2000):
            found[f"Opening a pair of {nodes:,} nodes"] = _open_large(visitor, process, nodes)
    return found


def main() -> None:
    with sync_playwright() as playwright:
        path = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        found = _figures(playwright.chromium.launch(executable_path=path))
    baseline, _ = found[_BASELINE]
    rows = (
        [name, f"{wait:.3f} s", f"{wait / baseline:.2f}", f"{work:.3f} s"]
        for name, (wait, work) in found.items()
    )
    print_table(["Change", "Wait", "÷ a rerun", "Server's time"], rows)


if __name__ == "__main__":
    main()
