"""A kernel runs whatever the state of its cache on disk."""

import errno
import os
from pathlib import Path

import numba
import pytest

from mdidm._transport._jit import cache_folder, is_ready, kernel


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def doubling():
    """Return a new kernel, as a new process would have it."""

    def double(x):
        return 2 * x

    double.__qualname__ = "double"
    return kernel(double)


def test_the_machine_code_is_found_again():
    assert not is_ready(doubling())
    assert doubling()(21) == 42
    assert is_ready(doubling())


def test_a_full_disk_costs_only_the_saving(monkeypatch, tmp_path):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", no_room)
    double = doubling()
    assert double(21) == 42
    assert double(0.25) == 0.5
    assert is_ready(double)
    assert not any(tmp_path.rglob("*.nb*"))


def test_a_cache_that_cannot_be_read_is_passed_over():
    doubling()(21)
    (index,) = Path(cache_folder(doubling())).glob("*.nbi")
    index.unlink()
    index.mkdir()  # a mode would not stop root
    assert doubling()(21) == 42
