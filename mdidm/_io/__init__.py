"""Readers from bytes to graphs, writers, and the download of TU data sets."""

from mdidm._io._cells import split_text
from mdidm._io._download import KNOWN, fetch_tu
from mdidm._io._files import Source, blame, decode
from mdidm._io._load import load, load_collection
from mdidm._io._options import OPTIONS
from mdidm._io._paths import read_paths
from mdidm._io._read import Import, describe, read
from mdidm._io._write import SUFFIXES, graph_bytes, save, table_csv, tu_zip

__all__ = [
    "KNOWN",
    "OPTIONS",
    "SUFFIXES",
    "Import",
    "Source",
    "blame",
    "decode",
    "describe",
    "fetch_tu",
    "graph_bytes",
    "load",
    "load_collection",
    "read",
    "read_paths",
    "save",
    "split_text",
    "table_csv",
    "tu_zip",
]
