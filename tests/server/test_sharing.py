"""Many visitors on one server."""

import asyncio
import dataclasses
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
from numviz.figures.settings import controls_of
from numviz.live import sweeps as jobs
from numviz.live.wire import summary
from numviz.render.image import to_image
from numviz.server import api as routes
from numviz.server import memory, private, second_core
from numviz.server.images import ImageWorker
from numviz.server.scheduler import LONG_QUEUE, MOST_JOBS_EACH, Busy, Lane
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


def test_one_visitors_pile_of_work_does_not_hold_up_another():
    async def finishing_order():
        lane, order = Lane("test", 100, 10), []

        async def visit(visitor):
            try:
                await lane.run(turns(3), visitor)
                order.append(visitor)
            except Busy:
                order.append("refused")

        await asyncio.gather(*map(visit, ["greedy"] * (MOST_JOBS_EACH + 1) + ["modest"]))
        return order

    assert run(finishing_order()) == ["refused", "modest", *["greedy"] * MOST_JOBS_EACH]


def test_endless_work_is_given_up():
    with pytest.raises(Busy, match=r"more than 0\.05 seconds"):
        run(Lane("test", 9, 0.05).run(turns(10**9), "anyone"))


def test_a_crowded_server_sends_fewer_stops_from_end_to_end(monkeypatch):
    monkeypatch.setattr(jobs, "PATIENCE_SECONDS", -1)
    figure, lane = get_figure("home"), Lane("test", 9, 10)
    for crowded, stops in ((True, [0, 8, 16, 25, 33, 41, 50, 58, 66]), (False, list(range(67)))):
        job = jobs.sweep_packet(figure, figure.settings(), "target", lambda c=crowded: c)
        packet, is_whole = run(lane.run(job, "anyone"))
        assert (sorted(summary(packet)["stops"]), is_whole) == (stops, not crowded)


def test_a_swamped_server_prepares_only_the_stops_that_it_sends():
    race, prepared = get_figure("race"), []

    def prepare(every):
        prepared.extend(settings.target for settings in every)
        return race.prepare(every)

    async def sweep_behind_a_queue():
        lane, figure = Lane("test", 100, 60), dataclasses.replace(race, prepare=prepare)
        queue = []
        for visitor in range(LONG_QUEUE):
            assert not lane.is_swamped()
            queue.append(asyncio.create_task(lane.run(turns(10**9), str(visitor))))
            await asyncio.sleep(0)
        job = jobs.sweep_packet(
            figure, race.settings(), "target", lane.is_crowded, is_late=lane.is_swamped()
        )
        return jobs.finished(job)

    packet, is_whole = run(sweep_behind_a_queue())
    stops = controls_of(race.settings)["target"].stops
    assert prepared == sorted(stops[stop] for stop in summary(packet)["stops"])
    assert (len(prepared), prepared[0], prepared[-1]) == (jobs.FEWEST_FRAMES, stops[0], stops[-1])
    assert not is_whole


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
def test_a_filling_hall_starts_the_second_process_which_leaves_the_race_alone(monkeypatch):
    monkeypatch.setattr(second_core, "_cores", lambda: 2)
    monkeypatch.setattr(memory, "before_large_work", [])
    core = second_core.SecondCore()
    for visitor in [*range(second_core.HALL - 1), 0, 0, "the last"]:
        assert not core.is_running
        core.note_visitor(str(visitor))
    deadline = time.monotonic() + 300
    while not core.can_take(get_figure("explorer")):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert not core.can_take(get_figure("race"))
    core.close()


@pytest.mark.slow
def test_a_second_process_sweeps_when_many_are_cut_short_and_makes_way_for_files(monkeypatch):
    monkeypatch.setattr(second_core, "_cores", lambda: 2)
    monkeypatch.setattr(memory, "before_large_work", [])
    core, figure, texts = second_core.SecondCore(), get_figure("fig1"), {"gain": "0"}
    for _ in range(second_core.CUT_SWEEPS):
        assert core._worker is None
        core.note_cut_sweep()
    deadline = time.monotonic() + 300
    while not core.can_take(figure):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    packet, is_whole = run(core.sweep("fig1", texts, "exponent"))
    stops = iter(range(len(summary(packet)["stops"]) - jobs.FEWEST_FRAMES + 1, -99, -1))
    monkeypatch.setattr(jobs, "PATIENCE_SECONDS", -1)
    own = jobs.sweep_packet(figure, figure.read(texts), "exponent", lambda: next(stops) <= 0)
    assert (packet, is_whole) == jobs.finished(own)
    with memory.heavy():
        assert not core.can_take(figure)
        assert run(core.sweep("fig1", texts, "exponent")) is None
