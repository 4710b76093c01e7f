"""What a command prints."""

import io
import sys


def escape_unencodable() -> None:
    """Make standard output escape what its encoding lacks, as standard error does."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    """Escape control characters, so that a file's text cannot steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def tell(*lines: str) -> None:
    """Print the lines that are not empty to standard error."""
    for line in filter(None, lines):
        print(printable(line), file=sys.stderr)
