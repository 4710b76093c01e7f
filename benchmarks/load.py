"""A class on one server: `python -m benchmarks.load [--visitors 30] [--seconds 60]`.

It starts `mdidm app` on loopback. Each visitor holds a WebSocket session, as a browser does, moves
a lesson's control every five seconds or so, and now and then goes on to the next lesson. In the
second phase one more visitor computes PROTEINS's matrix. Drawing in a browser is not counted.
"""

import argparse
import asyncio
import random
import shutil
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Subprotocol

from benchmarks._common import data_file, print_table
from mdidm._recipes._links import encode_link
from mdidm._ui.lessons._registry import LESSONS
from tests.app.driving import serving


@dataclass
class Phase:
    name: str
    updates: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    memory: list[int] = field(default_factory=list)

    def row(self) -> list[str]:
        times = (f"{t:.2f} s" for t in np.percentile(self.updates, [50, 95, 100]))
        sizes = max(self.memory), self.memory[len(self.memory) // 2], self.memory[-1]
        counts = f"{len(self.updates):,}", str(len(self.errors))
        return [self.name, *counts, *times, *(f"{size / 1e6:,.0f} MB" for size in sizes)]


class Session:
    """The browser's side of Streamlit's protocol."""

    def __init__(self, socket: ClientConnection, page: str, query: str, phase: Phase) -> None:
        self.socket, self.page, self.query, self.phase = socket, page, query, phase
        self.elements: list[Any] = []

    async def run(self, *changes: WidgetState) -> float:
        """Ask for a run, and return the seconds until its last element has arrived."""
        request, start, self.elements = BackMsg(), time.perf_counter(), []
        request.rerun_script.page_name, request.rerun_script.query_string = self.page, self.query
        request.rerun_script.widget_states.widgets.extend(changes)
        await self.socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(await self.socket.recv(decode=False))
            if message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            if message.delta.HasField("new_element"):
                self.elements.append(element := message.delta.new_element)
                failed = element.HasField("exception") or 'role="alert"' in element.html.body
                if failed or "went wrong" in element.alert.body:
                    self.phase.errors.append(str(element))
            finished = message.HasField("script_finished")
            if finished and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return time.perf_counter() - start

    def has_chart(self) -> bool:
        return any(element.HasField("plotly_chart") for element in self.elements)

    def press(self, label: str) -> WidgetState:
        button = next(e.button for e in self.elements if e.button.label == label)
        return WidgetState(id=button.id, trigger_value=True)

    def move_a_control(self, rng: random.Random) -> WidgetState:
        widgets = (w for e in self.elements for w in (e.slider, e.button_group))
        widget = rng.choice([w for w in widgets if "widget:lesson." in w.id])
        state = WidgetState(id=widget.id)
        if hasattr(widget, "min"):
            state.double_array_value.data.append(rng.randint(int(widget.min), int(widget.max)))
        else:
            state.string_array_value.data.append(rng.choice(widget.options).content)
        return state


def connection(address: str) -> connect:
    url = address.replace("http", "ws", 1) + "/_stcore/stream"
    return connect(url, subprotocols=[Subprotocol("streamlit")], max_size=None, proxy=None)


async def student(address: str, phase: Phase, seconds: float, seed: str) -> None:
    rng, slugs, end = random.Random(seed), list(LESSONS), time.monotonic() + seconds
    await asyncio.sleep(rng.uniform(0, 5))
    async with connection(address) as socket:
        session = Session(socket, "lessons", f"lesson={rng.choice(slugs)}", phase)
        phase.updates.append(await session.run())
        while time.monotonic() < end:
            await asyncio.sleep(rng.uniform(3, 7))
            if rng.random() < 0.15:
                session.query = f"lesson={rng.choice(slugs)}"
                phase.updates.append(await session.run())
            else:
                phase.updates.append(await session.run(session.move_a_control(rng)))
            if not session.has_chart():
                phase.errors.append(f"No picture at {session.query}")


async def researcher(address: str, phase: Phase, depth: int) -> None:
    settings = {"collection.kind": "dataset", "collection.dataset": "PROTEINS", "depth": depth}
    query = "s=" + encode_link(settings | {"distances": ["mean-didm"]})
    async with connection(address) as socket:
        session = Session(socket, "map", query, phase)
        await session.run()
        took = await session.run(session.press("Start"))
        print(f"PROTEINS's matrix at depth {depth} took {took:.0f} s.")


async def watch(phase: Phase) -> None:
    (server,) = psutil.Process().children()
    while True:
        phase.memory.append(server.memory_info().rss)
        await asyncio.sleep(0.25)


async def measure(address: str, name: str, visitors: int, seconds: float, heavy: bool) -> Phase:
    phase = Phase(name)
    watcher = asyncio.create_task(watch(phase))
    jobs = [student(address, phase, seconds, f"{name} {k}") for k in range(visitors)]
    jobs += [researcher(address, phase, 2)] if heavy else []
    results = await asyncio.wait_for(asyncio.gather(*jobs, return_exceptions=True), seconds + 300)
    phase.errors += [repr(result) for result in results if result is not None]
    watcher.cancel()
    return phase


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--visitors", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=60, help="of each phase")
    arguments = parser.parse_args()
    plan = ("Fresh server", False), ("With PROTEINS's matrix", True), ("Afterwards", False)
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache", "tu")
        cache.mkdir(parents=True)
        shutil.copy(data_file("PROTEINS"), cache)
        with serving(folder) as address:
            phases = [
                asyncio.run(measure(address, name, arguments.visitors, arguments.seconds, heavy))
                for name, heavy in plan
            ]
    memory = "Memory: peak", "midway", "at the end"
    header = "Phase", "Updates", "Errors", "Median", "95%", "Slowest", *memory
    print_table(header, (phase.row() for phase in phases))
    if errors := [error for phase in phases for error in phase.errors]:
        raise SystemExit("\n".join(errors[:10]))


if __name__ == "__main__":
    main()
