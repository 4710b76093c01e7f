"""Readers from bytes to graphs, writers, and the download of TU data sets."""

from mdidm._io._download import KNOWN, fetch_tu
from mdidm._io._files import Source, blame
from mdidm._io._load import PASTED, load, load_collection, read_paths
from mdidm._io._predictions import read_output_table, read_predictions
from mdidm._io._read import OPTIONS, Import, describe, read
from mdidm._io._write import SUFFIXES, graph_bytes, save, table_csv, tu_zip

__all__ = [
    "KNOWN",
    "OPTIONS",
    "PASTED",
    "SUFFIXES",
    "Import",
    "Source",
    "blame",
    "describe",
    "fetch_tu",
    "graph_bytes",
    "load",
    "load_collection",
    "read",
    "read_output_table",
    "read_paths",
    "read_predictions",
    "save",
    "table_csv",
    "tu_zip",
]
