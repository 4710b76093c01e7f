"""What the lessons cost to write, and a slider's step in them: `python -m benchmarks.lessons`."""

import gzip
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks._common import print_table, timed
from mdidm._cli import main as command

#: On the browser's own clock: from the key to the first frame that has the new formula.
_STOPWATCH = """() => {
    const formulas = () => [...document.querySelectorAll('.formula')]
        .map(each => each.textContent).join()
    const before = formulas()
    const drawn = () => formulas() != before
    window.took = new Promise(done => addEventListener('keydown', ({timeStamp}) => {
        const painted = () => setTimeout(() => done((performance.now() - timeStamp) / 1000))
        const look = () => drawn() ? painted() : requestAnimationFrame(look)
        look()
    }, {once: true, capture: true}))
}"""


def _step(page: Any) -> float:
    """Return the median wait for lesson 1's slider, after a warm-up."""
    waits = []
    page.get_by_role("slider").first.focus()
    for key in ["ArrowLeft"] * 4 + ["ArrowRight"] * 4:
        page.evaluate(_STOPWATCH)
        page.keyboard.press(key)
        waits.append(page.evaluate("window.took"))
        page.wait_for_timeout(500)
    return float(statistics.median(waits[1:]))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = Path(folder, "site")
        seconds, _ = timed(lambda: command(["lessons", "-o", str(site)]))
        files = [path.read_bytes() for path in site.iterdir()]
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_page()
        page.goto((site / "index.html").as_uri())
        page.locator('.player[aria-busy="false"]').wait_for()
        step = _step(page)
    size = sum(map(len, files)) / 1e6
    packed = sum(len(gzip.compress(content)) for content in files) / 1e6
    rows = [
        ("Writing the site", f"{seconds:.0f} s"),
        ("Its size", f"{size:.1f} MB; {packed:.1f} MB compressed"),
        ("A slider's step", f"{step:.3f} s"),
    ]
    print_table(("", "Measured"), rows)


if __name__ == "__main__":
    main()
