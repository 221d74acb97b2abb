"""Where work runs: on this machine's threads, on a GPU, or on any executor, such as a Dask cluster's."""

import logging
import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Self, TypeVar

from orexis.core import VERSION
from orexis.core.errors import InputError, unknown
from orexis.core.store import Store
from orexis.core.threads import worker_count

Outcome = TypeVar("Outcome")

DEVICES = ("cpu", "cuda")
_SECONDS_TO_CONNECT = 10


@dataclass(frozen=True)
class Workers:
    """`count` is how many jobs can run at once, on the executor if there is one."""

    count: int
    executor: Executor | None = None
    device: str = "cpu"
    store: Store | None = None

    @classmethod
    def of(cls, workers: "Self | int | None") -> Self:
        return workers if isinstance(workers, cls) else cls(worker_count(workers))  # type: ignore[arg-type]

    @property
    def threads(self) -> int:
        """For work that stays on this machine."""
        return self.count if self.executor is None else min(self.count, worker_count(None))

    @property
    def callers(self) -> int:
        """Threads that hand out work. An executor gets a second job for each worker, to start on at once."""
        return self.count if self.executor is None else 2 * self.count

    def call(self, function: Callable[..., Outcome], *arguments: object, is_abandoned: Callable[[], bool]) -> Outcome:
        assert self.executor is not None
        future = None
        try:
            future = self.executor.submit(_run, VERSION, function, *arguments)
            while not wait([future], timeout=0.1).done:
                if is_abandoned():
                    future.cancel()
                    raise CancelledError
            return future.result()
        except Exception as error:
            is_broken = future is None or isinstance(error, BrokenExecutor | ImportError | pickle.PickleError)
            if is_broken or _is_dasks(error):
                raise InputError(f"The executor's workers failed: {type(error).__name__}: {error}") from error
            raise


@contextmanager
def worker_pool(
    workers: int | None, executor: Executor | None = None, cluster: str | None = None, device: str = "cpu"
) -> Iterator[Workers]:
    """`cluster` is a Dask scheduler's address. A Dask client serves as an executor."""
    if (name := str(device).casefold()) not in DEVICES:
        raise unknown("device", str(device), DEVICES)
    if (executor is not None) + (cluster is not None) + (name != "cpu") > 1:
        raise InputError("Choose one of an executor, a cluster and a GPU.")
    if name == "cuda" and find_spec("numba_cuda") is None:
        raise InputError("The device cuda needs an NVIDIA GPU, and Numba's CUDA target: pip install 'orexis[cuda]'.")
    count = worker_count(workers)
    with ExitStack() as stack:
        given: Any = executor if cluster is None else stack.enter_context(_connected(cluster))
        if hasattr(given, "get_executor"):
            if not (size := sum(given.nthreads().values())):
                logging.getLogger("orexis").info("The cluster has no workers yet. Waiting for some.")
            given = given.get_executor(pure=False)
        elif given is not None and not hasattr(given, "submit"):
            raise InputError(f"An executor needs a submit method, as in concurrent.futures, unlike {given!r}.")
        else:
            size = getattr(given, "_max_workers", 0)
        yield Workers(size if size and workers is None else count, given, name)


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'orexis[cluster]'.") from None
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}: {error}") from None


def _run(version: str, function: Callable[..., Outcome], *arguments: object) -> Outcome:
    if version != VERSION:
        raise InputError(f"A worker has Orexis {VERSION}, and this machine {version}. Install the same on all.")
    return function(*arguments)


def _is_dasks(error: Exception) -> bool:
    return type(error).__module__.startswith("distributed.")
