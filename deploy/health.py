"""The container's health check. The server opens its port only after its warm-up."""

import argparse
import contextlib
import http.client
import os
import sys
from pathlib import Path


def is_healthy(process: Path) -> bool:
    """Whether this folder of /proc is a `numviz app` that answers where its flags say."""
    words = (process / "cmdline").read_text(errors="replace").split("\0")
    if "app" not in words or "numviz" not in words[words.index("app") - 1]:
        return False
    flags = argparse.ArgumentParser()
    flags.add_argument("--host", default=os.environ.get("STREAMLIT_SERVER_ADDRESS", "127.0.0.1"))
    flags.add_argument("--port", default=os.environ.get("STREAMLIT_SERVER_PORT", "8501"))
    flags.add_argument("--base-path", default=os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH", ""))
    given, _ = flags.parse_known_args(words)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(given.host, given.host)
    base = given.base_path.strip("/")
    with contextlib.closing(http.client.HTTPConnection(host, int(given.port), 4)) as server:
        server.request("GET", f"/{base}/_stcore/health" if base else "/_stcore/health")
        return server.getresponse().status == 200


if __name__ == "__main__":
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if is_healthy(folder):
                sys.exit(0)
    sys.exit("No numviz server answers.")
