"""A class on one server: `python -m benchmarks.load [--visitors 100] [--period 4] [--seconds 20]`.

It starts the app on loopback. Each visitor holds a WebSocket session on Compare and sends what a
browser sends. She has a graph of her own, and changes it once in each period, or as soon as the
last change is answered. Drawing is not counted. The baseline is a change that reruns the page.
"""

import argparse
import asyncio
import itertools
import json
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Subprotocol

from benchmarks._common import print_table
from mdidm._recipes import encode_link
from tests.app.driving import serving

_CHANGES = ("Sparsify", "Feature noise", "Add random edges", "Add hubs", "Scale weights")
#: The browser leaves graphs with more nodes than this to the server.
_LARGE = 300


class Session:
    """The browser's side of Streamlit's protocol, and of the view's route."""

    def __init__(self, socket: ClientConnection, query: str) -> None:
        self._socket = socket
        self._query = query
        self._number = 0
        self._kept: dict[str, Any] = {}  # large messages, which the server sends once
        self._deltas: list[Any] = []

    async def run(self, change: WidgetState | None = None) -> None:
        """Ask for a run, and wait until its last element has arrived. An error on show raises."""
        self._deltas = []
        request = BackMsg()
        request.rerun_script.query_string = self._query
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

    @property
    def _delivery(self) -> Any:
        """What the last run sent to the view."""
        texts = (delta.new_element.bidi_component.json for delta in self._deltas)
        return json.loads(json.loads(next(filter(None, texts))))

    async def _request(self, method: str, body: bytes = b"") -> bytes:
        host, port = self._socket.remote_address
        reader, writer = await asyncio.open_connection(host, port)
        head = f"{method} /mdidm-view HTTP/1.0\r\nHost: {host}\r\nContent-Length: {len(body)}"
        writer.write(f"{head}\r\n\r\n".encode() + body)
        status, _, answer = (await reader.read()).partition(b"\r\n\r\n")
        writer.close()
        if status.split()[1] != b"200":
            raise RuntimeError(status.decode())
        return answer

    async def ask(self, want: str, **changes: Any) -> None:
        """Ask the route as the view does, until it has the answer."""
        delivery = self._delivery
        self._number += 1
        question = {key: delivery[key] for key in ("token", "subject")}
        question |= {"want": want, "state": delivery["scene"]["state"] | changes}
        question |= {"number": self._number, "order": "start"}
        answer: dict[str, Any] = {"waiting": True}
        while "waiting" in answer:
            answer = json.loads(await self._request("POST", json.dumps(question).encode()))
        if "error" in answer:
            raise RuntimeError(answer["error"])

    async def arrive(self) -> None:
        """Open the page, and wait for all that its distances need."""
        await self.run()
        await self._request("GET")
        if len(self._delivery["scene"]["graphs"][0]["ids"]) > _LARGE:
            await self.ask("distances")

    async def follow_up(self) -> None:
        """Ask for what the view fetches once its distances are on show, and a pointer is on it."""
        if self._delivery["scene"]["slider"]["isSmall"]:
            await self.ask("scale")
            await self.ask("stops")

    async def choose(self, turn: int) -> None:
        """Choose another perturbation in the sidebar, which makes a new graph B."""
        boxes = (delta.new_element.selectbox for delta in self._deltas)
        box = next(box for box in boxes if box.label == "Change")
        await self.run(WidgetState(id=box.id, string_value=_CHANGES[turn % len(_CHANGES)]))
        await self.follow_up()

    async def slide(self, turn: int) -> None:
        """Set the fraction of rewired edges. An edit sends the same request."""
        await self.ask("record", strength=(37 * turn % 99 + 1) / 100)


@asynccontextmanager
async def opened(address: str, settings: dict[str, Any]) -> AsyncIterator[Session]:
    """Yield a new visitor to Compare, once her distances are on show."""
    url = address.replace("http", "ws", 1)
    protocols = [Subprotocol("streamlit")]
    options: Any = {"max_size": None, "proxy": None, "open_timeout": 120, "ping_interval": None}
    async with connect(f"{url}/_stcore/stream", subprotocols=protocols, **options) as socket:
        session = Session(socket, f"s={encode_link(settings)}" if settings else "")
        await session.arrive()
        yield session


def own_graph(name: str, seed: int, **params: Any) -> dict[str, Any]:
    """Return the recipe of a generated graph."""
    return {"version": 2, "source": {"generator": name, "seed": seed, "params": params}}


@contextmanager
def server(**environment: str) -> Iterator[tuple[str, psutil.Process]]:
    """Serve the app on loopback, and yield its address and its process."""
    others = set(psutil.Process().children())
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(folder, environment=environment) as address,
    ):
        (process,) = set(psutil.Process().children()) - others
        yield address, process


def _row(waits: list[float], processor: float) -> list[str]:
    times = (f"{seconds:.2f} s" for seconds in np.percentile(waits, [50, 95]))
    return [*times, f"{1000 * processor / len(waits):.0f} ms"]


def _used(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


async def rush(address: str, process: psutil.Process, count: int) -> list[str]:
    """Everybody opens the app within ten seconds, after one visitor has warmed it up."""
    async with opened(address, {}) as first:
        await first.follow_up()
    while process.cpu_percent(0.5) > 10:  # it may still be compiling
        pass
    waits: list[float] = []

    async def visitor(delay: float) -> None:
        await asyncio.sleep(delay)
        start = time.perf_counter()
        async with opened(address, {}) as session:
            waits.append(time.perf_counter() - start)
            await session.follow_up()

    before = _used(process)
    await asyncio.gather(*(visitor(10 * place / count) for place in range(count)))
    return _row(waits, _used(process) - before)


async def lecture(
    address: str,
    process: psutil.Process,
    change: Callable[[Session, int], Awaitable[None]],
    arguments: argparse.Namespace,
) -> list[str]:
    """Everybody makes a change in each period."""
    count = arguments.visitors
    seated = asyncio.Barrier(count + 1)
    door = asyncio.Semaphore(3)
    waits: list[float] = []
    closing = float("inf")

    async def visitor(seed: int) -> None:
        await door.acquire()
        async with opened(address, {"a": own_graph("block-model", seed)}) as session:
            await session.follow_up()
            door.release()
            await seated.wait()
            await asyncio.sleep(arguments.period * seed / count)
            for turn in itertools.count(seed):
                if (start := time.perf_counter()) >= closing:
                    break
                await change(session, turn)
                waits.append(time.perf_counter() - start)
                await asyncio.sleep(min(start + arguments.period, closing) - time.perf_counter())

    async with asyncio.TaskGroup() as group:
        for seed in range(count):
            group.create_task(visitor(seed))
        await seated.wait()
        closing = time.perf_counter() + arguments.seconds
        before = _used(process)
    return _row(waits, _used(process) - before)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--visitors", type=int, default=100)
    parser.add_argument("--period", type=float, default=4, help="seconds between her changes")
    parser.add_argument("--seconds", type=float, default=20)
    arguments = parser.parse_args()

    def rows() -> Iterator[list[str]]:
        changes = {
            "move a slider, or edit": Session.slide,
            "choose another perturbation": Session.choose,
        }
        with server() as (address, process):
            work = rush(address, process, arguments.visitors)
            yield ["open the app", *asyncio.run(asyncio.wait_for(work, 900))]
            for what, change in changes.items():
                work = lecture(address, process, change, arguments)
                yield [what, *asyncio.run(asyncio.wait_for(work, 900))]

    print_table(["The visitors", "Median wait", "95%", "Processor each"], rows())


if __name__ == "__main__":
    main()
