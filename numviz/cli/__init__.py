"""The `numviz` command: arguments in, files and text out.

Each command is a module of this package with `add_arguments(parser)` and `run(args)`. Only the
chosen one is imported, and it imports what needs torch inside `run`, so that its help is quick.
"""

import argparse
import contextlib
import importlib
import io
import logging
import os
import re
import signal
import sys
from collections.abc import Iterator, Sequence

from numviz import __version__
from numviz.errors import InputError

COMMANDS = {
    "app": "open the app in a browser",
    "figures": "write Figures 1-10 and Table 1 as image files",
    "table": "print Table 1",
    "tokenize": "split a number into tokens, or audit the numbers of a text",
    "compare": "per-token, aggregated and decoded loss of two numbers",
    "boundary": "phantom numbers at a softmax boundary",
    "inspect": "a language model's distribution over the number after a prompt",
    "report": "a report card for any loss",
    "lesson": "write the lesson's worksheet and answer key, for printing",
    "site": "write the lesson and the figures as a site that needs no server",
    "claims": "check the statements of both papers",
    "score": "score a file of predictions",
    "fit": "find out which loss suits a table",
    "train": "train one number decoder on a corpus",
    "bench": "train several decoders over several seeds into one table",
    "predict": "fill the [MASK] of a sentence with a saved run",
    "losses": "list the losses, with their constants",
    "decoders": "list the number decoders of train and bench",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = [_protect_minus(word) for word in (sys.argv[1:] if argv is None else argv)]
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected stream on Windows has a code page without ×, − or α.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        args = _parser(words[0] if words else "").parse_args(words)
        with _tidy_end_on_signals():
            args.run(args)
        sys.stdout.flush()
    except InputError as error:
        return _fail(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error))
    except KeyboardInterrupt:
        print("numviz: interrupted", file=sys.stderr)
        return 130
    return 0


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="numviz", description="See what a numeric loss and a tokenizer do."
    )
    parser.add_argument("--version", action="version", version=f"numviz {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = importlib.import_module(f"numviz.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


@contextlib.contextmanager
def _tidy_end_on_signals() -> Iterator[None]:
    """By default these signals end Python at once, which would leave half-written files."""
    ending = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]
    # Under nohup a signal is ignored, and must stay so.
    caught = [each for each in ending if signal.getsignal(each) == signal.SIG_DFL]
    for each in caught:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in caught:
            signal.signal(each, signal.SIG_DFL)


def _protect_minus(word: str) -> str:
    # argparse takes -1e5 and -1,234 for options; the number reader takes a Unicode minus too.
    looks_numeric = re.match(r"-[\d.$€£]", word) and not re.fullmatch(r"-\d*\.?\d+", word)
    return "−" + word[1:] if looks_numeric else word


def _fail(message: str) -> int:
    print(f"numviz: {message}", file=sys.stderr)
    return 2
