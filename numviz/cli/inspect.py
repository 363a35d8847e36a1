"""`numviz inspect`: what a language model believes about the number that comes next."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from numviz.argument_values import MOST_WIDTH, USUAL_WIDTH
from numviz.cli import options
from numviz.cli.own_words import add_words, read_words
from numviz.cli.table_options import add_table_options, table_options
from numviz.errors import InputError, quoted
from numviz.figures.chart import Chart
from numviz.files import require_writable
from numviz.outputs import require_replaceable, write_output
from numviz.render.data import to_csv
from numviz.render.formats import IMAGE_TYPES
from numviz.render.rewording import Words, require_places, reword

if TYPE_CHECKING:
    from numviz.hf.numbers import Messages

FIGURE_FORMATS = (*IMAGE_TYPES, "html", "csv")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a causal model's name on the hub, or a folder"
    )
    # With nargs="?", argparse would refuse a prompt that comes after an option.
    prompt = parser.add_argument("prompt", metavar="[PROMPT]", help="the text before the number")
    prompt.required = False
    parser.add_argument(
        "--prompts", type=Path, metavar="FILE", help="a table with a prompt and, if known, a target"
    )
    parser.add_argument("--target", type=options.number, help="the true value")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help=f"the figure ({', '.join(FIGURE_FORMATS)}) or, with --prompts, the CSV of answers",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--chat", action="store_true", help="a prompt is a user's message")
    parser.add_argument(
        "--answer-start", metavar="TEXT", help='a chat whose reply begins so, as in "It is about"'
    )
    parser.add_argument("--seed", type=options.whole_number(0, 2**63), default=0, help="default: 0")
    parser.add_argument(
        "--width",
        type=options.whole_number(4, MOST_WIDTH),
        help=f"branches searched (default: {USUAL_WIDTH}, or more for a small model)",
    )
    add_words(parser)
    options.add_loss(parser)
    options.add_force(parser)
    options.add_device(parser)
    add_table_options(parser)


def run(args: argparse.Namespace) -> None:
    if (args.prompt is None) == (args.prompts is None):
        raise InputError("Give either one PROMPT, or a table of them with --prompts.")
    options.use_device(args)
    if args.prompts:
        _answer_table(args)
    else:
        _answer_one(args)


def _answer_one(args: argparse.Namespace) -> None:
    from numviz.analysis import distribution
    from numviz.losses import bind_loss

    loss = bind_loss(args.loss, **options.read_constants(args.set))
    words = read_words(args)
    if words and not args.out:
        raise InputError("Your own words are for the figure, which needs --out.")
    if args.out:
        if args.out.suffix[1:].lower() not in FIGURE_FORMATS:
            kinds = ", ".join(f".{kind}" for kind in FIGURE_FORMATS)
            raise InputError(f"The figure's name ends in {kinds}, unlike {quoted(args.out, 200)}.")
        require_replaceable(args.out, args.force)
    model, tokenizer = _load(args)
    numbers = distribution.number_distribution(
        model, tokenizer, _asked(args, args.prompt), seed=args.seed, width=args.width, phantoms=True
    )
    chart = distribution.distribution_chart(numbers, args.target, loss)
    if args.out:
        write_output(args.out, _figure_file(chart, args.out.suffix[1:].lower(), words), args.force)
    notes = [note for note in chart.notes if note not in numbers.cautions]
    if args.json:
        options.notify([numbers.headline * (numbers.is_unlikely or numbers.is_rough), *notes])
        given = {"model": args.model, "prompt": args.prompt, "seed": args.seed}
        options.print_json(given | distribution.as_json(numbers, args.target, loss))
        return
    assert chart.table
    print(numbers.headline, end="\n\n")
    options.print_columns(chart.readouts)
    print()
    options.print_columns([chart.table.columns, *chart.table.rows])
    options.notify(notes)


def _figure_file(chart: Chart, kind: str, words: Words) -> bytes:
    from numviz.analysis import distribution

    require_places([chart], words)
    if kind == "csv":
        return to_csv(chart).encode()
    figure = distribution.finished_figure(chart)
    settings = figure.settings()
    if kind == "html":
        from numviz.figures.own_words import for_live_file
        from numviz.live.standalone import to_html

        return to_html(for_live_file(figure, settings, words), settings).encode()
    from numviz.render.image import to_image  # matplotlib takes a second to load.

    return to_image(reword(figure.for_print(settings), words), format=kind)


def _answer_table(args: argparse.Namespace) -> None:
    from numviz.analysis import distribution
    from numviz.hf.numbers import encode_prompt

    if args.out is None:
        raise InputError("--prompts needs --out, the CSV file for the answers.")
    if args.json or args.target is not None:
        raise InputError("--json and --target are for one prompt. A table has a target column.")
    questions, notes = distribution.read_questions(args.prompts, table_options(args))
    options.notify(notes)
    if args.out.exists() and args.out.samefile(args.prompts):
        raise InputError("--out is the file of prompts. Write the answers somewhere else.")
    require_writable(args.out)
    model, tokenizer = _load(args)
    for question in questions:
        with question.blamed():
            encode_prompt(model, tokenizer, _asked(args, question.prompt))

    rough = []

    def ask(question: distribution.Question) -> distribution.NumberDistribution:
        with question.blamed():
            numbers = distribution.number_distribution(
                model, tokenizer, _asked(args, question.prompt), seed=args.seed, width=args.width
            )
        rough.append(numbers.is_rough)
        return numbers

    stamp = distribution.stamp_of(model, args.seed, args.width, _asked(args, "?"))
    answers = distribution.AnswerFile(args.out, questions, stamp, args.force)
    if done := len(answers.number_probabilities):
        options.notify([f"{done:,} of {len(questions):,} rows are done already, and are kept."])
    with tqdm(questions[done:], initial=done, total=len(questions), unit="prompt") as remaining:
        answers.fill(remaining, ask)
    if unlikely := sum(chance < 0.5 for chance in answers.number_probabilities):
        print(
            f"A number is unlikely to come next after {unlikely:,} of the {len(questions):,} "
            "prompts. Their mode and median are of the numbers that may come all the same.",
            file=sys.stderr,
        )
    if any(rough):
        print(
            "Where exact_share is low, a median is rough and moves with --seed. A larger --width "
            "narrows that.",
            file=sys.stderr,
        )
    print(args.out, file=sys.stderr)


def _load(args: argparse.Namespace) -> tuple[Any, Any]:
    from numviz.devices import choose_device
    from numviz.hf.numbers import load_causal

    model, tokenizer = load_causal(args.model)
    return model.to(choose_device()), tokenizer


def _asked(args: argparse.Namespace, prompt: str) -> "str | Messages":
    from numviz.hf.numbers import as_chat

    if not args.chat and args.answer_start is None:
        return prompt
    return as_chat(prompt, args.answer_start or "")
