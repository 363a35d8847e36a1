"""Walking over large tensors in pieces that fit the CPU's cache."""

from collections.abc import Iterator

from torch import Tensor

BLOCK_SIZE = 1 << 16


def blocks(*tensors: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """Yield matching views of equally shaped tensors, each of `BLOCK_SIZE` elements at most."""
    first = tensors[0]
    if first.numel() <= BLOCK_SIZE:
        yield tensors
        return
    rows = BLOCK_SIZE // first[0].numel()
    if rows:
        yield from zip(*(tensor.split(rows) for tensor in tensors), strict=True)
    else:
        for row in zip(*tensors, strict=True):
            yield from blocks(*row)
