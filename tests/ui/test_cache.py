import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import mdidm
from mdidm._ui._cache import Cache, key_of, size_of
from mdidm._ui._work import cached


def ignore(done):
    pass


def test_the_cache_is_bounded_in_bytes_and_drops_what_was_used_least_recently():
    cache = Cache(lambda: 250_000)
    for key in "abac":
        cache.get(key, lambda _: np.zeros(12_000), ignore)
    assert [key in cache for key in "abc"] == [True, False, True]
    assert len(cache.get("huge", lambda _: np.zeros(10**6), ignore)) == 10**6
    assert "huge" not in cache
    assert 192_000 < cache.bytes <= 250_000


def test_size_counts_what_a_result_keeps_alive():
    large = np.zeros(10**5)
    assert 800_000 < size_of({"a": [large[:1], large]}) < 810_000
    assert size_of(mdidm.Graph(np.ones((100, 100)))) > 120_000


@pytest.mark.parametrize("first_is_stopped", [False, True])
def test_identical_requests_are_computed_once(first_is_stopped):
    cache, started, waiting, runs = Cache(), threading.Event(), threading.Event(), []

    def work(progress):
        runs.append(None)
        started.set()
        assert waiting.wait(30)
        if first_is_stopped and len(runs) == 1:
            raise InterruptedError
        return 42

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(cache.get, "key", work, ignore)
        assert started.wait(30)
        second = pool.submit(cache.get, "key", work, lambda done: waiting.set())
        assert second.result() == 42
        assert isinstance(first.exception(), InterruptedError) == first_is_stopped
    assert len(runs) == 1 + first_is_stopped


def test_keys_see_every_entry_and_every_setting():
    large = np.zeros(10**6)
    other = large.copy()
    other[123_456] = 1
    inputs = [
        large,
        other,
        mdidm.WL(),
        mdidm.WL(lazy=0.5),
        mdidm.WWL(),
        mdidm.WLHistogram(),
        1,
        "1",
    ]
    assert len({key_of(each) for each in inputs}) == len(inputs)
    assert key_of(large) == key_of(large.copy())
    with pytest.raises(TypeError):
        key_of(object())


def test_a_key_covers_the_function_and_refuses_one_with_hidden_inputs():
    g, h = mdidm.generate("path"), mdidm.generate("cycle")
    assert cached(mdidm.distance, g, h, "tmd") == mdidm.distance(g, h, "tmd")
    assert cached(mdidm.distance, g, h, metric="wl") == mdidm.distance(g, h, "wl")
    assert cached(mdidm.compare, g, h, "tmd") is cached(mdidm.compare, g, h, "tmd")
    assert key_of(partial(max, 1)) != key_of(partial(max, 2)) != key_of(partial(min, 2))
    assert key_of(g.replace) != key_of(h.replace)
    with pytest.raises(TypeError, match="inputs that its cache key would miss"):
        cached(lambda: g)


def test_a_cached_result_stands_for_its_key():
    assert key_of(cached(threading.Event)) != key_of(cached(threading.Condition))
