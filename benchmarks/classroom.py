"""A class on one server, beside a plain Streamlit page: python -m benchmarks.classroom

Each student moves a slider every two seconds. A move lasts from asking for the slider's sweep until
the released chart has arrived. With `--pages playground` each starts a new run every 20 seconds
instead. The load comes from this process, over loopback.
"""

import argparse
import asyncio
import contextlib
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp
import numpy as np
import psutil

from benchmarks.servers import cpu_seconds, megabytes, numviz_app, plain_app
from benchmarks.students import LiveStudent, PlainStudent, Student, TrainingStudent
from tests.support import App, LiveFigure, chromium, fetch

PAGES = "landscape,aggregation,no_go,baselines,table,boundary,triangle,explorer,race,logits"
LONGEST_JOB = (
    "lab?lab.seeds=5&lab.epochs=100&lab.patience=100&lab.decoders=nst,nst-ntl,nst-mall,"
    "nst-mall-deferred,nst-triangle,nst-ntl-triangle,nst-mall-triangle,nst-mall-deferred-triangle"
)
PLAIN_SESSIONS, DOWNLOADS = 30, 20


async def hold_class(
    kind: type[Student], app: App, size: int, seconds: float, pages: list[str]
) -> float:
    """Print a line of results and return the 95th percentile in seconds."""
    delays: list[float] = []
    errors: list[str] = []

    async def work(student: Student) -> None:
        end = time.monotonic() + seconds
        await asyncio.sleep(student.random.uniform(0, kind.pause))
        while (start := time.monotonic()) < end:
            try:
                await student.move()
                delays.append(time.monotonic() - start)
            except Exception as error:
                errors.append(f"{type(error).__name__} {getattr(error, 'status', error)}")
            due = start + kind.pause * student.random.uniform(0.9, 1.1)
            await asyncio.sleep(min(due, end) - time.monotonic())
        await student.socket.close()

    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=4)
    async with aiohttp.ClientSession(connector=connector) as http:
        students = [kind(http, app.url, 1000 * size + n, pages) for n in range(size)]
        for student in students:
            await student.arrive()
        server, own = cpu_seconds(app), time.process_time()
        await asyncio.gather(*map(work, students))
        server, own = cpu_seconds(app) - server, time.process_time() - own
    median, slow = np.percentile(delays, [50, 95])
    line = f"{size} sessions: {len(delays):,} moves, {len(errors)} errors, "
    line += f"median {median * 1e3:.0f} ms, 95th percentile {slow * 1e3:.0f} ms"
    if asked := sum(student.stops_asked for student in students):
        line += f", {sum(student.stops_got for student in students) / asked:.0%} of stops sent"
        line += (
            f", {sum(student.bytes_got for student in students) / len(delays) / 1e3:.0f} kB a move"
        )
    work_done = f"CPU time for a move: {server / len(delays) * 1e3:.1f} ms in the server, "
    work_done += f"{own / len(delays) * 1e3:.1f} ms in this process; memory {megabytes(app)} MB"
    print(line, work_done, *set(errors), sep="\n  ", flush=True)
    return float(slow)


async def long_class(app: App, minutes: int, pages: list[str]) -> None:
    print(f"Memory at the start: {megabytes(app)} MB")
    async with aiohttp.ClientSession() as http:
        for page in pages:
            visitor = LiveStudent(http, app.url, 0, [page])
            await visitor.arrive()
            await visitor.socket.close()
    print(f"With each page opened once: {megabytes(app)} MB")
    lesson, samples = asyncio.create_task(hold_class(LiveStudent, app, 60, 60 * minutes, pages)), []
    while not lesson.done():
        samples.append(megabytes(app))
        await asyncio.sleep(1)
    await lesson
    print("Peak of each minute:", *(max(samples[i : i + 60]) for i in range(0, len(samples), 60)))
    await asyncio.sleep(180)
    print(f"Three minutes after they left: {megabytes(app)} MB")


def against(checkout: Path, sizes: list[int], seconds: float, pages: list[str]) -> None:
    """Each class has a fresh server, so that neither meets the caches of an earlier one."""
    for size in sizes:
        for name, folder, students in (("baseline", checkout, size // 2), ("numviz", None, size)):
            with numviz_app(folder) as app:
                print(name, end=", ")
                asyncio.run(hold_class(LiveStudent, app, students, seconds, pages))


def download_together(app: App) -> None:
    urls = [f"{app.url}numviz/figures/fig6/download.png?target={n + 2}" for n in range(DOWNLOADS)]
    start = time.monotonic()
    with ThreadPoolExecutor(DOWNLOADS) as pool:
        together = list(pool.map(fetch, urls))
    middle = time.monotonic()
    own = sum(image == fetch(url) for image, url in zip(together, urls, strict=True))
    print(
        f"{DOWNLOADS} downloads at once: {len(set(together))} different images, {own} equal to the "
        f"one fetched alone, in {middle - start:.1f} s ({time.monotonic() - middle:.1f} s in turn)"
    )


@contextlib.contextmanager
def training_job(app: App) -> Iterator[None]:
    """Press Train on the lab's longest job, which goes on after the browser has closed."""
    with chromium() as browser:
        page = browser.new_page()
        page.goto(app.url + LONGEST_JOB)
        LiveFigure(page, "lab")
        page.get_by_role("button", name="Train", exact=True).click()
        page.get_by_text("Learning curves").wait_for(timeout=120_000)
    trainer = max(psutil.Process(app.process.pid).children(), key=lambda p: p.cpu_times().user)
    before, start = trainer.cpu_times().user, time.monotonic()
    yield
    share = (trainer.cpu_times().user - before) / (time.monotonic() - start)
    print(f"The training job ran throughout, on {share:.0%} of a core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, nargs="+", default=[60], help="class sizes to try")
    parser.add_argument("--seconds", type=int, default=60, help="for each size")
    parser.add_argument("--pages", nargs="+", default=[PAGES], help="each a comma-separated mix")
    parser.add_argument(
        "--memory", type=int, metavar="MINUTES", help="watch one long class instead"
    )
    parser.add_argument("--training", action="store_true", help="keep a lab job running meanwhile")
    parser.add_argument("--downloads", action="store_true", help="end with simultaneous PNGs")
    parser.add_argument("--baseline", type=Path, help="another checkout, for a class half as large")
    args = parser.parse_args()
    if args.memory:
        with numviz_app() as app:
            asyncio.run(long_class(app, args.memory, args.pages[0].split(",")))
        return
    if args.baseline:
        against(args.baseline, args.sessions, args.seconds, args.pages[0].split(","))
        return
    print("Plain page")
    with plain_app() as plain:
        baseline = asyncio.run(hold_class(PlainStudent, plain, PLAIN_SESSIONS, args.seconds, []))
    with numviz_app() as app:
        with training_job(app) if args.training else contextlib.nullcontext():
            for pages in args.pages:
                print(f"numviz: {pages}")
                for size in args.sessions:
                    kind = TrainingStudent if pages == "playground" else LiveStudent
                    lesson = hold_class(kind, app, size, args.seconds, pages.split(","))
                    print(f"  {baseline / asyncio.run(lesson):.0f}× better than the plain page")
        if args.downloads:
            download_together(app)


if __name__ == "__main__":
    main()
