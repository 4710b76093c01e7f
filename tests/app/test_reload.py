"""An edit that was painted outlives leaving the page, however late the server hears of it."""

from mdidm import perturb
from tests.app.test_view import SMALL, G, H, named, shows

ROUTE = "**/mdidm-view"
SMALLER = perturb(G, "drop-node", node=2)


def hold(visitor, is_wanted):
    """Return a list that gets the first request that `is_wanted`, which waits to be released."""
    held = []

    def handle(route):
        if not held and is_wanted(route.request):
            held.append(route)
        else:
            route.fallback()

    visitor.page.route("**/*", handle)
    return held


def delete(visitor, name):
    named(visitor, name).click()
    visitor.page.keyboard.press("Delete")


def go_to(visitor, title):
    visitor.page.get_by_role("link", name=title, exact=True).first.click()
    visitor.page.get_by_role("heading", name=title, exact=True).wait_for()
    visitor.settle()


def test_an_edit_is_kept_when_the_address_changes_after_the_reload_has_begun(visit):
    visitor = visit(SMALL)
    page = visitor.page
    records = hold(visitor, lambda request: '"record"' in (request.post_data or ""))
    delete(visitor, "A: node 2")
    visitor.until(lambda: records)
    reloads = hold(visitor, lambda request: request.is_navigation_request())
    # Of a page that is being left, only requests are heard.
    signals = hold(visitor, lambda request: request.url.endswith("/replaced"))
    page.evaluate("""() => {
        const replace = history.replaceState.bind(history)
        history.replaceState = (...given) => { replace(...given); fetch("replaced") }
        location.reload()
    }""")
    visitor.until(lambda: reloads)
    records[0].continue_()
    visitor.until(lambda: signals)
    signals[0].fulfill()
    with page.expect_event("load"):
        reloads[0].continue_()
    named(visitor, "A: node 1").wait_for()
    shows(visitor, SMALLER, H)


def test_an_edit_is_kept_when_a_run_changes_the_address_before_the_server_has_it(visit):
    visitor = visit(SMALL)
    page, old_address = visitor.page, visitor.page.url
    page.route(ROUTE, lambda route: route.abort())
    delete(visitor, "A: node 2")
    page.get_by_test_id("stPopoverButton").filter(has_text="Share").click()
    visitor.until(lambda: page.url != old_address)
    page.reload()
    page.unroute(ROUTE)
    named(visitor, "A: node 1").wait_for()
    shows(visitor, SMALLER, H)


def test_an_edit_is_kept_when_another_page_is_opened_before_the_server_has_it(visit):
    visitor = visit(SMALL)
    visitor.page.route(ROUTE, lambda route: route.abort())
    delete(visitor, "A: node 2")
    go_to(visitor, "Graphs")
    visitor.page.unroute(ROUTE)
    go_to(visitor, "Compare")
    shows(visitor, SMALLER, H)


def test_an_edit_is_kept_after_an_earlier_one_that_the_server_has(visit, tmp_path):
    file = tmp_path / "path.csv"
    file.write_text("source,target\nAda,Bo\nBo,Cy\nCy,Dev\n")
    visitor = visit()
    visitor.upload(file)
    delete(visitor, "A: node Dev")
    visitor.settle()
    visitor.page.route(ROUTE, lambda route: route.abort())
    delete(visitor, "B: node Ada")
    visitor.page.reload()
    visitor.page.unroute(ROUTE)
    named(visitor, "A: node Bo").wait_for()
    visitor.settle()
    assert [named(visitor, name).count() for name in ("A: node Dev", "B: node Ada")] == [0, 0]


def test_a_link_that_is_opened_again_shows_its_own_pair(visit):
    visitor = visit(SMALL)
    link = visitor.page.url
    delete(visitor, "A: node 2")
    shows(visitor, SMALLER, H)
    visitor.open(link)
    shows(visitor, G, H)
    visitor.open()
    shows(visitor, G, H)
