import os

import pytest

from app import PAGES
from tests.app.driving import serving


def test_an_installed_wheel_serves_every_page_with_its_assets_and_theme(visit, tmp_path):
    command = os.environ.get("MDIDM_TEST_INSTALLED")
    if not command:
        pytest.skip("set MDIDM_TEST_INSTALLED to the mdidm command of an installed wheel")
    with serving(tmp_path, [command]) as address:
        visitor = visit("graphs", address, scheme="dark")
        for _, title, question in PAGES:
            visitor.page.get_by_role("link", name=title, exact=True).first.click()
            visitor.page.get_by_text(question).first.wait_for()
            shown = visitor.page.frame_locator("iframe") if title == "Lessons" else visitor.page
            shown.locator(".js-plotly-plot, .view svg").locator("visible=true").first.wait_for()
            visitor.settle()
            assert not visitor.page.locator('[data-testid="stHtml"] [role=alert]').count()
        style = "element => getComputedStyle(element).backgroundColor"
        assert visitor.page.get_by_test_id("stApp").evaluate(style) == "rgb(17, 22, 29)"
        assert visitor.page.locator("img.stLogo").first.evaluate("logo => logo.naturalWidth")
