import json
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mdidm._charts import Reportable, Section, figure
from mdidm._charts._report import versions

MARKUP = "<b>x</b></script>"


@dataclass(frozen=True)
class Example(Reportable):
    parts: tuple = ()
    facts: dict = field(default_factory=lambda: {MARKUP: MARKUP, "Empty": ""})
    notes: tuple = (MARKUP,)

    @property
    def summary(self):
        return f"About {MARKUP}."

    def _title(self):
        return MARKUP

    def _settings(self):
        return {"name": MARKUP, "seed": np.int64(5)}

    def _record(self):
        return {1: (np.int64(2), np.array([np.inf, 0.5])), "b": np.bool_(True)}

    def sections(self):
        return self.parts


def test_a_result_shows_its_summary_and_notes_although_it_is_a_dataclass():
    assert repr(Example()) == f"Example: About {MARKUP}.\nNote: {MARKUP}"


def test_the_page_escapes_all_text_and_fetches_nothing():
    charts = [(lambda: figure([{"type": "bar", "y": [1]}]), MARKUP)]
    table = pd.DataFrame({MARKUP: [MARKUP, None, "\ud800"], "x": [0.5, np.nan, 1]}, dtype=object)
    page = Example((Section(MARKUP, MARKUP, {"a": MARKUP}, charts, table.copy),)).to_html()
    assert MARKUP not in page
    assert page.count("&lt;b&gt;x&lt;/b&gt;") == 13
    assert "<td>0.5</td></tr>\n<tr><td></td><td></td>" in page
    assert "<dt>Empty" not in page
    assert "default-src 'none'" in page
    assert versions()["mdidm"] in page.encode().decode()


def test_a_page_without_charts_is_small_and_cuts_long_tables():
    page = Example((Section("Rows", table=pd.DataFrame({"k": range(501)}).copy),)).to_html()
    assert len(page) < 20_000
    assert "<td>499</td>" in page
    assert "<td>500</td>" not in page
    assert "501 rows" in page


def test_the_json_has_the_common_keys_and_plain_values():
    record = json.loads(Example().to_json({"Data": "mine"}))
    assert record.keys() >= {"version", "summary", "facts", "notes", "settings", "versions"}
    assert record["facts"]["Data"] == "mine"
    assert record["1"] == [2, [None, 0.5]]
    assert record["b"] is True


def test_the_text_builds_no_figure_or_table():
    def fail():
        raise AssertionError

    parts = Section("One", "Text.", {"a": "1", "b": None}, [(fail, "Caption.")], fail), Section("2")
    assert Example(parts).to_text().split("\n\n")[1:] == ["One\n  Text.\n  a: 1\n  Caption."]
