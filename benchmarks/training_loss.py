"""Time and peak memory of the fused loss against torch's cross-entropy and the ntloss package.

    python -m benchmarks.training_loss [--device cuda] [--threads N]

Needs the hf extra, ntloss and GPT-2's tokenizer, and about 9 GB for the largest case.
"""

import argparse
import copy
import functools
import json
import tempfile
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import torch
from ntloss import NTLoss
from torch import Tensor
from torch.nn.functional import cross_entropy

from benchmarks.timing import median_seconds
from numviz.devices import choose_device
from numviz.hf import token_values
from numviz.nn import CrossEntropyWithNumberLoss
from numviz.tokenizers import NSTTokenizer, hub

Criterion = Callable[[Tensor, Tensor], Tensor]
BASELINE = "cross-entropy"


def plain(logits: Tensor, labels: Tensor) -> Tensor:
    return cross_entropy(logits.flatten(0, 1), labels.flatten())


def random_labels(rows: int, numbers: Tensor, words: Tensor, numeric_share: float) -> Tensor:
    count = rows * 256
    numeric = round(count * numeric_share)
    pools = ((numbers, numeric), (words, count - numeric))
    labels = torch.cat([pool[torch.randint(len(pool), (n,))] for pool, n in pools if n])
    return labels[torch.randperm(count)].reshape(rows, 256)


def peak_bytes(step: Callable[[], None], device: torch.device) -> int:
    """The most memory held during a step, beyond what was held before it."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        step()
        return torch.cuda.max_memory_allocated(device) - before
    # The profiler does not see NumPy's buffers. The sum of the two peaks is an upper bound.
    tracemalloc.start()
    step()
    outside_torch = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with torch.profiler.profile(profile_memory=True, acc_events=True) as profile:
        step()
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.json")
        profile.export_chrome_trace(str(trace))
        events = json.loads(trace.read_text())["traceEvents"]
    changes = sorted((e["ts"], e["args"]["Bytes"]) for e in events if e.get("name") == "[memory]")
    return outside_torch + int(torch.tensor([change for _, change in changes]).cumsum(0).max())


def compare(
    case: str, criteria: dict[str, Criterion], labels: Tensor, width: int, repeats: int
) -> dict[str, float]:
    device = labels.device
    logits = torch.randn(*labels.shape, width, device=device, requires_grad=True)

    def step(criterion: Criterion) -> None:
        criterion(logits, labels).backward()
        logits.grad = None
        if device.type == "cuda":
            torch.cuda.synchronize(device)

    steps = {name: functools.partial(step, criterion) for name, criterion in criteria.items()}
    seconds = median_seconds(steps, repeats)
    # A copy has no buffer yet, so the one that the fused loss keeps between steps counts too.
    peaks = {
        name: peak_bytes(functools.partial(step, copy.deepcopy(criterion)), device)
        for name, criterion in criteria.items()
    }
    for name in steps:
        print(
            f"| {case} | {name} | {seconds[name] * 1e3:,.0f} | "
            f"{seconds[name] / seconds[BASELINE]:.2f} | {peaks[name] / 1e6:,.0f} | "
            f"{peaks[name] / peaks[BASELINE]:.2f} |",
            flush=True,
        )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", help="auto, cpu, cuda or cuda:N")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    args = parser.parse_args()
    device = choose_device(args.device)
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)

    tokenizer = hub.load_tokenizer("openai-community/gpt2")
    values = token_values(tokenizer)
    theirs = NTLoss(copy.deepcopy(tokenizer), digit_level=False, reweigh=False)
    numbers = (theirs.is_number_token & ~values.isnan()).nonzero()[:, 0]
    words = (~theirs.is_number_token & values.isnan()).nonzero()[:, 0]
    gpt2 = {BASELINE: plain, "fused, MALL": CrossEntropyWithNumberLoss(values).to(device)}
    rivals = {
        "fused, NTL": CrossEntropyWithNumberLoss(values, "ntl").to(device),
        "cross-entropy + ntloss": lambda x, y: plain(x, y) + 0.3 * theirs(x, y),
    }
    nst_values = NSTTokenizer(3).token_values()
    nst = {BASELINE: plain, "fused, MALL": CrossEntropyWithNumberLoss(nst_values).to(device)}
    nst_ids = torch.arange(len(nst_values))

    print(f"Forward and backward in float32 on {device}, {torch.get_num_threads()} threads.\n")
    print("| case | loss | ms | × cross-entropy | peak MB | × cross-entropy |")
    print("| --- | --- | --: | --: | --: | --: |")
    times = {}
    for rows, repeats in ((4, 7), (40, 3)):
        labels = random_labels(rows, numbers, words, 0.15).to(device)
        criteria = gpt2 | rivals if rows == 4 else gpt2
        case = f"GPT-2, {rows}×256, 15% numeric"
        times["GPT-2", rows] = compare(case, criteria, labels, len(values), repeats)
        labels = random_labels(rows, nst_ids, words, 1).to(device)
        case = f"NST, {rows}×256, all numeric"
        times["NST", rows] = compare(case, nst, labels, len(nst_values), repeats)

    speedup = times["GPT-2", 4]["cross-entropy + ntloss"] / times["GPT-2", 4]["fused, MALL"]
    print(f"\nThe fused MALL is {speedup:.1f}× as fast as cross-entropy + ntloss.")
    for name in ("GPT-2", "NST"):
        growth = times[name, 40]["fused, MALL"] / times[name, 4]["fused, MALL"]
        print(f"{name}: ten times the positions take {growth:.1f}× the time.")


if __name__ == "__main__":
    main()
