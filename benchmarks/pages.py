"""What a visitor of Compare waits for, beside the first release: `python -m benchmarks.pages`."""

import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import sync_playwright

from benchmarks._common import print_table, released_tree
from tests.app.driving import ROOT, Visit, serving

#: On the browser's own clock: from the key to the first frame that has the new numbers, every
#: figure, and no run in progress.
_STOPWATCH = """charts => {
    const numbers = () => [...document.querySelectorAll('.tile-value')].map(n => n.title).join()
    const before = numbers(), count = selector => document.querySelectorAll(selector).length
    const drawn = () => numbers() != before && count('[data-test-script-state="notRunning"]')
        && !count('[data-stale="true"]') && count('.js-plotly-plot .cartesianlayer') >= charts
    window.took = new Promise((done, fail) => addEventListener('keydown', ({timeStamp}) => {
        setTimeout(() => fail(new Error('The numbers did not change.')), 20000)
        const painted = () => setTimeout(() => done((performance.now() - timeStamp) / 1000))
        const look = () => drawn() ? painted() : requestAnimationFrame(look)
        look()
    }, {once: true, capture: true}))
}"""
#: Few enough to keep the slider from its end, where the numbers may stop changing.
_CHANGES = 4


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
    page.get_by_role("slider").first.focus()
    return "PageUp"


def _cut(page: Any) -> str:
    page.get_by_role("button", name="B: edge").first.dispatch_event("click")
    return "Delete"


def _measure(visitor: Any, server: Any, prepare: Callable[[Any], str], charts: int) -> list[float]:
    """The median wait, and the server's processor time for a change. The first is a warm-up."""
    page, waits, used = visitor.page, [], []
    for _ in range(1 + _CHANGES):
        key = prepare(page)
        page.evaluate(_STOPWATCH, charts)
        page.keyboard.press(key)
        waits.append(page.evaluate("window.took"))
        visitor.settle()
        used.append(sum(server.cpu_times()[:2]))
    return [statistics.median(waits[1:]), (used[-1] - used[0]) / _CHANGES]


def main() -> None:
    with sync_playwright() as playwright, released_tree() as released:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with _visiting(browser, released) as visit:
            old = _measure(*visit, _slide, charts=4)
        with _visiting(browser, ROOT) as visit:
            measure = partial(_measure, *visit, charts=0)
            found = {
                "c01d46a: a slider": old,
                "A slider": measure(_slide),
                "An edit": measure(_cut),
            }
    print_table(
        ("Change", "To the finished picture", "Times as fast", "Server's time", "Times as fast"),
        (
            (name, f"{wait:.2f} s", f"{old[0] / wait:.1f}", f"{work:.3f} s", f"{old[1] / work:.1f}")
            for name, (wait, work) in found.items()
        ),
    )


if __name__ == "__main__":
    main()
