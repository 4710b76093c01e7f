"""The `mdidm` command."""

from mdidm._cli._main import main

__all__ = ["main"]
