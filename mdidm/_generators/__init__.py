"""Generated and built-in graphs, and the seeded streams that they are drawn from."""

from mdidm._generators._families import GENERATORS
from mdidm._generators._generate import EXAMPLES, example, generate
from mdidm._generators._sampling import (
    Stream,
    apportion,
    below,
    first_of_each,
    isin_sorted,
    normal,
    pair_keys,
    propose_swaps,
    require_edges,
    round_half_up,
    stream,
    substream,
)

__all__ = [
    "EXAMPLES",
    "GENERATORS",
    "Stream",
    "apportion",
    "below",
    "example",
    "first_of_each",
    "generate",
    "isin_sorted",
    "normal",
    "pair_keys",
    "propose_swaps",
    "require_edges",
    "round_half_up",
    "stream",
    "substream",
]
