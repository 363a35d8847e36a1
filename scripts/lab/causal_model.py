"""A small causal transformer that completes "48/2=" with "24", one token after another."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from numviz.lab import Example
from numviz.lab.spelling import read_spelled
from numviz.nn import NumberVocabulary
from numviz.tokenizers import NSTTokenizer, Token

WIDTH, LAYERS, HEADS = 64, 2, 4
EPOCHS, BATCH, RATE = 24, 64, 4e-3
LONGEST_PROMPT, LONGEST_ANSWER = 24, 9
END, IGNORED = 0, -100
NUMBER = re.compile(r"(\d*\.?\d+)")
_SIGNS = ["<end>", *"+-*/()="]


class Digits:
    """One token for each digit, as in Llama 2, Qwen and SmolLM2."""

    def __init__(self) -> None:
        self.texts = [*_SIGNS, *".0123456789"]
        self.vocabulary = NumberVocabulary.from_texts(self.texts)

    def encode(self, text: str) -> list[int]:
        pieces = NUMBER.split(text)
        tokens = [self._number(piece) if k % 2 else piece for k, piece in enumerate(pieces)]
        return [self.texts.index(token) for piece in tokens for token in piece]

    def read(self, ids: Sequence[int]) -> Decimal | None:
        return read_spelled([self.texts[index] for index in ids])

    def _number(self, text: str) -> Sequence[str]:
        return format(Decimal(text).normalize(), "f")


class PlacedDigits(Digits):
    """`nst1`: the same digits, with each one's place in its token."""

    def __init__(self) -> None:
        self.nst = NSTTokenizer(1)
        tokens = [Token(".", None), *self.nst.vocabulary()]
        self.texts = [*_SIGNS, *(token.text for token in tokens)]
        self.vocabulary = NumberVocabulary.from_tokens([*_SIGNS, *tokens])

    def read(self, ids: Sequence[int]) -> Decimal | None:
        """The sum of the token values, which forgives a missing or misplaced digit."""
        if min(ids, default=0) < len(_SIGNS):
            return None
        digits = [self.texts[index] for index in ids if self.texts[index] != "."]
        return (self.nst.decode([*map(self.nst.parse_token, digits)]) or None) if digits else None

    def _number(self, text: str) -> Sequence[str]:
        return [token.text for token in self.nst.tokenize(Decimal(text))]


class Transformer(nn.Module):
    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.tokens = nn.Embedding(tokens, WIDTH)
        self.positions = nn.Embedding(LONGEST_PROMPT + LONGEST_ANSWER + 1, WIDTH)
        for table in (self.tokens, self.positions):
            nn.init.normal_(table.weight, std=0.1)
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(
                WIDTH, HEADS, 2 * WIDTH, 0, batch_first=True, norm_first=True
            )
            for _ in range(LAYERS)
        )
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, tokens))

    def forward(self, ids: Tensor) -> Tensor:
        hidden = self.tokens(ids) + self.positions.weight[: ids.shape[1]]
        mask = nn.Transformer.generate_square_subsequent_mask(ids.shape[1])
        for block in self.blocks:
            hidden = block(hidden, mask, is_causal=True)
        return self.head(hidden)


def train(
    examples: Sequence[Example],
    tokenizer: Digits,
    criterion: Callable[[Tensor, Tensor], Tensor],
    seed: int,
    epochs: int = EPOCHS,
) -> Transformer:
    """Train on the answers alone. A seed fixes the batches, whatever the tokenizer and loss."""
    torch.manual_seed(seed)
    model, order = Transformer(len(tokenizer.texts)), torch.Generator().manual_seed(seed)
    prompts = [tokenizer.encode(text) for text, _ in examples]
    answers = [[*tokenizer.encode(f"{value:f}"), END] for _, value in examples]
    pairs = list(zip(prompts, answers, strict=True))
    inputs = _padded([(prompt + answer)[:-1] for prompt, answer in pairs], END)
    labels = _padded([[IGNORED] * (len(prompt) - 1) + answer for prompt, answer in pairs], IGNORED)
    lengths = torch.tensor([len(prompt) + len(answer) - 1 for prompt, answer in pairs])

    optimizer = torch.optim.AdamW(model.parameters(), RATE, (0.9, 0.98), 1e-8, 0.1, fused=True)
    steps = epochs * len(lengths.split(BATCH))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, RATE, steps, pct_start=0.1, cycle_momentum=False
    )
    for _ in range(epochs):
        # Rows of like length go together, so that little time is spent on padding.
        batches = (lengths + 4 * torch.rand(len(lengths), generator=order)).argsort().split(BATCH)
        for index in torch.randperm(len(batches), generator=order):
            rows = batches[index]
            used = slice(int(lengths[rows].max()))
            criterion(model(inputs[rows, used]), labels[rows, used]).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    return model.eval()


@torch.no_grad()
def generate(
    model: Transformer, tokenizer: Digits, prompts: Sequence[str], sample: bool = False
) -> list[Decimal | None]:
    """Each prompt's number, greedy or sampled at temperature 1. None is no positive number."""
    encoded, chance = [*map(tokenizer.encode, prompts)], torch.Generator().manual_seed(0)
    numbers: list[Decimal | None] = [None] * len(prompts)
    for length in sorted({*map(len, encoded)}):
        rows = torch.tensor([row for row, ids in enumerate(encoded) if len(ids) == length])
        ids = torch.tensor([encoded[row] for row in rows])
        while len(rows) and ids.shape[1] <= length + LONGEST_ANSWER:
            shares = model(ids)[:, -1].softmax(-1)
            chosen = shares.multinomial(1, generator=chance)[:, 0] if sample else shares.argmax(-1)
            ended = chosen == END
            for row, answer in zip(rows[ended].tolist(), ids[ended, length:].tolist(), strict=True):
                numbers[row] = tokenizer.read(answer)
            rows, ids = rows[~ended], torch.cat([ids, chosen[:, None]], 1)[~ended]
    return numbers


def _padded(rows: list[list[int]], filler: int) -> Tensor:
    return pad_sequence([*map(torch.tensor, rows)], batch_first=True, padding_value=filler)
