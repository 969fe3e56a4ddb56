"""Independent pieces of work, shared among this machine's cores or a Dask cluster. Where they run changes no result."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from .dask_cluster import DaskCluster

T = TypeVar("T")

MEMORY = 1500 * 2**20
"""Bytes that this machine's workers may take together."""

_cluster: ContextVar["DaskCluster | None"] = ContextVar("cluster", default=None)
_pooled: ContextVar[bool] = ContextVar("pooled", default=False)
_thread_limits: list[Any] = []
_running: list[object] = []
_thread_limits_lock = Lock()


@contextmanager
def cluster(scheduler: str | None, patience: float = 30) -> Iterator[None]:
    """Within it, features, folds, searches and placements run on the Dask cluster at ``scheduler``.

    None leaves them where they are. It gives up after ``patience`` seconds without a worker.
    """
    if scheduler is None:
        yield
        return
    from .dask_cluster import connected

    with connected(scheduler, patience) as joined:
        token = _cluster.set(joined)
        try:
            yield
        finally:
            _cluster.reset(token)


def spread(calls: Iterable[Callable[[], T]], jobs: int, threads: bool = False) -> Iterator[T]:
    """The calls' results, in order. ``jobs`` and ``threads`` say how this machine runs them if there is no cluster."""
    calls = (partial(_on_one_thread, call) for call in calls)
    if joined := _cluster.get():
        return joined.results(calls)
    if jobs == 1:
        return (call() for call in calls)
    from joblib import Parallel, delayed

    _pooled.set(_pooled.get() or not threads)
    results: Any = Parallel(jobs, prefer="threads" if threads else None, return_as="generator")(
        delayed(call)() for call in calls
    )
    return results


def affordable_jobs(jobs: int, bytes_each: int) -> int:
    """Unless the user says how many, as many as there are cores and memory for."""
    from joblib import effective_n_jobs

    return jobs if jobs > 0 else min(effective_n_jobs(jobs), max(1, MEMORY // bytes_each))


def from_disk(read: Callable[[], T]) -> Callable[[], T]:
    """``read``, for a worker to call. A cluster does not share this disk, so for one the reading is done now."""
    return partial(_given, read()) if _cluster.get() else read


def dismiss_workers() -> None:
    """Ends this machine's worker processes, which would otherwise hold their memory for five idle minutes."""
    if _pooled.get():
        from joblib.externals.loky import get_reusable_executor

        _pooled.set(False)
        get_reusable_executor(reuse=True).shutdown()


def _given(value: T) -> T:
    return value


def _on_one_thread(call: Callable[[], T]) -> T:
    """With one thread BLAS adds in one order, so a model's bytes do not depend on the number of cores.

    The limit holds for the whole process, where calls may overlap: only the last to end lifts it.
    """
    from threadpoolctl import threadpool_limits

    with _thread_limits_lock:
        _thread_limits.append(threadpool_limits(1))
        _running.append(call)
    try:
        return call()
    finally:
        with _thread_limits_lock:
            _running.remove(call)
            while _thread_limits and not _running:
                _thread_limits.pop().restore_original_limits()
