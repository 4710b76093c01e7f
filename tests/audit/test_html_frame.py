import json

import numpy as np

from mdidm._charts import HtmlReport, as_json, figure, versions

MARKUP = "<img src=x onerror=alert(1)>"


def test_users_text_stays_text_everywhere():
    page = HtmlReport(MARKUP)
    page.heading(MARKUP)
    page.text(MARKUP, "note")
    page.facts({MARKUP: MARKUP, "Unknown": None})
    page.table({MARKUP: [MARKUP, np.float32(0.5), float("nan"), "\ud800"]})
    page.charts([figure([{"type": "bar", "y": [1]}])], [MARKUP])
    html = page.html({"data": MARKUP})
    assert MARKUP not in html
    assert html.count("&lt;img src=x") == 10
    assert "<td>0.5</td></tr><tr><td></td>" in html
    assert "<dt>Unknown" not in html
    assert "default-src 'none'" in html
    assert versions()["mdidm"] in html
    html.encode()


def test_a_page_without_charts_carries_no_library():
    assert len(HtmlReport("Small").html({})) < 10_000


def test_json_has_no_nan_and_no_numpy():
    plain = as_json({1: (np.int64(2), np.array([np.inf, 0.5])), "b": np.bool_(True)})
    assert json.dumps(plain, allow_nan=False) == '{"1": [2, [null, 0.5]], "b": true}'
