import base64
import zlib
from urllib.parse import quote

import numpy as np
import pytest

from mdidm import InputError
from mdidm._recipes import decode_link, encode_link
from mdidm._recipes._recipe import build, generated, with_step

SETTINGS = {"a": with_step(generated("block-model", 4), "rewire", 1), "depth": 3, "é": [0.1, None]}
OLD_LINK = (
    "1.eNpVjsFuwkAMRP9lzgtKKFTq_gpwcIhpVt3sBu-mHKL8O3YqIfXk0Xj8PAsIfsEvSwk5wbcOJc9yY3O_ObFQzQKP"
    "Lubbz27MPUc4TCQ0FsskdVQcGvcXMa17-Gb_6fCw2Z4cwthRpGTcdq_ZO1OdxS6RE--GXJWacii8XTj0YeRknTTysW"
    "or5h7-aKrypOZ5wcSikI7qVh3CzyD8r10ZSDbi4Y1o16vqnqc6KNnhMjcNfynP3qY5xuv6As2mV6w"
)


def link_of(content):
    return "1." + base64.urlsafe_b64encode(zlib.compress(content)).decode()


def test_round_trip():
    text = encode_link(SETTINGS)
    assert decode_link(text) == SETTINGS
    assert quote(text, safe="") == text
    assert len(text) < 400
    assert decode_link(encode_link({"n": np.int64(3), "pair": (1, 2)})) == {"n": 3, "pair": [1, 2]}


def test_an_old_link_shows_the_same_graph():
    settings = decode_link(OLD_LINK)
    assert (settings["depth"], settings["é"]) == (3, [0.1, None])
    assert build(settings["a"]).graph.digest[:16] == "59e65037e358b057"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        (None, "damaged"),
        ("1.é", "damaged"),
        ("2.anything", "newer mdidm"),
        ("1." + "A" * 10_000, "too large"),
        (link_of(b" " * 1_000_000), "too large"),
        (link_of(b"[" * 100_000), "damaged"),
        (link_of(b'{"a":' + b"[" * 40 + b"]" * 40 + b"}"), "nested"),
        (link_of(b"[]"), "JSON object"),
        (link_of(b'{"a":NaN}'), "nan"),
        (link_of(b'{"a":"\\ud800"}'), "Unicode"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bad_links(text, cause):
    with pytest.raises(InputError, match=cause):
        decode_link(text)


def test_a_link_that_is_cut_short_is_noticed():
    for length in range(len(OLD_LINK)):
        with pytest.raises(InputError, match="cut short"):
            decode_link(OLD_LINK[:length])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"a": np.random.RandomState(0).random_sample(2000).tolist()}, "too large"),
        ({"a": " " * 300_000}, "too large"),
        ({1: 2}, "text as keys"),
        ({"a": {1}}, "cannot hold a set"),
    ],
)
def test_no_link_is_made_that_would_not_open(settings, cause):
    with pytest.raises(InputError, match=cause):
        encode_link(settings)
