"""Compile the kernels in another process, so that the first start ever need not wait for them."""

import os
import subprocess
import sys
import threading
from functools import cache
from importlib import import_module
from pathlib import Path

from mdidm._transport._jit import cache_folder, is_ready
from mdidm._transport._kernels import solve_block
from mdidm._transport._pool import ProgressMeter

_LOAD = "import os, mdidm._transport._exact as e; getattr(os, 'nice', int)(10); e.load_kernels()"
_compiled = threading.Event()
_compiled.set()


def is_compiled() -> bool:
    """Return whether the exact solver can start without compiling."""
    return is_ready(solve_block)


@cache
def warm_up() -> None:
    """Start compiling if that is needed, and return at once. Meanwhile POT solves small jobs."""
    if "torch" not in sys.modules:  # or POT would import it: seconds, and hundreds of megabytes
        os.environ.setdefault("POT_BACKEND_DISABLE_PYTORCH", "1")
    if is_compiled() or cache_folder(solve_block) is None:
        return
    _compiled.clear()

    def compile_elsewhere() -> None:
        # A thread would hold the interpreter's lock. If this fails, the first use compiles.
        try:
            path = os.pathsep.join([str(Path(__file__).parents[2]), *sys.path])
            command = [sys.executable, "-P", "-c", _LOAD]
            with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path}):
                import_module("ot")
        finally:
            _compiled.set()

    threading.Thread(target=compile_elsewhere, name="mdidm-compiler", daemon=True).start()


def is_warming() -> bool:
    """Return whether `warm_up` is still at work."""
    return not _compiled.is_set()


def await_kernels(meter: ProgressMeter) -> None:
    """Wait for `warm_up`, in a way that the progress callback can stop."""
    while not _compiled.wait(0.2):
        meter.advance(0)


if hasattr(os, "register_at_fork"):  # a forked child has no thread that would end the wait
    os.register_at_fork(after_in_child=_compiled.set)
