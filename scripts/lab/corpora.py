"""Build the three masked-number corpora from their published files.

    python -m scripts.lab.corpora PUBLISHED_FOLDER OUT_FOLDER

The folder holds TAT-QA's tatqa_dataset_dev.json and tatqa_dataset_test.json, RealFP's
train_realfp.json, val_realfp.json and test_realfp.json, each of which may be gzipped, and MeasEval
as a folder or as a .tar.gz with "measeval" in its name.
"""

import argparse
import gzip
import json
import re
import sys
import tarfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from numviz.errors import InputError
from numviz.files import write_atomically
from numviz.lab.corpus import split_examples
from numviz.lab.corpus_files import FERMI_FACT, mask_sentences
from numviz.lab.text import sentences

Sentences = Iterator[tuple[str, str]]
"""Each sentence, after the name of its document."""

_MEASEVAL_TEXT = re.compile(r"(?:^|/)data/(?:train|eval)/text/(\w+)-\d+\.txt$")


def finance(folder: Path) -> Sentences:
    """The paragraphs around each of TAT-QA's report tables."""
    for part in ("dev", "test"):
        for report in json.loads(read_published(folder / f"tatqa_dataset_{part}.json")):
            for paragraph in report["paragraphs"]:
                yield from ((report["table"]["uid"], s) for _, s in sentences(paragraph["text"]))


def science(folder: Path) -> Sentences:
    """MeasEval's train and eval paragraphs, by article."""
    files = dict(_measeval_files(folder))
    if not files:
        raise InputError(f"{folder} has no MeasEval folder or archive with data/train/text in it.")
    for (article, _), data in sorted(files.items()):
        yield from ((article, sentence) for _, sentence in sentences(data.decode()))


def fermi(folder: Path) -> Sentences:
    """The facts of each RealFP problem."""
    for part in ("train", "val", "test"):
        for problem in json.loads(read_published(folder / f"{part}_realfp.json")):
            for fact in FERMI_FACT.split(problem["context"])[1:]:
                yield problem["question"], " ".join(fact.split())


CORPORA: dict[str, Callable[[Path], Sentences]] = {
    "finance": finance,
    "science": science,
    "fermi": fermi,
}


def build(published: Path, out: Path) -> Iterator[Path]:
    """Write each corpus, and yield its path."""
    for name, read in CORPORA.items():
        write_atomically(path := out / f"{name}.jsonl", corpus_lines(read(published)).encode())
        yield path


def read_published(path: Path) -> bytes:
    zipped = path.with_name(f"{path.name}.gz")
    if not (path.is_file() or zipped.is_file()):
        raise InputError(f"{path.parent} has neither {path.name} nor {zipped.name}.")
    return path.read_bytes() if path.is_file() else gzip.decompress(zipped.read_bytes())


def corpus_lines(found: Iterable[tuple[str, str]]) -> str:
    """JSON Lines, split 70 : 10 : 20 with no document and no sentence in two splits.

    A sentence that is repeated counts once.
    """
    documents = {sentence: document for document, sentence in found}
    sources = {
        example: documents[sentence] for example, sentence in mask_sentences(documents).items()
    }
    return "".join(
        json.dumps({"text": text, "value": f"{value:f}", "split": split}) + "\n"
        for split, examples in split_examples(list(sources), sources=sources).items()
        for text, value in examples
    )


def _measeval_files(folder: Path) -> Iterator[tuple[tuple[str, str], bytes]]:
    for source in (path for path in folder.iterdir() if "measeval" in path.name.lower()):
        if source.is_dir():
            for path in source.rglob("*.txt"):
                if match := _MEASEVAL_TEXT.search(path.as_posix()):
                    yield (match[1], path.name), path.read_bytes()
        elif tarfile.is_tarfile(source):
            with tarfile.open(source) as archive:
                for member in archive:
                    if (match := _MEASEVAL_TEXT.search(member.name)) and (
                        file := archive.extractfile(member)
                    ):
                        yield (match[1], Path(member.name).name), file.read()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("published", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    try:
        print(*build(args.published, args.out), sep="\n")
    except InputError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
