"""Downloads of one visitor's own data. They pass through a temporary file, not through memory."""

import asyncio
import secrets
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import IO

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from numviz.errors import InputError
from numviz.server.memory import heavy

Contents = bytes | Iterable[bytes]
_large_exports = ThreadPoolExecutor(1, thread_name_prefix="numviz-exports")


@dataclass(eq=False)
class Export:
    """Has an unguessable address for as long as its visitor keeps it."""

    contents: Callable[[Mapping[str, str]], Contents]
    """Gets the parameters of the page's address at the click, which hold its figures' settings."""
    is_large: bool
    token: str = field(default_factory=lambda: secrets.token_hex(16))

    def __post_init__(self) -> None:
        _living[self.token] = self


_living: weakref.WeakValueDictionary[str, Export] = weakref.WeakValueDictionary()


async def serve(request: Request) -> Response:
    export = _living.get(request.path_params["token"])
    if export is None:
        raise InputError("The server has lost what this download is made of. Reload the page.")
    thread = _large_exports if export.is_large else None
    loop = asyncio.get_running_loop()
    file = await loop.run_in_executor(thread, _written, export, request.query_params)
    headers = {
        "Content-Length": str(file.tell()),
        "Content-Disposition": "attachment",
        "Content-Encoding": "identity",
        "Cache-Control": "no-store",
    }
    return StreamingResponse(_blocks(file), headers=headers, media_type="application/octet-stream")


def _written(export: Export, parameters: Mapping[str, str]) -> IO[bytes]:
    with heavy(export.is_large):
        try:
            file = tempfile.TemporaryFile()  # noqa: SIM115
            contents = export.contents(parameters)
            file.writelines([contents] if isinstance(contents, bytes) else contents)
            file.flush()
        except OSError as error:
            raise InputError(f"The server could not write the file: {error.strerror}.") from None
        del contents
    return file


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")
