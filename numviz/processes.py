"""The one way to run work in a second process."""

import contextlib
import inspect
import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any, Literal, Self, TypeVar

from numviz.errors import InputError

T = TypeVar("T")
Cause = Literal["stopped", "timeout", "killed", "failed"]
log = logging.getLogger(__name__)

_ONE_QUIET_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "TQDM_DISABLE": "1",
}
_A_WEEK = 7 * 24 * 3600
_starting = threading.Lock()


class WorkerEnded(Exception):
    """The work has no result. It was `stopped` by us, met its `timeout`, was `killed` by another,
    as for want of memory, or `failed` with a traceback, which is in the log."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause)
        self.cause = cause


class Worker:
    """A process that runs one function at a time, and ends with this one, however that ends.

    Functions are named at the top of a module. They, their arguments and their results travel as
    pickles between our own two processes. An `InputError` is raised again on this side.
    """

    def __init__(self, *, niceness: int = 10, variables: Mapping[str, str] | None = None) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._cause: Cause | None = None
        settings = theirs, niceness, {**_ONE_QUIET_THREAD, **(variables or {})}
        self._process = context.Process(target=_serve, args=settings, daemon=True)
        with _without_main_module():
            self._process.start()
        theirs.close()

    @property
    def is_alive(self) -> bool:
        return self._cause is None and self._process.is_alive()

    def call(self, function: Callable[..., T], *args: Any, seconds: float | None = None) -> T:
        result: T
        (result,) = self.stream(function, *args, seconds=seconds)
        return result

    def stream(
        self,
        function: Callable[..., Any],
        *args: Any,
        seconds: float | None = None,
        silence: float | None = None,
    ) -> Iterator[Any]:
        """Yield what the function passes to `report`, and what it yields or returns.

        It times out after `seconds` in all, or after `silence` seconds without a value.
        """
        deadline = time.monotonic() + (seconds or _A_WEEK)
        try:
            self._pipe.send((function, args))
            while (left := deadline - time.monotonic()) > 0 and self._pipe.poll(
                min(left, silence or _A_WEEK)
            ):
                kind, value = self._pipe.recv()
                if kind == "done":
                    return
                if kind == "raised":
                    raise value
                yield value
            self._end("timeout")
        except (EOFError, OSError):
            self._end("killed")
        except GeneratorExit:  # What it sends from here on would answer the next call.
            self.stop()
            raise
        assert self._cause
        raise WorkerEnded(self._cause)

    def stop(self) -> None:
        """End the process at once. Any thread may call this."""
        self._end("stopped")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._pipe.close()

    def _end(self, cause: Cause) -> None:
        self._cause = self._cause or cause
        self._process.kill()
        self._process.join()


_to_parent: Any = None


def report(value: object) -> None:
    """In a worker, hand a value to `Worker.stream`. This serves where a callback cannot yield."""
    _to_parent.send(("value", value))


@contextlib.contextmanager
def _without_main_module() -> Iterator[None]:
    """A spawned process would import `__main__` again, which under Streamlit is the whole app."""
    with _starting:
        main, blank = sys.modules["__main__"], ModuleType("__main__")
        sys.modules["__main__"] = blank
        try:
            yield
        finally:
            if sys.modules["__main__"] is blank:
                sys.modules["__main__"] = main


def _serve(pipe: Any, niceness: int, variables: dict[str, str]) -> None:
    global _to_parent
    _to_parent = pipe
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which ends this.
    os.environ.update(variables)
    if hasattr(os, "nice"):
        os.nice(niceness)
    from tqdm import tqdm  # It reads the variables when it is imported.

    # tqdm's own lock is a named semaphore, which a killed worker would leave behind.
    tqdm.set_lock(threading.RLock())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, OSError):
        while True:
            pipe.send(_outcome(pipe.recv_bytes()))
    os._exit(0)  # Unloading torch takes a second.


def _outcome(task: bytes) -> tuple[str, Exception | None]:
    try:
        function, args = pickle.loads(task)
        result = function(*args)
        for value in result if inspect.isgenerator(result) else [result]:
            report(value)
    except InputError as error:
        return "raised", InputError(str(error))
    except Exception:
        log.exception("Work in a second process failed.")
        return "raised", WorkerEnded("failed")
    return "done", None


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
