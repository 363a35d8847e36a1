"""deploy/nginx.conf in a real nginx, before two real servers."""

import contextlib
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support import APP, ROOT, LiveFigure, free_port, running_app

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
MAIN_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    log_format routes "$route $upstream_addr"; access_log routes.log routes;
    client_body_temp_path a; proxy_temp_path b; fastcgi_temp_path c; uwsgi_temp_path d;
    scgi_temp_path e;
    include site.conf;
}
"""


@pytest.fixture
def proxy(tmp_path):
    if not NGINX:
        pytest.skip("needs nginx")
    with contextlib.ExitStack() as stack:
        replicas = [
            stack.enter_context(running_app([*APP, "--base-path=numviz"], base="numviz/"))
            for _ in range(2)
        ]
        servers, port = "".join(f"server {urlsplit(a.url).netloc};" for a in replicas), free_port()
        site = (ROOT / "deploy" / "nginx.conf").read_text().replace("server app:8501;", servers)
        (tmp_path / "site.conf").write_text(site.replace("listen 8080", f"listen 127.0.0.1:{port}"))
        (tmp_path / "nginx.conf").write_text(MAIN_CONFIGURATION)
        command = [NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
        yield stack.enter_context(running_app(command, base="numviz/", port=port))


def test_visitors_spread_over_the_replicas_and_each_stays_with_one(proxy, open_page, tmp_path):
    page = open_page("landscape?fig1.gain=0", app=proxy)
    figure = LiveFigure(page, "fig1")
    figure.grab("exponent")(0.9)
    expect(figure.root).to_have_attribute("data-state", "dragging")
    page.mouse.up()
    assert figure.wait().download("PNG").startswith(b"\x89PNG")
    # These controls have an address that only their session's replica knows.
    page.get_by_role("link", name="Tokenizers").click()
    LiveFigure(page, "tokens").type("number", "5000")
    expect(page.locator('[data-scheme="nst3"] .nv-token b')).to_have_text(["5K", "000"])
    page.get_by_role("link", name="Home").click()
    LiveFigure(page, "home").type("target", 7)
    page.reload()
    assert LiveFigure(page, "home").value("target") == "7"
    assert "fig1.gain=0" in page.url

    for _ in range(30):
        page.context.clear_cookies()
        for _ in range(3):
            assert page.request.get(proxy.url + "_stcore/health").ok
    lines = (tmp_path / "routes.log").read_text().splitlines()
    routes = {tuple(line.split()) for line in lines if not line.endswith("-")}
    assert len(routes) == len(dict(routes)) > 30
    assert len(set(dict(routes).values())) == 2
