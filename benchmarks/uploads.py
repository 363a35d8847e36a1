"""The server's memory while visitors score large files: python -m benchmarks.uploads

Each visitor, in a browser of their own, uploads a CSV to /score and downloads its per-row results.
They all do so at once, and their tabs stay open.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.servers import MemoryWatch, megabytes, numviz_app
from tests.support import LiveFigure, chromium

PATIENCE = 600_000


def write_predictions(path: Path, size: int, seed: int) -> int:
    """A target and two models over twelve decades. Returns the number of rows."""
    random, rows = np.random.default_rng(seed), 0
    with path.open("w") as file:
        file.write("target,model_a,model_b\n")
        while file.tell() < size:
            targets = 10 ** random.uniform(-3, 9, (10_000, 1))
            np.savetxt(file, targets * random.lognormal(0, [0, 0.2, 1], (10_000, 3)), "%.10g", ",")
            rows += len(targets)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=4)
    parser.add_argument("--megabytes", type=int, default=35)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, numviz_app() as app, chromium() as browser:
        files = [Path(folder, f"{n}.csv") for n in range(args.visitors)]
        rows = [write_predictions(file, args.megabytes * 10**6, n) for n, file in enumerate(files)]
        pages = [browser.new_page() for _ in files]
        for page in pages:
            page.set_default_timeout(PATIENCE)
            page.goto(app.url + "score")
            LiveFigure(page, "decades")
        print(f"With the example open: {megabytes(app)} MB")
        start = time.monotonic()
        with MemoryWatch(app) as scoring:
            for page, file in zip(pages, files, strict=True):
                page.locator("input[type=file]").set_input_files(file)
            for page, count in zip(pages, rows, strict=True):
                refusal = page.get_by_text("no room")
                page.get_by_text(f"Over all {count:,} rows").or_(refusal).wait_for()
                if refusal.count():
                    raise SystemExit(refusal.inner_text())
        print(
            f"{len(files)} × {rows[0]:,} rows scored in {time.monotonic() - start:.0f} s", scoring
        )
        downloads, start = [], time.monotonic()
        with MemoryWatch(app) as exporting:
            for page in pages:
                page.on("download", lambda download: downloads.append(download))
                page.get_by_role("button", name="Per-row results").click()
            while len(downloads) < len(pages) and time.monotonic() - start < PATIENCE / 1000:
                pages[0].wait_for_timeout(100)
            sizes = [Path(download.path()).stat().st_size for download in downloads]
        took = time.monotonic() - start
        print(f"{len(sizes)} × {sizes[0] / 1e6:.0f} MB downloaded in {took:.0f} s", exporting)
        print(f"Afterwards, with the tabs open: {megabytes(app)} MB")


if __name__ == "__main__":
    main()
