"""Many visitors on one server."""

import asyncio
import gc
import time
import urllib.error
from concurrent.futures import ThreadPoolExecutor

import pytest

from numviz.figures import get_figure
from numviz.live import sweeps as jobs
from numviz.live.wire import summary
from numviz.render.image import to_image
from numviz.server import private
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


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("fig5/sweep/window?points=1000000", "outside the range"),
        ("fig5/download.csv?scheme=hf:unlisted", "is not one of"),
        ("logits/download.csv?source=model&model=/etc", "is not one of"),
        (f"slots/download.csv?pred={'9' * 999}", "the limit is 60"),
        ("fig1/sweep/colour", "no slider"),
        ("fig1/download.bmp", "no format"),
        ("fig0/chart", "no figure"),
        ("private-0/chart", "session has ended"),
    ],
)
def test_refusals(api, path, cause):
    with pytest.raises(urllib.error.HTTPError) as refusal:
        fetch(f"{api}/{path}")
    assert refusal.value.code == 400 and cause in refusal.value.read().decode()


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
