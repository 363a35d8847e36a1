"""Downloading a model, once a visitor has seen its size and said so.

GET tells how a download stands, PUT starts it and DELETE cancels it. The cache belongs to all
visitors, so they all see the same download. Only the operator's listed models are fetched.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from numviz import model_files
from numviz.errors import InputError, quoted
from numviz.processes import Worker, WorkerEnded
from numviz.tokenizers import hub

STALL_SECONDS = 60
State = Literal["measuring", "offered", "waiting", "fetching"]
# Plain HTTP writes as it goes, so the cache's size is the progress.
_VARIABLES = {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
_measuring = ThreadPoolExecutor(1, thread_name_prefix="numviz-model-sizes")
_fetching = ThreadPoolExecutor(1, thread_name_prefix="numviz-model-files")


class Download:
    def __init__(self, model: str, weights: bool) -> None:
        self.model, self.weights = model, weights
        self.patterns = model_files.TOKENIZER.patterns + model_files.WEIGHTS.patterns * weights
        self.state: State = "offered"
        self.message, self.fetched = "", 0
        self.size: int | None = None
        self._worker: Worker | None = None
        self._attempt = 0
        self._lock = threading.Lock()

    def status(self) -> dict[str, Any]:
        if self.state not in ("waiting", "fetching") and hub.is_here(self.model, self.weights):
            return {"state": "here"}
        if not self._attempt:
            self._begin("measuring", _measuring, self._measure)
        return {name: getattr(self, name) for name in ("state", "message", "fetched", "size")}

    def start(self) -> None:
        if self.state not in ("waiting", "fetching"):
            self._begin("waiting", _fetching, self._fetch)

    def cancel(self, message: str = "The download was cancelled.") -> None:
        with self._lock:
            self._end_attempt("offered", message)

    def _begin(self, state: State, thread: ThreadPoolExecutor, work: Callable[..., None]) -> None:
        with self._lock:
            self._end_attempt(state, "")
            thread.submit(self._run, self._attempt, work)

    def _end_attempt(self, state: State, message: str) -> None:
        self._attempt += 1
        if self._worker:
            self._worker.stop()
        self.state, self.message, self.fetched, self._worker = state, message, 0, None

    def _run(self, attempt: int, work: Callable[[Worker], None]) -> None:
        with self._lock:
            if attempt != self._attempt:
                return
            worker = self._worker = Worker(variables=_VARIABLES)
            if self.state == "waiting":
                self.state = "fetching"
        message = "The download failed. The server's log says why."
        try:
            work(worker)
            message = ""
        except InputError as error:
            message = str(error)
        except WorkerEnded as ended:
            if ended.cause == "timeout":
                message = f"The Hugging Face hub sent nothing for {STALL_SECONDS} seconds."
            elif ended.cause == "killed":
                message = "The process that downloads was killed, perhaps for want of memory."
        finally:
            with self._lock:
                if attempt == self._attempt:
                    self._end_attempt("offered", message)

    def _measure(self, worker: Worker) -> None:
        measure = model_files.size_to_fetch
        self.size = worker.call(measure, self.model, self.patterns, seconds=STALL_SECONDS)

    def _fetch(self, worker: Worker) -> None:
        others = model_files.unfinished_files(self.model)
        try:
            steps = model_files.fetch_in_steps, self.model, self.patterns
            for progress in worker.stream(*steps, silence=STALL_SECONDS):
                self.fetched, self.size = progress
        finally:
            worker.stop()
            for file in model_files.unfinished_files(self.model) - others:
                file.unlink(missing_ok=True)
        if not hub.is_here(self.model, self.weights):
            raise InputError(f"The hub did not send all that {quoted(self.model, 100)} needs.")


_downloads: dict[tuple[str, bool], Download] = {}


async def serve(request: Request) -> Response:
    if not hub.is_installed():
        raise InputError(hub.HOW_TO_INSTALL)
    model = hub.require_listed(request.query_params.get("model", ""))
    key = model, request.query_params.get("weights") == "true"
    download = _downloads.setdefault(key, Download(*key))
    if action := {"PUT": download.start, "DELETE": download.cancel}.get(request.method):
        await asyncio.to_thread(action)
    status = await asyncio.to_thread(download.status)
    return JSONResponse(status, headers={"Cache-Control": "no-store"})


def cancel_all() -> None:
    for download in _downloads.values():
        download.cancel()
