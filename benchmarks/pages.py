"""What a visitor waits for, in Chromium: `python -m benchmarks.pages`."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks._common import data_file, print_table, timed
from tests.app.driving import Visit, serving

_DRAWN = """count => document.querySelector('[data-test-script-state="notRunning"]')
    && !document.querySelector('[data-stale="true"]')
    && document.querySelectorAll('.js-plotly-plot .cartesianlayer').length >= count"""


def _wait(page: Any, action: Callable[[], None], sign: Callable[[], None], charts: int) -> float:
    """Seconds from the action until `sign` has appeared and the page is drawn."""
    start = time.perf_counter()
    action()
    sign()
    page.wait_for_function(_DRAWN, arg=charts)
    return time.perf_counter() - start


def _compiling() -> Iterator[Sequence[str]]:
    code = "import mdidm; g = mdidm.Graph([[1]]); mdidm.distance(g, g)"
    with tempfile.TemporaryDirectory() as empty:
        variables = os.environ | {"NUMBA_CACHE_DIR": empty}
        run = partial(subprocess.run, [sys.executable, "-c", code], env=variables, check=True)
        for name in ("The first distance ever, with compiling", "The first of a later process"):
            yield name, f"{timed(run)[0]:.1f} s"


def _visiting(visitor: Any) -> Iterator[Sequence[str]]:
    page, times = visitor.page, []
    slider = page.get_by_role("slider").first
    for _ in range(5):
        before = page.locator(".tile-value").first.inner_text()
        changed = partial(
            page.wait_for_function,
            "before => document.querySelector('.tile-value').innerText != before",
            arg=before,
        )
        times.append(_wait(page, partial(slider.press, "PageUp"), changed, 4))
        visitor.settle()
    times = sorted(times)
    yield (
        "Compare: a slider to a new value, median and slowest",
        f"{times[2]:.2f} s, {times[-1]:.2f} s",
    )

    def go(title: str) -> None:
        page.get_by_role("link", name=title, exact=True).first.click()

    sign = page.get_by_text("Spearman").first.wait_for
    took = _wait(page, partial(go, "Stability"), sign, 1)
    yield "Stability: the opening view, not yet cached", f"{took:.1f} s"
    go("Map")
    page.get_by_text("Neighbours", exact=True).first.wait_for()
    visitor.settle()
    visitor.press("Upload")
    upload = partial(page.locator("input[type=file]").set_input_files, data_file("MUTAG"))
    took = _wait(page, upload, page.get_by_text("Neighbours", exact=True).first.wait_for, 4)
    yield "Map: from uploading MUTAG to four maps", f"{took:.1f} s"


def main() -> None:
    print_table(("Start", "Time"), _compiling())
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder) as address,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        print_table(("On a warm server", "Time"), _visiting(Visit(browser, address)))


if __name__ == "__main__":
    main()
