"""A stand-in for the Hugging Face hub on loopback, which serves one folder as `test/model`."""

import contextlib
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

MODEL, COMMIT = "test/model", "c" * 40


class Hub(ThreadingHTTPServer):
    """`mode` is what a request for the weights meets: serve, refuse, hang or break."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files = {path.name: path.read_bytes() for path in folder.iterdir()}
        self.mode, self.fetched, self.closing = "serve", [], threading.Event()

    def variables(self, cache):
        return {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HUB_CACHE": str(cache),
            "HF_HUB_OFFLINE": "0",
            "no_proxy": "127.0.0.1",
            "NUMVIZ_MODELS": MODEL,
        }

    def handle_error(self, *_):
        """Clients are killed in the middle of a request."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        name = path.rpartition("/")[2]
        if "/tree/" in path:
            entries = [
                {"type": "file", "path": file, "size": len(data), "oid": digest(data)}
                for file, data in hub.files.items()
            ]
            self.answer(json.dumps(entries).encode())
        elif path.startswith("/api/"):
            self.answer(json.dumps({"id": MODEL, "sha": COMMIT}).encode())
        elif name not in hub.files:
            self.send_error(404)
        else:
            self.send_file(name, hub.mode if name.endswith(".safetensors") else "serve")

    do_HEAD = do_GET

    def send_file(self, name, mode):
        data = self.server.files[name]
        if mode == "refuse" or (mode == "break" and "Range" in self.headers):
            return self.send_error(403)
        if self.command == "GET":
            self.server.fetched.append(name)
        self.answer(data, len(data) if mode == "serve" else len(data) // 2)
        if mode == "hang" and self.command == "GET":
            self.server.closing.wait()

    def answer(self, data, sent=None):
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("ETag", f'"{digest(data)}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(data[:sent])

    def log_message(self, *_):
        pass


def digest(data):
    return hashlib.sha1(data).hexdigest()


@contextlib.contextmanager
def stand_in_hub(folder):
    with Hub(folder) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        try:
            yield hub
        finally:
            hub.closing.set()
            hub.shutdown()


def save_small_model(folder):
    """A GPT-2 of about 1 MB whose tokenizer has the numbers to 99."""
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    words = {word: index for index, word in enumerate(["?", *map(str, range(100))])}
    inner = Tokenizer(models.WordLevel(words, "?"))
    inner.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=inner, unk_token="?").save_pretrained(folder)
    sizes = {"vocab_size": len(words), "n_embd": 128, "n_layer": 1, "n_head": 2, "n_positions": 400}
    model = GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=0, eos_token_id=0))
    model.save_pretrained(folder)
    return model
