"""The graphs and the model that whoever started the app handed to it."""

from dataclasses import dataclass

import streamlit as st

from mdidm._graphs import Collection
from mdidm._models import Model

#: One process can serve several calls of `explore`, each of which marks its requests with this.
HOST_HEADER = "x-mdidm-host"


@dataclass(frozen=True, eq=False)
class Hosted:
    """`files` and `spec` say where the command line took the graphs and the model from."""

    graphs: Collection | None = None
    model: Model | None = None
    files: tuple[str, ...] = ()
    spec: str = ""
    bare: bool = False  # whether the model came as a torch module, without `pyg_model`


#: By the value of the header. `mdidm app` sets none, and uses the empty key.
HOSTS: dict[str, Hosted] = {}


def hosted() -> Hosted | None:
    """What this visitor's server was started on, if anything."""
    return HOSTS.get(st.context.headers.get(HOST_HEADER, ""))
