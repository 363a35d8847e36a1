"""A relay on loopback between the browser and a test's own server, which can go silent."""

import contextlib
import socket
import socketserver
import threading
from urllib.parse import urlsplit

from tests.support import App


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, app):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.server_port, self.pairs, self.is_silent = urlsplit(app.url).port, [], False
        self.app = App(f"http://127.0.0.1:{self.server_address[1]}/", app.process, app.log_file)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @contextlib.contextmanager
    def tunnel(self):
        """The server sees the visitor leave. The browser notices only at the tunnel's end."""
        self.is_silent = True
        pairs, self.pairs = self.pairs, []
        for _, server in pairs:
            _close(server)
        yield
        self.is_silent = False
        for browser, _ in pairs:
            _close(browser)


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        relay, browser = self.server, self.request
        if relay.is_silent:
            return
        with socket.create_connection(("127.0.0.1", relay.server_port)) as server:
            relay.pairs.append((browser, server))
            threading.Thread(target=self.answer, args=(server, browser), daemon=True).start()
            _copy(browser, server)
            _close(server)

    def answer(self, server, browser):
        _copy(server, browser)
        if not self.server.is_silent:
            _close(browser)


def _copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            with contextlib.suppress(OSError):
                sink.sendall(data)


def _close(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
