"""The routes that the live charts call, so that moving a control needs no Streamlit rerun.

A query parameter is a setting, read and capped by its own declaration, unless it starts with `_`.
"""

import asyncio
import contextlib
import functools
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, TypeVar
from urllib.parse import quote

from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from numviz.errors import InputError, quoted
from numviz.figures import FIGURES, PAPER_FIGURES, get_figure
from numviz.figures.chart import Chart
from numviz.figures.figure import Figure
from numviz.figures.own_words import for_live_file, linked_words, requested_words
from numviz.figures.settings import read_settings
from numviz.figures.tex import to_tex
from numviz.live import sweeps as jobs
from numviz.live.standalone import live_file
from numviz.render.data import to_csv
from numviz.render.formats import IMAGE_TYPES, read_width
from numviz.render.rewording import Words, reword
from numviz.server import exports, models, private
from numviz.server.images import ImageWorker, archive
from numviz.server.scheduler import Busy, Job, Lane, one_step
from numviz.server.second_core import MakePacket, SecondCore

T = TypeVar("T")
Endpoint = Callable[[Request], Awaitable[Response]]
CACHE_BYTES = 48 << 20
CACHE_SECONDS = 120

quick_lane = Lane("quick", most_jobs=300, most_seconds=10)
slow_lane = Lane("slow", most_jobs=100, most_seconds=120)
image_lane = Lane("images", most_jobs=100, most_seconds=120)
images, second_core = ImageWorker(), SecondCore()
# Only the event loop touches it. The floor on each size bounds the number of entries too.
sweeps: TTLCache[Hashable, bytes] = TTLCache(
    CACHE_BYTES, CACHE_SECONDS, getsizeof=lambda packet: len(packet) + 4096
)


def routes(prefix: str) -> list[Route]:
    return [
        Route(f"{prefix}/figures.zip", _answering(all_figures)),
        Route(f"{prefix}/figures/{{figure}}/chart", _answering(chart)),
        Route(f"{prefix}/figures/{{figure}}/sweep/{{slider}}", _answering(sweep)),
        Route(f"{prefix}/figures/{{figure}}/download.{{format}}", _answering(download)),
        Route(f"{prefix}/exports/{{token}}", _answering(exports.serve)),
        Route(f"{prefix}/models", _answering(models.serve), methods=["GET", "PUT", "DELETE"]),
    ]


async def chart(request: Request) -> Response:
    figure = _figure(request)
    settings, rejected = read_settings(figure.settings, _texts(request))
    second_core.note_visitor(request.query_params.get("_visitor", "")[:64])
    make = functools.partial(jobs.chart_packet, rejected=rejected)
    # What a sweep has prepared is in the process that made it.
    may_leave = figure.prepare is not None and not rejected
    return _packet(await _live(make, figure, settings, request, may_leave=may_leave))


async def sweep(request: Request) -> Response:
    figure, slider = _figure(request), request.path_params["slider"]
    settings = figure.read(_texts(request))
    key = (figure.id, slider, settings) if request.path_params["figure"] in FIGURES else None
    packet = sweeps.get(key)
    if packet is None:
        make = functools.partial(jobs.sweep_packet, name=slider)
        packet = await _live(make, figure, settings, request, may_leave=True)
        if key and len(packet) < CACHE_BYTES // 4:
            sweeps[key] = packet
    return _packet(packet)


async def download(request: Request) -> Response:
    figure, format = _figure(request), request.path_params["format"]
    settings, name = figure.read(_texts(request)), f"{figure.file_stem}.{format}"
    if format == "py":
        script = await _run(_lane(figure, settings), one_step(figure.python, settings), request)
        return _file(script, name, "text/plain")
    words = requested_words(request.query_params)
    if format == "html":
        sliders, lane = request.query_params.get("_sliders", "").split(","), _lane(figure, settings)
        worded = await _run(lane, one_step(for_live_file, figure, settings, words), request)
        page = await _run(lane, live_file(worded, settings, sliders), request)
        return _file(page, name, "text/html")
    if format != "csv" and format not in IMAGE_TYPES:
        raise InputError(f"There is no format {quoted(format)}.")
    built = await _built(figure, settings, words, request)
    if format == "csv":
        return _file(await _run(image_lane, one_step(to_csv, built), request), name, "text/csv")
    job = one_step(_drawing(request), built, format)
    return _file(await _run(image_lane, job, request), name, IMAGE_TYPES[format])


async def all_figures(request: Request) -> Response:
    """Takes the parameters of a page's URL, such as `fig1.exponent=1`."""
    built, left_out, texts = [], [], {}
    for figure in map(get_figure, PAPER_FIGURES):
        settings, _ = read_settings(figure.settings, figure.own_parameters(_texts(request)))
        words = linked_words(figure, request.query_params)
        try:
            built.append((figure, settings, await _built(figure, settings, words, request)))
        except InputError as error:
            left_out.append(f"Left out {error}")
    draw = _drawing(request)
    if left_out:
        texts["left-out.txt"] = "".join(f"{note}\n" for note in left_out)
    if draw.keywords["bare"]:
        texts["figures.tex"] = to_tex(built, "png", draw.keywords["width"])
    bundle = await _run(image_lane, archive(built, texts, draw), request)
    response = _file(bundle, "numviz-figures.zip", "application/zip")
    if left_out:
        response.headers["X-Numviz-Note"] = quote(" ".join(left_out)[:1000])
    return response


def _answering(endpoint: Endpoint) -> Endpoint:
    """Answer a refusal with its message, and drop the work of a visitor who hangs up."""

    @functools.wraps(endpoint)
    async def answer(request: Request) -> Response:
        work = asyncio.ensure_future(endpoint(request))
        watch = asyncio.create_task(_cancel_on_hang_up(request, work))
        try:
            return await work
        except (InputError, Busy) as error:
            status = 503 if isinstance(error, Busy) else 400
            return PlainTextResponse(str(error), status, {"X-Content-Type-Options": "nosniff"})
        except asyncio.CancelledError:
            if not watch.done():
                raise
            return Response(status_code=499)
        finally:
            watch.cancel()

    return answer


async def _cancel_on_hang_up(request: Request, work: asyncio.Future[Response]) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    work.cancel()


def _drawing(request: Request) -> functools.partial[bytes]:
    width, bare = request.query_params.get("_width"), request.query_params.get("_bare") == "on"
    return functools.partial(images.draw, width=read_width(width) if width else None, bare=bare)


def _figure(request: Request) -> Figure[Any]:
    name = request.path_params["figure"]
    if not name.startswith("private-"):
        return get_figure(name)
    if figure := private.find(name):
        return figure
    raise InputError("This chart's session has ended. Reload the page.")


def _texts(request: Request) -> dict[str, str]:
    return {name: text for name, text in request.query_params.items() if name[:1] != "_"}


def _lane(figure: Figure[Any], settings: Any) -> Lane:
    return slow_lane if figure.slow and figure.slow(settings) else quick_lane


def _visitor(request: Request) -> str:
    """A class often shares one address, so each browser tab names itself."""
    return (request.query_params.get("_visitor") or str(request.client))[:64]


async def _run(lane: Lane, job: Job[T], request: Request) -> T:
    return await lane.run(job, _visitor(request))


async def _live(
    make: MakePacket, figure: Figure[Any], settings: Any, request: Request, *, may_leave: bool
) -> bytes:
    lane, name = _lane(figure, settings), request.path_params["figure"]
    # A figure that can build several stops in one step builds each chart in a moment.
    is_light = lane is quick_lane and figure.batch is not None and figure.batch(settings) > 1
    packet = None
    if is_light and may_leave and name in FIGURES and second_core.is_free:
        packet = await second_core.packet(make, name, _texts(request))
    return packet or await lane.run(make(figure, settings), _visitor(request), is_light=is_light)


async def _built(figure: Figure[Any], settings: Any, words: Words, request: Request) -> Chart:
    def build() -> Job[Chart]:
        with contextlib.suppress(InputError):  # `for_print` says it with the figure's name.
            yield from jobs.prepared(figure, [settings])
        return reword(figure.for_print(settings), words)

    return await _run(_lane(figure, settings), build(), request)


def _packet(data: bytes) -> Response:
    # Naming an encoding keeps Streamlit from compressing floats, which costs much and saves little.
    headers = {"Content-Encoding": "identity", "Cache-Control": "no-store"}
    return Response(data, headers=headers, media_type="application/octet-stream")


def _file(data: bytes | str, name: str, media_type: str) -> Response:
    response = Response(data, headers={"Cache-Control": "no-store"}, media_type=media_type)
    response.headers["Content-Disposition"] = f'attachment; filename="{name}"'
    return response
