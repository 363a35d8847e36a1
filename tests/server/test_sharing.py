"""Many visitors on one server."""

import asyncio
import functools
import gc
import io
import os
import threading
import time
import urllib.error
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.requests import Request

from numviz.figures import PAPER_FIGURES, get_figure
from numviz.live.sweeps import finished, sweep_packet
from numviz.render.image import to_image
from numviz.server import api as routes
from numviz.server import memory, private, second_core
from numviz.server.images import ImageWorker
from numviz.server.scheduler import MOST_JOBS_EACH, Busy, Lane
from tests.support import fetch, running_app


@pytest.fixture(scope="module")
def api():
    with running_app() as app:
        yield app.url + "numviz/figures"
        assert "Traceback" not in app.log()


def test_simultaneous_downloads_each_get_their_own_image(api):
    figure, targets = get_figure("fig6"), [str(target) for target in range(2, 8)]
    with ThreadPoolExecutor(len(targets)) as pool:
        images = pool.map(fetch, [f"{api}/fig6/download.png?target={t}" for t in targets])
    for target, image in zip(targets, images, strict=True):
        assert image == to_image(figure.for_print(figure.read({"target": target})), figure.heading)


def test_the_zip_leaves_out_a_figure_in_error_and_says_so(api):
    address = f"{api}.zip?fig6.low=100&fig6.high=1&_bare=on&_width=3.25in"
    with zipfile.ZipFile(io.BytesIO(fetch(address))) as bundle:
        images = [name for name in bundle.namelist() if name.endswith(".png")]
        assert len(images) == len(PAPER_FIGURES) - 1 and "figure-06.png" not in images
        assert bundle.read("left-out.txt").startswith(b"Left out Figure 6")
        assert b"figure-07.png" in bundle.read("figures.tex")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("fig5/sweep/window?points=1000000", "outside the range"),
        ("fig5/download.csv?scheme=hf:unlisted", "is not one of"),
        ("logits/download.csv?source=model&model=/etc", "is not one of"),
        (f"slots/download.csv?pred={'9' * 999}", "the limit is 60"),
        ("fig1/sweep/colour", "no slider"),
        ("fig1/download.bmp", "no format"),
        ("fig1/download.html?_sliders=colour", "colour"),
        ("fig1/download.pdf?_width=wide", "wide"),
        ("fig0/chart", "no figure"),
        ("private-0/chart", "session has ended"),
    ],
)
def test_refusals(api, path, cause):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        fetch(f"{api}/{path}")
    assert refusal.value.code == 400 and cause in refusal.value.read().decode()


@pytest.mark.slow
def test_a_private_figure_goes_with_its_session():
    mine, yours = (private.PrivateFigure(get_figure(name)) for name in ("fig1", "fig2"))
    token = mine.token
    assert (private.find(token).id, private.find(yours.token).id) == ("fig1", "fig2")
    del mine
    gc.collect()
    assert private.find(token) is None


def run(coroutine):
    """In a thread, because Playwright leaves an event loop running in this one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


def turns(count):
    for _ in range(count):
        time.sleep(0.011)
        yield
    return count


@pytest.mark.parametrize("is_light", [False, True])
def test_one_visitors_pile_of_work_does_not_hold_up_another(is_light):
    async def finishing_order():
        lane, order = Lane("test", 100, 10), []

        async def visit(visitor):
            try:
                await lane.run(turns(3), visitor, is_light=is_light)
                order.append(visitor)
            except Busy:
                order.append("refused")

        await asyncio.gather(*map(visit, ["greedy"] * (MOST_JOBS_EACH + 1) + ["modest"]))
        return order

    assert run(finishing_order()) == ["refused", "modest", *["greedy"] * MOST_JOBS_EACH]


def test_endless_work_is_given_up():
    with pytest.raises(Busy, match=r"more than 0\.05 seconds"):
        run(Lane("test", 9, 0.05).run(turns(10**9), "anyone"))


def test_long_work_falls_behind_what_comes_later():
    async def finishing_order():
        lane, order = Lane("test", 100, 60), []

        async def visit(visitor, count, delay):
            await asyncio.sleep(delay)
            await lane.run(turns(count), visitor)
            order.append(visitor)

        await asyncio.gather(visit("long", 100, 0), visit("short", 3, 0.1))
        return order

    assert run(finishing_order()) == ["short", "long"]


def test_images_are_not_drawn_for_visitors_who_hung_up(monkeypatch):
    drawn, may_draw = [], threading.Event()

    def draw(chart, format, **_):
        drawn.append(format)
        may_draw.wait(60)
        return b""

    async def visits():
        gone = asyncio.Event()

        async def ask(visitor, format, leaves):
            async def receive():
                await (gone if leaves else asyncio.Event()).wait()
                return {"type": "http.disconnect"}

            names, query = {"figure": "fig1", "format": format}, f"_visitor={visitor}".encode()
            scope = {"type": "http", "path_params": names, "query_string": query}
            return await routes._answering(routes.download)(Request(scope, receive))

        leaving = asyncio.gather(*(ask(visitor, "png", True) for visitor in range(12)))
        while routes.image_lane.length < 12 or not drawn:
            await asyncio.sleep(0.01)
        gone.set()
        await leaving
        may_draw.set()
        return await ask("patient", "svg", False)

    monkeypatch.setattr(routes.images, "draw", draw)
    assert run(visits()).status_code == 200
    assert drawn == ["png", "svg"]


class Fatal:
    """Unpickling it kills the process, as the system does when memory runs out."""

    def __reduce__(self):
        return os._exit, (9,)


def test_a_killed_image_process_is_named_and_replaced(caplog):
    images, chart = ImageWorker(), get_figure("fig1").chart()
    with pytest.raises(Busy, match="was killed"):
        images.draw(chart, Fatal())
    assert "was killed" in caplog.text
    assert images.draw(chart, "png").startswith(b"\x89PNG")
    images.close()


@pytest.mark.slow
def test_a_filling_hall_starts_a_second_process_which_makes_way_for_files(monkeypatch):
    monkeypatch.setattr(second_core, "_cores", lambda: 2)
    monkeypatch.setattr(memory, "before_large_work", [])
    core, figure, texts = second_core.SecondCore(), get_figure("fig1"), {"gain": "0"}
    for visitor in [*range(second_core.HALL - 1), 0, 0, "the last"]:
        assert not core.is_running
        core.note_visitor(str(visitor))
    deadline = time.monotonic() + 300
    while not core.is_free:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    make = functools.partial(sweep_packet, name="exponent")
    assert run(core.packet(make, "fig1", texts)) == finished(make(figure, figure.read(texts)))
    with memory.heavy():
        assert not core.is_free
        assert run(core.packet(make, "fig1", texts)) is None
