"""Generated and built-in graphs, and the seeded streams that they are drawn from."""

from mdidm._generators._families import GENERATORS
from mdidm._generators._generate import EXAMPLES, example, generate
from mdidm._generators._sampling import (
    Stream,
    allot,
    among,
    below,
    branch,
    first_of_each,
    nearest,
    normal,
    pair_keys,
    propose_swaps,
    require_edges,
    stream,
)

__all__ = [
    "EXAMPLES",
    "GENERATORS",
    "Stream",
    "allot",
    "among",
    "below",
    "branch",
    "example",
    "first_of_each",
    "generate",
    "nearest",
    "normal",
    "pair_keys",
    "propose_swaps",
    "require_edges",
    "stream",
]
