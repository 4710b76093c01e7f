import os

import pytest

from mdidm import InputError
from mdidm._disk import writable, write_atomically


def test_an_output_is_checked_without_a_trace(tmp_path):
    assert writable(tmp_path / "out.csv") == tmp_path / "out.csv"
    assert writable(os.devnull)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "cause"), [(".", "is a folder"), ("no/out", "does not exist"), ("in", "is the input")]
)
def test_an_output_that_cannot_be(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        writable(tmp_path / name, [str(tmp_path / "in")])


def test_a_folder_that_takes_no_files(tmp_path, monkeypatch):
    def refuse(**_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)  # a mode would not stop root
    with pytest.raises(InputError, match=r"out\.csv cannot be written: Permission denied"):
        writable(tmp_path / "out.csv")


def test_a_full_disk_names_the_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"out\.csv cannot be written: No space left"):
        write_atomically(tmp_path / "out.csv", b"x")
    assert not list(tmp_path.iterdir())
