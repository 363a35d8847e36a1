"""The worker process, and the messages that pass through its pipes.

A message is one line of JSON, followed by as many raw bytes as that line announces.
"""

import contextlib
import json
import os
import sys
import threading
from collections.abc import Iterator
from typing import IO, Any

from numviz.processes import start_module

Message = tuple[dict[str, Any], bytes]


def send(pipe: IO[bytes], fields: dict[str, Any], payload: bytes = b"") -> None:
    pipe.write(json.dumps([fields, len(payload)]).encode() + b"\n")
    pipe.write(payload)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message | None:
    """The next message, or None if the other side has gone, even in the middle of one."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        return None
    fields, size = json.loads(line)
    payload = pipe.read(size)
    return (fields, payload) if len(payload) == size else None


class Worker:
    """One run of `numviz.lab.jobs.worker`. It ends with this process, however that ends."""

    def __init__(self, seconds: float) -> None:
        self.timed_out = False
        self._timer = threading.Timer(seconds, self._time_out)
        self._timer.daemon = True
        self._process = start_module("numviz.lab.jobs.worker", _QUIET)
        _lower_priority(self._process.pid)

    def ask(self, fields: dict[str, Any], payload: bytes = b"") -> Iterator[Message]:
        """Hand over the task, and yield the answers until the worker ends or is stopped."""
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin and stdout
        self._timer.start()
        try:
            with contextlib.suppress(OSError):  # It was stopped before it had read the task.
                send(stdin, fields, payload)
            yield from iter(lambda: receive(stdout), None)
        finally:
            self._timer.cancel()
            self.stop()
            self._process.wait()
            stdout.close()
            with contextlib.suppress(OSError):
                stdin.close()

    def stop(self) -> None:
        self._process.kill()

    def _time_out(self) -> None:
        self.timed_out = True
        self.stop()


_QUIET = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "TQDM_DISABLE": "1",
}


def _lower_priority(pid: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, min(os.getpriority(os.PRIO_PROCESS, 0) + 10, 19))
