"""The guard against DNS rebinding. Every request goes to loopback, under another Host header."""

import socket
import sys

import pytest
import streamlit as st

from mdidm._ui._server import is_allowed
from tests.app.driving import ROOT, answers, serving

#: `serving` adds the words of `mdidm app`, of which this takes the port.
STREAMLIT_RUN = f"""
import os, sys
words = ["-m", "streamlit", "run", {str(ROOT / "app.py")!r}, "--server.port", sys.argv[-1]]
os.execv(sys.executable, [sys.executable, *words])
"""


@pytest.mark.parametrize(
    "header",
    [
        "localhost",
        "LocalHost.:8501",
        "127.0.0.1:8501",
        "[::1]:8501",
        "192.0.2.7",
        "a.b.example:443",
    ],
)
def test_addresses_and_named_hosts_are_allowed(header, monkeypatch):
    monkeypatch.setenv("MDIDM_ALLOWED_HOSTS", "graphs.example, *.B.example")
    assert is_allowed(header)


@pytest.mark.parametrize(
    "header",
    ["", "[", "other.example", "localhost.example", "127.0.0.1.example:80", "my-graphs.example"],
)
def test_other_names_are_not(header, monkeypatch):
    monkeypatch.setenv("MDIDM_ALLOWED_HOSTS", "graphs.example,")
    assert not is_allowed(header)


@pytest.mark.parametrize(("address", "allowed"), [("127.0.0.1", False), ("0.0.0.0", True)])
def test_a_room_may_use_the_name_of_the_machine(address, allowed, monkeypatch):
    monkeypatch.setattr(
        st, "get_option", {"server.address": address, "server.allowedHosts": []}.get
    )
    monkeypatch.setattr(socket, "gethostname", lambda: "Laptop")
    assert is_allowed("laptop.local:8501") == allowed
    assert not is_allowed("other.example:8501")


@pytest.mark.parametrize(
    "start",
    [
        {"arguments": ["--allow-host", "graphs.example"]},
        {
            "command": [sys.executable, "-c", STREAMLIT_RUN],
            "environment": {"MDIDM_ALLOWED_HOSTS": "graphs.example"},
        },
    ],
    ids=["mdidm app", "streamlit run"],
)
def test_a_server_answers_to_its_own_names_alone(start, tmp_path):
    with serving(tmp_path, **start) as address:
        assert answers(address, "localhost") == (200, 101)
        assert answers(address, "graphs.example") == (200, 101)
        assert answers(address, "other.example") == (403, 403)
