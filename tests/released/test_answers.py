"""Programs and links made for a release give the same answers today. Keys may be added."""

import json
from pathlib import Path

import pytest

from tests.released import calls

DATA = Path(__file__).parents[1] / "data"
ANSWERS = json.loads((DATA / "released-0.1.0.json").read_text())


def differences(then, now, place):
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            yield from differences(value, now.get(key, "missing"), f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif now != (pytest.approx(then, 1e-8, 1e-12, True) if isinstance(then, float) else then):
        yield f"{place} was {then!r:.200} and is {now!r:.200}"


@pytest.mark.parametrize("call", calls.CALLS, ids=lambda call: call.__name__)
def test_a_released_program_gets_the_same_answers(call):
    name = call.__name__
    assert list(differences(ANSWERS[name], calls.answer(call), name)) == []


def test_the_comparison_notices_a_lost_key_and_a_changed_number():
    assert len(list(differences({"a": [1.0], "b": 2}, {"a": [1.000001], "c": 2}, ""))) == 2
