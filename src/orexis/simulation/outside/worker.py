"""A process that lives one life at a time, and can be ended whatever its learner is doing.

A pool won't do. One death breaks all of a pool's work, a hung task can't be stopped, and a cluster's workers, being
daemons, may not start one.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

BEGUN = "begun"
_HAS_GROUPS = os.name == "posix"
_THREAD_COUNTS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")


class GoneError(Exception):
    """The process has ended. The message says how."""


class Worker:
    """It leads a process group, so that whatever a learner starts ends with it. `folders` hold modules to import."""

    def __init__(self, folders: Sequence[str]) -> None:
        # Only this process holds the other end of the lifeline, which therefore closes when it ends, however it does.
        lifeline, self._lifeline = os.pipe()
        paths = os.pathsep.join(each or os.curdir for each in (*sys.path, *folders))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(lifeline)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={f"{each}_NUM_THREADS": "1" for each in _THREAD_COUNTS} | dict(os.environ, PYTHONPATH=paths),
            pass_fds=[lifeline] * _HAS_GROUPS,
            start_new_session=_HAS_GROUPS,
        )
        os.close(lifeline)
        self._answers: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message: object) -> None:
        assert self._process.stdin is not None
        with suppress(OSError):  # `receive` says how it ended
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def receive(self, seconds: float) -> Any:
        """Its next message, or None if there is none so soon."""
        was_alive = self.is_alive
        with suppress(Empty):
            return self._answers.get(timeout=seconds)
        if was_alive:
            return None
        code = self._process.returncode
        raise GoneError(f"exited with status {code}" if code >= 0 else f"was ended by signal {-code}")

    def end(self) -> None:
        assert self._process.stdin is not None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL) if _HAS_GROUPS else self._process.kill()
        self._process.wait()
        os.close(self._lifeline)
        with suppress(OSError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as answers, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._answers.put(pickle.load(answers))


def _serve(lifeline: int) -> None:
    if _HAS_GROUPS and os.fork() == 0:  # a process, since a thread can't run while a hung learner holds the GIL
        os.closerange(0, 3)
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a learner prints goes to standard error
    sys.stdout = sys.stderr

    from orexis.simulation.outside.life import Outcome, live
    from orexis.worlds.mistakes import raised

    def answer(message: object) -> None:
        pickle.dump(message, answers)
        answers.flush()

    while orders.peek(1):
        packed, job, is_recorded = pickle.load(orders)
        try:
            task = pickle.loads(packed)  # anew, so that no life inherits another's state
        except Exception as error:
            answer(Outcome(None, raised("Loading the task in another process", error)))
        else:
            answer(BEGUN)
            answer(live(task, job, is_recorded))


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
