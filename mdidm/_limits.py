"""Size limits, which a host can lower through the environment."""

import os
from pathlib import Path

import psutil

from mdidm._errors import InputError

MB = 1_000_000

#: Squares and products of anything smaller stay finite through ten layers.
LARGEST = 1e100


def _limit(variable: str, default: int) -> int:
    text = os.environ.get(variable, "").strip()
    if not text:
        return default
    if not text.isdecimal() or int(text) < 1:
        raise InputError(f"{variable} must be a positive whole number, not {text!r}.")
    return min(int(text), default)


def upload_bytes() -> int:
    return _limit("MDIDM_MAX_UPLOAD_MB", 50) * MB


def unpacked_bytes() -> int:
    return _limit("MDIDM_MAX_UNPACKED_MB", 500) * MB


def app_nodes() -> int:
    return _limit("MDIDM_MAX_NODES", 5000)


def app_graphs() -> int:
    return _limit("MDIDM_MAX_GRAPHS", 5000)


def max_depth() -> int:
    return _limit("MDIDM_MAX_DEPTH", 10)


def cache_bytes() -> int:
    return _limit("MDIDM_CACHE_MB", 400) * MB


def workspace_bytes() -> int:
    return _limit("MDIDM_WORKSPACE_MB", 200) * MB


def threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _limit("MDIDM_THREADS", cores or 1)


def _free_memory() -> int:
    free = int(psutil.virtual_memory().available)
    try:  # a container's limit is invisible to psutil
        limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
    except (OSError, ValueError):
        return free
    return min(free, limit - int(psutil.Process().memory_info().rss))


def require_memory(needed: float, what: str, advice: str) -> None:
    """Refuse work whose arrays would not fit, before they are allocated."""
    if needed < 50 * MB:  # asking the system costs more than most small jobs
        return
    free = _free_memory()
    if needed > free:
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory and {free / 1e9:,.1f} GB is "
            f"free. {advice}"
        )
