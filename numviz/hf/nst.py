"""NST for a real model: numbers in running text become NST tokens, and come back as they were."""

import copy
import functools
import re
import types
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.hf.initialisation import initialise_rows
from numviz.hf.marking import Marked, SourceEncoding, mark, token_name
from numviz.nn import NumberVocabulary
from numviz.tokenizers import NSTTokenizer, Token, get_tokenizer, hub
from numviz.tokenizers.base import POINT
from numviz.writing.numbers import plain_text

# nst5 would add 600,000 tokens.
SCHEMES = ("nst1", "nst2", "nst3", "nst4")
_SAVED_NORMALIZE = "nst_normalize"
# The tokenizer's methods that read or write text through its other methods.
_BUILT_ON_TEXT = ("apply_chat_template", "encode_message_with_chat_template", "parse_response")
_SIGNS = {",": ",", "-": "-", "Ġ-": " -", "▁-": " -", "Ġ": " ", "▁": " "}


def add_nst(
    tokenizer: Any, model: Any = None, *, scheme: str = "nst3", normalize: bool = False
) -> "NSTTextTokenizer":
    """Add the NST vocabulary to a copy of a tokenizer, and grow a model's embeddings to match.

    Args:
        tokenizer: A Hugging Face tokenizer, which is only read.
        model: Its embeddings and output layer grow in place. A new row starts from the model's own
            rows for the token's digits and magnitude.
        scheme: "nst1" to "nst4". The digit is the number of digits in a token.
        normalize: Whether to drop grouping commas and last zeros, as in 1,000 and 2.50.

    Returns:
        An `NSTTextTokenizer`, to use in place of `tokenizer`.

    Raises:
        InputError: If the scheme is unknown, or the tokenizer has NST already.

    Examples:
        >>> from transformers import ByT5Tokenizer
        >>> tokenizer = ByT5Tokenizer()
        >>> add_nst(tokenizer, scheme="nst1").tokenize("x=25")
        ['x', '=', '<nst1:2_i2>', '<nst1:5_i1>']

    References:
        "Number Value Loss in LLMs and N-adic Tokenization", §2.
    """
    nst = get_tokenizer(scheme) if scheme.lower() in (*SCHEMES, "tst") else None
    if not isinstance(nst, NSTTokenizer):
        raise InputError(f"A model can take {', '.join(SCHEMES)}, not {quoted(scheme)}.")
    if isinstance(tokenizer, NSTTextTokenizer) or added_scheme(tokenizer):
        raise InputError("This tokenizer has NST already. Reopen it with NSTTextTokenizer.")
    tokens = [POINT, *nst.vocabulary()]
    names = [token_name(nst, token) for token in tokens]
    added = hub.import_transformers().AddedToken
    extended = copy.deepcopy(tokenizer)
    extended.add_tokens([added(name, normalized=False) for name in names])
    if model is not None:
        initialise_rows(model, tokenizer, tokens, extended.convert_tokens_to_ids(names), nst.size)
    return NSTTextTokenizer(extended, normalize=normalize)


def added_scheme(tokenizer: Any) -> str | None:
    """Return the NST scheme that a Hugging Face tokenizer has been given, if any."""
    added = tokenizer.get_added_vocab()
    return next((scheme for scheme in SCHEMES if f"<{scheme}:.>" in added), None)


class NSTTextTokenizer:
    """Stands in for a tokenizer that `add_nst` has extended, wherever a tokenizer is taken.

    A number becomes NST tokens only if it will come back letter for letter. Its minus sign, its
    grouping commas and the last zeros of 2.50 stay ordinary tokens. What the tokenizer itself loses
    stays lost, such as the case of letters in bert-base-uncased. T5's and the legacy Llama 2
    tokenizers put a space after every added token, but this copy of them does not.

    Reopen a saved one with `NSTTextTokenizer.from_pretrained(folder)`.

    Args:
        tokenizer: A Hugging Face tokenizer that holds the NST tokens.
        normalize: Whether to drop those commas and zeros, so that 1,000 and 2.50 come back as 1000
            and 2.5.

    Raises:
        InputError: If the tokenizer has no NST tokens.

    Examples:
        >>> from transformers import ByT5Tokenizer
        >>> nst = add_nst(ByT5Tokenizer(), scheme="nst1")
        >>> nst.decode(nst.encode("It costs $1,250.50.", add_special_tokens=False))
        'It costs $1,250.50.'
    """

    tokenizer: Any
    normalize: bool
    vocabulary: NumberVocabulary
    _nst: NSTTokenizer
    _any_name: re.Pattern[str]
    _touching: re.Pattern[str]
    _tokens: dict[int, Token]

    def __init__(self, tokenizer: Any, *, normalize: bool = False) -> None:
        if isinstance(tokenizer, NSTTextTokenizer):
            tokenizer = tokenizer.tokenizer
        scheme = added_scheme(tokenizer)
        if scheme is None:
            raise InputError("This tokenizer has no NST tokens. Add them with add_nst.")
        nst, ids = NSTTokenizer(int(scheme.removeprefix("nst"))), tokenizer.get_vocab()
        tokens = {ids[token_name(nst, token)]: token for token in [POINT, *nst.vocabulary()]}
        signs = {ids[text]: sign for text, sign in _SIGNS.items() if text in ids}
        name = rf"<{scheme}:[\w.]+>"
        vars(self).update(
            tokenizer=_keeping_spaces(tokenizer),
            normalize=normalize,
            vocabulary=NumberVocabulary.from_tokens(
                tokens.get(index) or signs.get(index, "") for index in range(max(ids.values()) + 1)
            ),
            _nst=nst,
            _any_name=re.compile(name),
            _touching=re.compile(f"{name}(?={name})"),
            _tokens=tokens,
        )

    @classmethod
    def from_pretrained(cls, name: Any, **options: Any) -> "NSTTextTokenizer":
        """Reopen what `save_pretrained`, or a Trainer, has saved."""
        tokenizer = hub.import_transformers().AutoTokenizer.from_pretrained(name, **options)
        return cls(tokenizer, normalize=tokenizer.init_kwargs.get(_SAVED_NORMALIZE, False))

    def save_pretrained(self, *args: Any, **options: Any) -> Any:
        self.tokenizer.init_kwargs[_SAVED_NORMALIZE] = self.normalize
        try:
            return self.tokenizer.save_pretrained(*args, **options)
        finally:
            del self.tokenizer.init_kwargs[_SAVED_NORMALIZE]

    @property
    def values(self) -> Tensor:
        """Each id's value. The tokenizer's old digit tokens count as words."""
        return self.vocabulary.values

    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        text_target: Any = None,
        text_pair_target: Any = None,
        *args: Any,
        **options: Any,
    ) -> Any:
        """Like calling the tokenizer itself. Offsets are those of the text as it was given."""
        marked = [self._marked(x) for x in (text, text_pair, text_target, text_pair_target)]
        encoded = self.tokenizer(*map(_texts, marked), *args, **options)
        if encoded.encodings:
            first, second = marked[:2] if text is not None else marked[2:]
            _restore_offsets(encoded, first, second, options.get("is_split_into_words", False))
        return encoded

    def encode(self, text: Any, text_pair: Any = None, *args: Any, **options: Any) -> Any:
        texts = (_texts(self._marked(x)) for x in (text, text_pair))
        return self.tokenizer.encode(*texts, *args, **options)

    def tokenize(self, text: str, pair: str | None = None, **options: Any) -> list[str]:
        ids = self.encode(text, pair, **{"add_special_tokens": False} | options)
        return self.tokenizer.convert_ids_to_tokens(ids)

    def mark(self, text: str) -> str:
        """Write each number as the names of its tokens: 2000 as <nst3:002K><nst3:000>."""
        return self._marked(text).text

    def decode(self, ids: Any = None, skip_special_tokens: bool = False, **options: Any) -> Any:
        """Return the text. Tokens are added up into one number for as long as their slots fall."""
        ids = options.pop("token_ids", ids)
        ids = ids.tolist() if hasattr(ids, "tolist") else ids
        ids = [ids] if isinstance(ids, int) else list(ids)
        options["skip_special_tokens"] = skip_special_tokens
        if ids and torch.as_tensor(ids[0]).ndim:
            return self.batch_decode(ids, **options)
        kept, numbers = self._gathered(list(map(int, ids)))
        if options.get("clean_up_tokenization_spaces") is None:
            options["clean_up_tokenization_spaces"] = False
        spelled = iter(numbers)
        # A model may write one number straight after another, and 5, 2000 must not read as 52000.
        text = self._touching.sub(r"\g<0> ", self.tokenizer.decode(kept, **options))

        def written(match: re.Match[str]) -> str:
            number = next(spelled, match[1])
            rejoins = match[2] and "." in number and self._drops_spaces
            return number + (match[2].lstrip() if rejoins else match[2])

        return re.sub(rf"({self._any_name.pattern})((?: 0+\b)?)", written, text)

    def batch_decode(self, sequences: Any, *args: Any, **options: Any) -> list[str]:
        return [self.decode(ids, *args, **options) for ids in sequences]

    def convert_tokens_to_string(self, tokens: Sequence[str]) -> str:
        return self.decode(self.tokenizer.convert_tokens_to_ids(list(tokens)))

    def __len__(self) -> int:
        return len(self.tokenizer)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "tokenizer" not in vars(self):
            raise AttributeError(name)
        found = getattr(self.tokenizer, name)
        return types.MethodType(found.__func__, self) if name in _BUILT_ON_TEXT else found

    def __setattr__(self, name: str, value: Any) -> None:
        """`pad_token`, `padding_side` and the like belong to the tokenizer."""
        if name in vars(self):
            vars(self)[name] = value
        else:
            setattr(self.tokenizer, name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """The Trainer and others ask `isinstance` before they pad with a tokenizer."""
        return type(vars(self).get("tokenizer", self))

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(NSTTextTokenizer, normalize=self.normalize), (self.tokenizer,)

    def _marked(self, text: Any) -> Any:
        """A `Marked` for a text, and the same nesting of them for a batch, pairs or words."""
        if isinstance(text, str):
            if name := self._any_name.search(text):
                raise InputError(f"The text holds {quoted(name[0])}, which is an NST token's name.")
            return mark(text, self._nst, self.normalize)
        if text is None or isinstance(text, int):
            return text
        return (
            tuple(map(self._marked, text))
            if isinstance(text, tuple)
            else [*map(self._marked, text)]
        )

    def _gathered(self, ids: list[int]) -> tuple[list[int], list[str]]:
        """Return the ids with one left of each number's, and the numbers' texts.

        That id holds the number's place, so that the tokenizer decides on the spacing.
        """
        comma = self.tokenizer.convert_tokens_to_ids(",")
        kept: list[int] = []
        numbers: list[list[Token]] = []
        grouped: set[int] = set()
        slot = None
        for index, following in zip(ids, [*ids[1:], -1], strict=False):
            token, previous = self._tokens.get(index), slot
            if index == comma and 0 <= _slot(self._tokens.get(following, POINT)) < (previous or 0):
                grouped.add(len(numbers) - 1)
                continue
            slot = None if token is None else _slot(token)
            if token and previous is not None and _slot(token) < previous:
                numbers[-1].append(token)
                continue
            kept.append(index)
            if token:
                numbers.append([token])
        return kept, [self._spelled(tokens, at in grouped) for at, tokens in enumerate(numbers)]

    def _spelled(self, tokens: list[Token], is_grouped: bool) -> str:
        if tokens == [POINT]:
            return "."
        whole, point, fraction = plain_text(self._nst.decode(tokens)).partition(".")
        return (f"{int(whole):,}" if is_grouped else whole) + point + fraction

    @functools.cached_property
    def _drops_spaces(self) -> bool:
        """WordPiece would part the last 0 of 2.50 from its number."""
        name = token_name(self._nst, POINT)
        return self.tokenizer.encode(f"{name} 0") == self.tokenizer.encode(f"{name}0")


def _slot(token: Token) -> float:
    """The point lies between slots 0 and −1."""
    return -0.5 if token.slot is None else token.slot


def _texts(marked: Any) -> Any:
    if isinstance(marked, Marked):
        return marked.text
    return type(marked)(map(_texts, marked)) if isinstance(marked, list | tuple) else marked


def _restore_offsets(encoded: Any, first: Any, second: Any, in_words: bool) -> None:
    def is_one_text(marked: Any) -> bool:
        return isinstance(marked[0] if in_words and marked else marked, Marked)

    if is_one_text(first) or not first:
        examples = [[first, second]]
    elif second is not None:
        examples = [list(pair) for pair in zip(first, second, strict=True)]
    else:
        examples = [[one] if is_one_text(one) else list(one) for one in first]
    origins = encoded.get("overflow_to_sample_mapping", range(len(encoded.encodings)))
    for index, origin in enumerate(origins):
        encoded.encodings[index] = SourceEncoding(encoded.encodings[index], examples[int(origin)])
    if (old := encoded.get("offset_mapping")) is not None:
        offsets = [encoding.offsets for encoding in encoded.encodings]
        if isinstance(old, list):
            encoded["offset_mapping"] = offsets if old and isinstance(old[0], list) else offsets[0]
        else:
            old[...] = torch.tensor(offsets).reshape(old.shape)


def _keeping_spaces(tokenizer: Any) -> Any:
    """Return a copy that neither drops the space before an added token nor invents one after it.

    T5's kind of tokenizer does both, so that "1 2 3" would come back as 123. Llama 2's does the
    second, in its legacy form.
    """
    from tokenizers import Regex, pre_tokenizers

    backend = getattr(tokenizer, "backend_tokenizer", None)
    if backend is None:
        return tokenizer
    steps, normalizers = _steps(backend.pre_tokenizer), _steps(backend.normalizer)
    splitting, normalizing = ([type(x).__name__ for x in kind] for kind in (steps, normalizers))
    once = pre_tokenizers.Metaspace(prepend_scheme="first")
    if splitting == ["WhitespaceSplit", "Metaspace"]:
        steps = [pre_tokenizers.Split(Regex(r"\s+(?=\s)"), "removed"), once]
    elif splitting == ["Metaspace"] and steps[0].prepend_scheme == "always":
        steps = [pre_tokenizers.Metaspace(prepend_scheme="first", split=steps[0].split)]
    elif not splitting and normalizing == ["Prepend", "Replace"]:
        steps = [pre_tokenizers.Metaspace(prepend_scheme="first", split=False)]
    else:
        return tokenizer
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
    if not splitting:
        tokenizer.backend_tokenizer.normalizer = None
    return tokenizer


def _steps(component: Any) -> list[Any]:
    if component is None:
        return []
    return list(component) if type(component).__name__ == "Sequence" else [component]
