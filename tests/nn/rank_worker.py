"""One of two gloo ranks, run as `python rank_worker.py RANK FOLDER`, and the problem they share."""

import os
import sys
from pathlib import Path

import torch
import torch.distributed as dist

from numviz.nn import CrossEntropyWithNumberLoss, DeferredNumberLoss, NumberLoss, NumberVocabulary

VOCABULARY = NumberVocabulary.from_texts(["a", "0", "1", "b", "257", "999", ".", "70001"])
CRITERIA = {
    "number": lambda: NumberLoss(VOCABULARY.values, word_penalty=0.5),
    "lambda": lambda: CrossEntropyWithNumberLoss(VOCABULARY.values),
    "alpha": lambda: CrossEntropyWithNumberLoss(VOCABULARY.values, alpha=0.4, word_penalty=0.5),
    "placed": lambda: CrossEntropyWithNumberLoss(VOCABULARY, word_penalty=0.5, whole_texts=True),
    "soft": lambda: CrossEntropyWithNumberLoss(
        VOCABULARY, form="soft", temperature=2, whole_texts=True
    ),
    "mean": lambda: NumberLoss(VOCABULARY, form="mean", whole_texts=True),
    "deferred": lambda: DeferredNumberLoss(
        NumberVocabulary.from_texts(["a", "0", "1", " -", "25", "99", ".", "7"]), whole_texts=True
    ),
}


def problem():
    """A model and four rows. The first two have no numeric label."""
    torch.manual_seed(0)
    labels = torch.tensor([[0, 3, -100, -100], [3, 3, 0, 6], [2, 6, 4, 0], [5, 0, 7, 1]])
    return torch.nn.Linear(3, len(VOCABULARY)), torch.randn(4, 4, 3), labels, torch.rand(4, 4)


def gradient(criterion, micro_batches):
    model, inputs, labels, _ = problem()
    parallel = torch.nn.parallel.DistributedDataParallel(model)
    accumulating = len(micro_batches) > 1
    counts = criterion.count(labels[rows] for rows in micro_batches) if accumulating else None
    for rows in micro_batches:
        criterion(parallel(inputs[rows]), labels[rows], counts=counts).backward()
    return model.weight.grad


def main(rank, folder):
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    dist.init_process_group("gloo", (folder / "store").as_uri(), rank=rank, world_size=2)
    splits = {
        "one has none": [[[0, 1]], [[2, 3]]],
        "unequal": [[[0, 1, 2]], [[3]]],
        "accumulated": [[[0], [1]], [[2], [3]]],
    }
    gradients = {}
    for name, build in CRITERIA.items():
        for split, rows in splits.items():
            gradients[name, split] = gradient(build(), rows[rank])
        compiled = torch.compile(build(), fullgraph=True, backend="eager")
        gradients[name, "compiled"] = gradient(compiled, splits["one has none"][rank])
    if rank == 0:
        # Evaluating on one rank alone must not wait for the other.
        model, inputs, labels, _ = problem()
        with torch.no_grad():
            CRITERIA["lambda"]()(model(inputs), labels)
    torch.save(gradients, folder / f"{rank}.pt")
    dist.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
