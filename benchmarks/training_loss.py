"""Time and peak memory of the fused loss against torch's cross-entropy and the ntloss package.

    python -m benchmarks.training_loss [--device cuda] [--threads N] [--large] [--cpu-time]

Needs the hf extra, ntloss, a C++ compiler, and the tokenizers of GPT-2 and SmolLM2. `--large` adds
batches of ten times the size, which take about 9 GB and several minutes.

The fused loss reuses its memory, and the others pay for fresh pages at every step. To take that out
of the comparison on Linux, set MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=20000000000.
"""

import argparse
import copy
import functools
import json
import random
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from ntloss import NTLoss
from torch import Tensor
from torch.nn.functional import cross_entropy

from numviz.devices import choose_device
from numviz.hf import number_loss, token_values
from numviz.nn import CrossEntropyWithNumberLoss
from numviz.tokenizers import NSTTokenizer, hub

Criterion = Callable[[Tensor, Tensor], Tensor]
BASELINE, COMPILED, RIVAL = "cross-entropy", "compiled cross-entropy", "cross-entropy + ntloss"
PLACED, FACES = "fused, place-aware MALL", "fused, face-value MALL"
TUNED = "fused, MALL with another exponent"
MODELS = {"GPT-2": "openai-community/gpt2", "SmolLM2": "HuggingFaceTB/SmolLM2-135M"}
LENGTH, NUMERIC_SHARE = 256, 0.15


def plain(logits: Tensor, labels: Tensor) -> Tensor:
    return cross_entropy(logits.flatten(0, 1), labels.flatten())


def text_labels(tokenizer: Any, rows: int) -> Tensor:
    """Words and numbers such as 7, 1,250 and 30.75, so that 15% of the labels are digit tokens."""
    rng, is_number = random.Random(0), (~token_values(tokenizer).isnan()).tolist()
    words = [index for text, index in sorted(tokenizer.get_vocab().items()) if text.isalpha()]
    labels: list[int] = []
    numeric = 0
    while len(labels) < rows * LENGTH:
        labels.append(rng.choice(words))
        if numeric < NUMERIC_SHARE * len(labels):
            number = format(10 ** rng.uniform(0, 7), rng.choice([".0f", ",.0f", ".2f"]))
            ids = tokenizer.encode(f" {number}", add_special_tokens=False)
            labels += ids
            numeric += sum(is_number[index] for index in ids)
    return torch.tensor(labels[: rows * LENGTH]).reshape(rows, LENGTH)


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
    case: str,
    criteria: dict[str, Criterion],
    draw_labels: Callable[[], Tensor],
    width: int,
    clock: Callable[[], float],
) -> None:
    labels = draw_labels()
    device = labels.device
    logits = torch.randn(*labels.shape, width, device=device, requires_grad=True)

    def step(criterion: Criterion) -> None:
        criterion(logits, labels).backward()
        logits.grad = None
        if device.type == "cuda":
            torch.cuda.synchronize(device)

    steps = {name: functools.partial(step, criterion) for name, criterion in criteria.items()}
    samples: dict[str, list[float]] = {name: [] for name in steps}
    # So that no first step pays for growing the heap.
    step(plain)
    for _ in range(12 if len(labels) < 10 else 4):
        labels = draw_labels()
        for name, one_step in steps.items():
            start = clock()
            one_step()
            samples[name].append(clock() - start)
    # The first round compiles and builds tables, and is reported apart.
    seconds = {name: statistics.median(times[1:]) for name, times in samples.items()}
    # A copy has no buffer or table yet, so what the fused loss keeps between steps counts too.
    peaks = {
        name: peak_bytes(lambda criterion=criterion: step(copy.deepcopy(criterion)), device)
        for name, criterion in criteria.items()
    }
    for name in steps:
        ratios = (
            f"{seconds[name] / seconds[other]:.2f}" if other in seconds else ""
            for other in (BASELINE, COMPILED, RIVAL)
        )
        print(
            f"| {case} | {name} | {seconds[name] * 1e3:,.0f} | {' | '.join(ratios)} | "
            f"{samples[name][0] * 1e3:,.0f} | {peaks[name] / 1e6:,.0f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", help="auto, cpu, cuda or cuda:N")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--large", action="store_true", help="also batches of 40×256")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    args = parser.parse_args()
    device = choose_device(args.device)
    clock = time.process_time if args.cpu_time else time.perf_counter
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)
    baselines: dict[str, Criterion] = {
        BASELINE: plain,
        COMPILED: torch.compile(plain, dynamic=False),
    }

    print(f"Forward and backward in float32 on {device}, {torch.get_num_threads()} threads.\n")
    print("| case | loss | ms | × cross-entropy | × compiled | × ntloss | first ms | peak MB |")
    print("| --- | --- | --: | --: | --: | --: | --: | --: |")
    for rows in (4, 40)[: 1 + args.large]:
        for model, name in MODELS.items():
            tokenizer = hub.load_tokenizer(name)
            criteria = baselines | {
                FACES: CrossEntropyWithNumberLoss(token_values(tokenizer)).to(device),
                PLACED: number_loss(tokenizer).to(device),
            }
            if rows == 4:
                theirs = NTLoss(copy.deepcopy(tokenizer), digit_level=False, reweigh=False)
                criteria[RIVAL] = lambda x, y, ntl=theirs: plain(x, y) + 0.3 * ntl(x, y)
            labels = text_labels(tokenizer, rows).to(device)
            compare(f"{model}, {rows}×{LENGTH}", criteria, labels.clone, len(tokenizer), clock)

        values = NSTTokenizer(3).token_values()
        criteria = baselines | {
            "fused, MALL": CrossEntropyWithNumberLoss(values).to(device),
            TUNED: CrossEntropyWithNumberLoss(values, constants={"exponent": 1.5}).to(device),
        }
        fresh = functools.partial(torch.randint, len(values), (rows, LENGTH), device=device)
        compare(f"NST, {rows}×{LENGTH}, all numeric", criteria, fresh, len(values), clock)


if __name__ == "__main__":
    main()
