"""The graphs and the model that whoever started the app handed to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mdidm._graphs import Collection
from mdidm._models import Model
from mdidm._ui._visitor import known_visitor


@dataclass(frozen=True, eq=False)
class Hosted:
    """`files` are those that the command line read the graphs from.

    `code` has the objects that the host gave, "model", "transform" and "forward", each with its
    MODULE:NAME, or with "" if it came through `explore`.
    """

    graphs: Collection | None = None
    model: Model | None = None
    files: tuple[str, ...] = ()
    code: Mapping[str, str] = field(default_factory=dict)
    fixed_features: bool = False


#: By the visitor's `host`. `mdidm app` sets none, and uses the empty key.
HOSTS: dict[str, Hosted] = {}


def hosted() -> Hosted | None:
    """What this visitor's server was started on, if anything."""
    who = known_visitor()
    return HOSTS.get(who.host if who else "")
