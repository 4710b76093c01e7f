"""Programs and links made for a release give the same answers today. Keys may be added."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import mdidm
from tests.released import calls

DATA = Path(__file__).parents[1] / "data"
ANSWERS = json.loads((DATA / "released-0.1.0.json").read_text())
ANSWERS |= json.loads(Path(__file__).with_name("named-data-0.1.0.json").read_text())
del ANSWERS["named_data"]["copies"]["settings"]["graphs_sha256"]  # its column is renamed


def differences(then, now, place):
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key not in ("model", "Model"):  # its description, in words
                yield from differences(value, now.get(key, "missing"), f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif now != (pytest.approx(then, 1e-8, 1e-12, True) if isinstance(then, float) else then):
        yield f"{place} was {then!r:.200} and is {now!r:.200}"


@pytest.mark.filterwarnings("ignore:WL at depth 2 does not fit")
@pytest.mark.parametrize("call", calls.CALLS, ids=lambda call: call.__name__)
def test_a_released_program_gets_the_same_answers(call):
    name = call.__name__
    assert list(differences(ANSWERS[name], calls.answer(call), name)) == []


def test_a_network_that_the_release_trained_and_pickled_gives_the_same_numbers():
    """In a process that has not imported mdidm yet."""
    code = """
import json, pickle
training = pickle.load(open("tests/released/training-0.1.0.pickle", "rb"))
from tests.released.calls import made
model, g, h = pickle.loads(pickle.dumps(training.model)), made(0), made(1, "label-edges")
print(json.dumps([*model(h), model.bound(g, h), training.score, int(training.predict([h])[0])]))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=DATA.parents[1])
    then = [-0.0010533948370750506, 0.001053394837075142, 44.939736456434964, 0.5, 1]
    assert json.loads(printed) == pytest.approx(then, 1e-8)


def test_the_comparison_notices_a_lost_key_and_a_changed_number():
    assert len(list(differences({"a": [1.0], "b": 2}, {"a": [1.000001], "c": 2}, ""))) == 2


def test_the_distances_that_the_release_pickled_keep_their_settings():
    old = pickle.loads((Path(__file__).parent / "distances-0.1.0.pickle").read_bytes())
    assert old == [
        mdidm.MeanDIDM(3, lazy=0.2),
        mdidm.DIDM(1, mass_penalty=2),
        mdidm.TMD(2, weights=(0.5, 2)),
        mdidm.WL(2, lazy=0.3),
        mdidm.WLHistogram(1),
        mdidm.WWL(4),
    ]
