"""The files of deploy/, unedited, before real servers; and the app inside another site's page."""

import contextlib
import os
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.test_kept import COMMAND, holds, upload
from tests.support import APP, ROOT, LiveFigure, chromium, running_app

PATH = f"{os.environ['PATH']}:/usr/sbin"
NGINX = shutil.which("nginx", path=PATH)
UNSHARE = ["unshare", "--map-root-user", "--mount", "--net"]
REPLICAS = ("127.0.0.1", "127.0.0.2")
MAIN_CONFIGURATION = f"""
daemon off; master_process off; user root; pid nginx.pid; events {{}}
http {{
    log_format routes "$route $upstream_addr"; access_log routes.log routes;
    client_body_temp_path a; proxy_temp_path b; fastcgi_temp_path c; uwsgi_temp_path d;
    scgi_temp_path e;
    include {ROOT / "deploy" / "nginx.conf"};
}}
"""


@pytest.mark.browser
def test_visitors_spread_over_the_replicas_and_each_stays_with_one(tmp_path):
    """In a network of its own, where the name `app` has two addresses, as under Compose."""
    if not (NGINX and shutil.which("ip", path=PATH) and shutil.which("unshare")):
        pytest.skip("needs nginx, ip and unshare")
    if subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("needs the right to unshare")
    (tmp_path / "hosts").write_text("".join(f"{address} app\n" for address in REPLICAS))
    script = 'ip link set lo up && mount --bind "$1/hosts" /etc/hosts && "$0" -m "$2" "$1"'
    command = [*UNSHARE, "sh", "-c", script, sys.executable, tmp_path, "tests.browser.test_proxy"]
    subprocess.run(command, check=True, cwd=ROOT, env=os.environ | {"PATH": PATH})


def test_an_upload_works_inside_another_sites_page_with_the_documented_options(open_page):
    options = {
        "STREAMLIT_SERVER_XSRF_COOKIE_SAME_SITE": "none",
        "STREAMLIT_SERVER_XSRF_COOKIE_PARTITIONED": "true",
    }
    with running_app([*COMMAND, "--server.port={port}"], env=options) as app:
        page = open_page("_stcore/health", app=app)
        page.goto(page.url.replace("127.0.0.1", "localhost"))
        page.evaluate(
            "src => document.body.append(Object.assign(document.createElement('iframe'), {src}))",
            app.url,
        )
        embedded = page.frame_locator("iframe")
        holds(embedded, "the example")
        upload(embedded, "mine.txt", b"abc")
        holds(embedded, "abc")
        page.goto("about:blank")


def wait_for_the_health_check(replica):
    is_healthy = runpy.run_path(ROOT / "deploy" / "health.py")["is_healthy"]
    for _ in range(600):
        with contextlib.suppress(OSError):
            assert is_healthy(Path(f"/proc/{replica.process.pid}"))
            return
        time.sleep(0.3)
    raise AssertionError(replica.log())


def visit(page, url):
    page.goto(url + "landscape?fig1.gain=0")
    figure = LiveFigure(page, "fig1")
    assert figure.type("exponent", 1).download("PNG").startswith(b"\x89PNG")
    # An upload and its charts have addresses that only their session's replica knows.
    page.goto(url + "score")
    upload(page, "mine.csv", b"target,prediction\n1,2\n30,20\n")
    expect(page.get_by_text("mine.csv").first).to_be_visible()
    LiveFigure(page, "decades")


def run_the_proxy(folder):
    (folder / "nginx.conf").write_text(MAIN_CONFIGURATION)
    os.environ["STREAMLIT_SERVER_PORT"] = "1"  # The flags must win.
    with contextlib.ExitStack() as stack:
        for host in REPLICAS:
            command = [*APP, f"--host={host}", "--base-path", "numviz"]
            replica = stack.enter_context(running_app(command, base="numviz/", port=8501))
            wait_for_the_health_check(replica)
        command = [NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        url = stack.enter_context(running_app(command, base="numviz/", port=8080)).url
        page = stack.enter_context(chromium()).new_page()
        page.set_default_timeout(60_000)
        visit(page, url)
        page.goto("about:blank")
        for _ in range(30):
            page.context.clear_cookies()
            assert page.request.get(url + "numviz/exports/0").status == 400
            for _ in range(3):
                assert page.request.get(url + "_stcore/health").ok
    lines = (folder / "routes.log").read_text().splitlines()
    routes = {tuple(line.split()) for line in lines if not line.endswith("-")}
    assert len(routes) == len(dict(routes)) > 30, "a visitor met two replicas"
    assert set(dict(routes).values()) == {f"{address}:8501" for address in REPLICAS}
    assert sum(line.startswith("127.0.0.1 ") for line in lines) == 30


if __name__ == "__main__":
    run_the_proxy(Path(sys.argv[1]))
