"""Size limits, which a host can lower through the environment."""

import math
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
    return _limit("MDIDM_MAX_GRAPHS", 50_000)


def matrix_graphs() -> int:
    """Return the size of the sample for views that need the distance of every pair."""
    return min(_limit("MDIDM_MAX_MATRIX", 5000), app_graphs())


def max_depth() -> int:
    return _limit("MDIDM_MAX_DEPTH", 10)


def cache_bytes() -> int:
    return _limit("MDIDM_CACHE_MB", 400) * MB


def workspace_bytes() -> int:
    return _limit("MDIDM_WORKSPACE_MB", 200) * MB


def store_bytes() -> int:
    """Return how much the app keeps of all visitors' uploads together."""
    return _limit("MDIDM_STORE_MB", 1000) * MB


def keep_seconds() -> int:
    """Return how long uploads are kept after a browser's last tab has closed."""
    return _limit("MDIDM_KEEP_MINUTES", 24 * 60) * 60


def job_bytes() -> int:
    """Return the working memory that is allowed for all the app's running jobs."""
    total = min(psutil.virtual_memory().total, _container_bytes())
    return _limit("MDIDM_JOBS_MB", int(0.6 * total / MB)) * MB


def threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _limit("MDIDM_THREADS", cores or 1)


def _container_bytes() -> float:
    try:  # a container's limit is invisible to psutil
        return int(Path("/sys/fs/cgroup/memory.max").read_text())
    except (OSError, ValueError):
        return math.inf


def _free_memory() -> float:
    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available, _container_bytes() - used.rss]
    if hasattr(process, "rlimit"):
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            free.append(address_space - used.vms)
    return max(0.0, float(min(free)))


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
