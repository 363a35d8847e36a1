"""`numviz app`: start the server."""

import argparse
import os
import signal
import socket
import sys
from pathlib import Path

import numviz
from numviz.cli.options import add_device, use_device, whole_number
from numviz.errors import InputError, quoted

PORT = 8501


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=whole_number(1, 65535), help=f"default: {PORT} or the next")
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--base-path", help="serve under this path, as behind a proxy")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    add_device(parser)


def run(args: argparse.Namespace) -> None:
    # As a container's first process, Python would ignore this signal until the server is up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    use_device(args)
    host = args.host or os.environ.get("STREAMLIT_SERVER_ADDRESS") or "127.0.0.1"
    _require_free(host, args.port)
    options = {
        "server.address": host,
        "server.port": args.port,
        "server.baseUrlPath": args.base_path,
        "server.headless": args.no_browser or None,
    }
    from streamlit.web import cli

    flags = [f"--{name}={value}" for name, value in options.items() if value]
    cli.main(["run", str(_script()), *flags], prog_name="streamlit")


def _script() -> Path:
    """A wheel holds app.py, pages/ and .streamlit/ in numviz/site; a clone has them at its root."""
    package = Path(numviz.__file__).parent
    installed = package / "site" / "app.py"
    return installed if installed.exists() else package.parent / "app.py"


def _require_free(host: str, port: int | None) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port or 0), family=family).close()
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        where = f"{quoted(host)}, port {port or PORT}"
        raise InputError(f"Cannot listen on {where}: {cause}. See --host and --port.") from None
