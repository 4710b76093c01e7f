"""A class on one server: `python -m benchmarks.load [--visitors 100] [--period 5] [--seconds 20]`.

It starts this tree's app on loopback, and then the first release's. Each visitor holds a WebSocket
session on Compare, as a browser does, with a graph of her own, and moves a slider once in
each period, or as soon as the last move is answered if that takes longer. Drawing is not counted.
"""

import argparse
import asyncio
import random
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Subprotocol

from benchmarks._common import print_table, released_tree
from mdidm._recipes import encode_link, generated
from tests.app.driving import ROOT, serving


class Session:
    """The browser's side of Streamlit's protocol."""

    def __init__(self, socket: ClientConnection, query: str) -> None:
        self._socket, self._query = socket, query
        self._kept: dict[str, Any] = {}  # large messages, which the server sends once
        self._deltas: list[Any] = []

    async def run(self, change: WidgetState | None = None, fragment: str = "") -> None:
        """Ask for a run, and wait until its last element has arrived. An error on show raises."""
        request, self._deltas = BackMsg(), []
        request.rerun_script.query_string, request.rerun_script.fragment_id = self._query, fragment
        request.rerun_script.widget_states.widgets.extend([change] if change else [])
        request.rerun_script.cached_message_hashes.extend(self._kept)
        await self._socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(await self._socket.recv(decode=False))
            message = self._kept.get(message.ref_hash, message)
            if message.metadata.cacheable:
                self._kept = dict([*self._kept.items(), (message.hash, message)][-8:])
            if message.HasField("page_info_changed"):
                self._query = message.page_info_changed.query_string
            if message.delta.HasField("new_element"):
                self._deltas.append(message.delta)
                element = message.delta.new_element
                if element.html.body.startswith('<div role="alert"') or element.HasField("alert"):
                    raise RuntimeError(str(element))
            finished = message.HasField("script_finished")
            if finished and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return

    def has_numbers(self) -> bool:
        return any(
            element.html.body.startswith('<div class="tiles"><div')
            or r"\"tiles\":[{" in element.bidi_component.json
            for element in (delta.new_element for delta in self._deltas)
        )

    async def numbers(self) -> None:
        """Press Start if asked to, and look again, as a browser does, until the distances show."""
        while not self.has_numbers():
            buttons = (delta.new_element.button for delta in self._deltas)
            if start := next((button for button in buttons if button.label == "Start"), None):
                await self.run(WidgetState(id=start.id, trigger_value=True))
            else:
                await asyncio.sleep(0.5)
                await self.run()

    async def slide(self, label: str, value: float) -> None:
        delta = next(delta for delta in self._deltas if delta.new_element.slider.label == label)
        state = WidgetState(id=delta.new_element.slider.id)
        state.double_array_value.data.append(value)
        await self.run(state, delta.fragment_id)
        await self.numbers()


@asynccontextmanager
async def opened(address: str, settings: dict[str, Any]) -> AsyncIterator[Session]:
    """A new visitor to Compare, once her distances are on show."""
    url, protocols = address.replace("http", "ws", 1), [Subprotocol("streamlit")]
    options: Any = {"max_size": None, "proxy": None, "open_timeout": 120, "ping_interval": None}
    async with connect(f"{url}/_stcore/stream", subprotocols=protocols, **options) as socket:
        session = Session(socket, f"s={encode_link(settings)}" if settings else "")
        await session.run()
        await session.numbers()
        yield session


def trees() -> Iterator[tuple[str, Path]]:
    yield "this tree", ROOT
    with released_tree() as folder:
        yield "c01d46a", folder


@contextmanager
def server(tree: Path, environment: Mapping[str, str]) -> Iterator[tuple[str, psutil.Process]]:
    """A tree's app on loopback: its address and its process."""
    variables = {"PYTHONPATH": str(tree), **environment}
    with tempfile.TemporaryDirectory() as folder, serving(folder, environment=variables) as address:
        (process,) = psutil.Process().children()
        yield address, process


async def measure(
    address: str, process: psutil.Process, count: int, period: float, seconds: float
) -> list[float]:
    """Updates a second, the median and 95% of their times, processor seconds each, and bytes."""
    seated, door, waits = asyncio.Barrier(count + 1), asyncio.Semaphore(3), []
    closing = float("inf")

    async def visitor(seed: int) -> None:
        shares = random.Random(seed).sample(range(1, 100), 99)
        await door.acquire()
        async with opened(address, {"a": generated("block-model", seed)}) as session:
            door.release()
            await seated.wait()
            await asyncio.sleep(period * seed / count)
            while (start := time.perf_counter()) < closing:
                await session.slide("Share of edges", shares.pop() / 100)
                waits.append((time.perf_counter(), time.perf_counter() - start))
                await asyncio.sleep(min(start + period, closing) - time.perf_counter())

    async with asyncio.TaskGroup() as group:
        for seed in range(count):
            group.create_task(visitor(seed))
        await seated.wait()
        # The first period only gets everybody going.
        closing = time.perf_counter() + period + seconds
        before = sum(process.cpu_times()[:2])
    ends, times = np.array(waits).T
    # To the last answer: an overloaded server gives most of its answers after closing time.
    rate = len(times) / (ends.max() - (ends - times).min())
    work = (sum(process.cpu_times()[:2]) - before) / len(times)
    return [rate, *np.percentile(times, [50, 95]), work, process.memory_info().rss]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--visitors", type=int, default=100)
    parser.add_argument("--period", type=float, default=5, help="seconds between her changes")
    parser.add_argument("--seconds", type=float, default=20)
    arguments, rates = parser.parse_args(), []

    def rows() -> Iterator[list[str]]:
        for name, tree in trees():
            with server(tree, {}) as (address, process):
                work = measure(
                    address, process, arguments.visitors, arguments.period, arguments.seconds
                )
                rate, *times, each, memory = asyncio.run(asyncio.wait_for(work, 900))
            rates.append(rate)
            cost = f"{1000 * each:.0f} ms", f"{memory / 1e6:,.0f} MB"
            yield [name, f"{rate:.1f}", *(f"{seconds:.2f} s" for seconds in times), *cost]

    print_table(["App", "Updates a second", "Median", "95%", "Processor each", "Memory"], rows())
    asked = arguments.visitors / arguments.period
    print(
        f"\n{rates[0] / rates[1]:.1f} times the updates. The visitors ask for {asked:g} a second."
    )


if __name__ == "__main__":
    main()
