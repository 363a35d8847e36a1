"""One table of cases for everything that reads numbers from text."""

import re
from decimal import Decimal

import pytest

from numviz.errors import InputError
from numviz.hf.marking import mark
from numviz.nn import NumberVocabulary
from numviz.nn.reader import read_numbers, reading_tokens
from numviz.reading import find_numbers, read_number
from numviz.reading.written import boxed_answer, first_answer, last_answer
from numviz.tokenizers import NSTTokenizer

# Why two readers may give different numbers. DIGITS also holds under each reason that follows it.
AGREE = None
DIGITS = "Labels and NST tokens are digits. A sign, scale, power or fraction bar is other text."
FLOAT = "A loss computes in float64, where the other readers are exact."
PERCENT = "A cell is a quantity by itself. In a sentence the percent sign is a unit."
LETTER = "In a sentence, M may be a unit. A cell or an answer is known to be one number."
PUNCTUATION = "In a sentence, brackets, dashes and commas are punctuation first."
RARE = "Only a whole cell is surely one number in Fortran's notation, or with grouped decimals."
LAST = "The text has several numbers, and an answer is the last."
LATEX = "Only a written answer is expected to have all of LaTeX, or the word minus."

# Each row gives what the five readers find, and then the texts that give it:
#   a cell | running text | a written answer | the labels of a loss | NST's marking
# "=" repeats the row's first reading, and "no" means that the reader declines.
CASES = {
    AGREE: [
        ("7 | = | = | = | =", "7", "7.", "\u200e7"),
        ("42 | = | = | = | =", "42"),
        ("420 | = | = | = | =", "420"),
        ("1999 | = | = | = | =", "1999"),
        ("1420.5 | = | = | = | =", "1,420.5"),
        ("0.05 | = | = | = | =", "0.05"),
        ("1000000 | = | = | = | =", "1,000,000"),
        ("1234567 | = | = | = | =", "1234567"),
        ("0.5 | = | = | = | no", ".5"),
        ("1234567.89 | = | = | no | no", "1 234 567.89", "1'234'567.89", "1’234’567.89"),
        ("1234567.89 | = | = | no | no", "1_234_567.89", "1.234.567,89", "1 234 567,89"),
        ("1234567.89 | = | = | no | no", "12,34,567.89", "1\u00a0234\u202f567.89"),
        ("1234567.89 | = | = | no | no", "1\u2009234\u2007567.89"),
        ("0.0000001 | = | = | no | no", "1e-7", "1E-07"),
        ("0.5 | = | = | no | no", "0,5"),
        ("0.5 | = | = | = | =", "+0.50", " 0.5\n", "\ufeff0.5"),
        ("7 | = | = | = | no", "007"),
        ("799 | = | = | = | =", "$799", "799 €", "€799", "US$ 799", "799 USD", "₹799", "799 kr"),
        ("3000000 | = | = | no | no", "3.000.000"),
        ("1234 | = | = | = | =", "1,234"),
        ("1234 | = | = | no | no", "1 234"),
        ("1.234 | = | = | = | =", "1.234"),
        ("1.234 | = | = | no | no", "1,2340", "1,234E+00"),
        ("0.123 | = | = | no | no", "0,123"),
        ("123456789 | = | = | no | no", "12,34,56,789"),
        ("0 | = | = | = | =", "0", "-0", "0.000"),
        ("0 | = | = | no | no", "0e99"),
        ("1420.5 | = | = | no | no", "1420,5", "1.420,5", "1 420,5", "1’420.50"),
        ("1420000 | = | = | no | no", "1 420 000", "1\u202f420\u202f000"),
        ("no | 46200 | = | no | no", "46{,}200", r"46\,200"),
        ("no | 3.5 | = | no | no", "3{,}5"),
        ("no | 10000 | = | no | no", r"10,\!000"),
        ("1420 | = | = | no | no", "1'420", "1\u00a0420"),
        ("1000 | = | = | no | no", "1_000"),
        ("100000 | = | = | no | no", "1,00,000", "1E+5"),
        ("0.125 | = | = | no | no", "0,125"),
        ("0.00001 | = | = | no | no", "1e-5"),
        ("25000000000 | = | = | no | no", "2.5E+10"),
        ("no | no | no | no | no", "1.2.3", "15.01.2024", "192.168.0.1", "1e999", "abc"),
        ("no | no | no | 1.2 | no", "v1.2"),
        ("no | 19 | = | = | no", "COVID-19"),
        ("no | 3.5 | = | = | no", "3.5kg"),
        ("12.05 | = | = | no | no", "12,05"),
        ("no | no | no | 1 | no", "x_1"),
        ("1111111111111111111 | = | = | no | no", "1111111111111111111"),
        ("0.1111111111111111 | = | = | = | no", "0.1111111111111111"),
        ("no | 5 | = | = | =", "It is 5 m", "a 5 T-shirt", "plus or minus 5", "x minus 5"),
        ("no | 5 | = | = | no", "It is 5m", "It takes 5MB"),
        ("no | 1234567 | = | no | no", r"$1,\!234,\!567$"),
        ("no | no | 37 | = | no", r"h\approx37"),
        ("no | 12.5 | = | = | =", r"12.5\%"),
        ("2.5 | = | = | = | =", "2.50"),
        ("2.5 | = | = | no | no", "２．５"),
        ("1234567.89 | = | = | = | =", "1,234,567.89"),
        ("1234567.89 | = | = | no | no", "١٬٢٣٤٬٥٦٧٫٨٩"),
    ],
    DIGITS: [
        ("0.0000001 | = | = | 1 10 7 | 1 10 7", "1×10^-7", "1 x 10^(-7)", "1*10**-7"),
        ("0.0000001 | = | = | 10 7 | 10 7", "10^-7"),
        ("0.0000001 | = | = | 10 | 10", "10⁻⁷"),
        ("0.0000001 | = | = | no | 7", "1e−7"),
        ("-5 | = | = | 5 | 5", "−5", "-5", "–5", "-$5", "$-5"),
        ("3000000 | = | = | 3 | 3", "3 million", "3 Million", "3 Mio."),
        ("3000000 | = | = | 3 | no", "$3mn"),
        ("3000000 | = | = | 30 | 30", "30 lakh"),
        ("3000000 | = | = | 300 | 300", "300万"),
        ("1234 | = | = | 1.234 | no", "1.234k"),
        ("123456789 | = | = | 1 2345 6789 | 1 2345 6789", "1,2345,6789"),
        ("100 | = | = | 10 | no", "10²"),
        ("13 | = | = | 1 | no", "1٣"),
        ("no | 4 | = | 2 | no", "2²"),
        ("no | -0.625 | = | 5 8 | 5 8", r"$x = - \frac{5}{8}$"),
        ("no | 0.625 | = | 58 | no", r"\frac58"),
        ("no | -2.5 | = | 2 1 2 | 2 1 2", r"-2\frac{1}{2}"),
        ("no | 500000 | = | 1 2 | 1 2", r"\frac{1}{2} million"),
        ("no | 18 | = | 18 2 | 18 2", r"\textbf{18}\text{ cm}^2"),
        ("no | 1500 | = | 1.5 10 3 | 1.5 3", r"1.5\times10^{3}"),
        ("no | 1.5 | = | 1 | no", "1½"),
        ("no | 0.75 | = | 3 4 | 3 4", "3/4"),
        ("no | 1024 | = | 2 10 | 2 10", "2^10"),
        ("100000 | = | = | 1 5 | no", "1.e5", "1.e+05"),
    ],
    FLOAT: [
        ("9007199254740993 | = | = | 9007199254740992 | =", "9007199254740993"),
        ("9007199254740993 | = | = | 9007199254740992 | =", "9,007,199,254,740,993"),
    ],
    PERCENT: [
        ("0.5 | 50 | 50 | 50 | 50", "50%"),
        ("0.05 | 5 | 5 | 5 | 5", "5%"),
    ],
    LETTER: [
        ("3000000 | 3 | = | 3 | no", "3M"),
        ("no | 2.5 | 2500000 | = | no", "About 2.5M"),
        ("no | 1.2 | 1200000000 | = | no", "**1.2B**"),
    ],
    PUNCTUATION: [
        ("1234567.89 | 1 234 567.89 | 567.89 | no | no", "１，２３４，５６７．８９"),
        ("0.5 | 5 | 5 | 5 | 5", ",5"),
        ("-5 | 5 | 5 | 5 | 5", "(5)", "($5.00)", "- 5"),
        ("1999.2 | 1999 2000 | 2000 | no | no", "1999,2000"),
        ("-41.87 | 41 87 | 87 | no | no", "(41,87)"),
    ],
    RARE: [
        ("0.5 | 5 1 | 1 | 5 1 | 1", "5.0D-1"),
        ("0.000001 | 0 1 | 1 | no | no", "0.000 001"),
        ("0.000001 | 0 | 0 | no | no", "0.000_001"),
    ],
    LAST: [
        ("no | 3 14 | 14 | no | no", "3·14"),
        ("no | 2024 1 15 | 15 | = | no", "2024-01-15"),
        ("no | 15 1 2024 | 2024 | = | no", "15/01/2024"),
        ("no | 12 30 | 30 | = | no", "12:30"),
        ("no | 1 2 3 | 3 | = | =", "1,2,3", "1 2 3"),
        ("no | 1 23 4 | 4 | = | =", "1,23,4"),
        ("no | 1234 567.8 | 567.8 | no | no", "1,234 567.8"),
        ("no | 12 3456 | 3456 | = | =", "12 3456"),
    ],
    LATEX: [
        ("no | 5 | -5 | = | =", "minus 5", "It falls to Minus $5."),
        ("no | 10 0 | 10000 | = | 10", r"10\!000"),
        ("no | 1 0 0 | 1000000 | no | no", r"1\;000\ 000"),
        ("no | -5 8 | -0.625 | 5 8 | 5 8", r"\frac{-5}{8}"),
        ("no | 5 -8 | -0.625 | 5 8 | 5 8", r"\dfrac{5}{-8}"),
        ("no | -5 8 | 0.625 | 5 8 | 5 8", r"-\frac{-5}{8}"),
        ("no | 5 8 | 0.625 | = | =", r"\cfrac{5}{8}", r"\tfrac{ 5 }{ 8 }"),
        ("no | 2.5 4 | 0.625 | = | =", r"\frac{2.5}{4}"),
        ("no | 1000 8 | 125 | 8 | 8", r"\frac{1{,}000}{8}"),
        ("no | 3000 4 | 750 | 3 10 3 4 | 3 3 4", r"\frac{3\times10^{3}}{4}"),
        ("no | 37 | -37 | = | no", r"h\approx-37"),
        ("no | 5 | 0.5 | no | no", r"x\le.5"),
        ("no | 2 | 2000000 | = | =", r"\$2\,\mathrm{million}"),
        ("no | 1.5 0.001 | 0.0015 | 1.5 10 3 | 1.5 10 3", r"1.5\,\times\,10^{-3}"),
    ],
}  # fmt: skip


def in_a_cell(text):
    try:
        return [read_number(text).value]
    except InputError:
        return []


def in_prose(text):
    return [number.value for number in find_numbers(text)]


def as_an_answer(text):
    answer = last_answer(text)
    return [answer.value] if answer else []


def in_labels(text):
    """With one token for each character. tests/hf has real vocabularies."""
    tokens = reading_tokens(NumberVocabulary.from_texts([*text, "0"]))
    [found] = read_numbers(tokens, [range(len(text))])
    return [Decimal(f"{number.value:.16g}") for number in found if number.value is not None]


def as_nst_tokens(text):
    nst = NSTTokenizer(1)
    runs = re.findall(r"(?:<nst1:.+?>)+", mark(text, nst, normalize=True).text)
    return [nst.decode(re.findall(r"<nst1:(.+?)>", run)) for run in runs]


READERS = (in_a_cell, in_prose, as_an_answer, in_labels, as_nst_tokens)


def expected_in(row):
    cells = row.split(" | ")
    first = next((cell for cell in cells if cell != "no"), "")
    texts = ({"=": first, "no": ""}.get(cell, cell) for cell in cells)
    return [[*map(Decimal, text.split())] for text in texts]


EVERY_CASE = [
    pytest.param(text, expected_in(row), reason, id=text)
    for reason, rows in CASES.items()
    for row, *texts in rows
    for text in texts
]


@pytest.mark.parametrize(("text", "expected", "reason"), EVERY_CASE)
def test_readers_agree_or_differ_for_a_reason(text, expected, reason):
    found = [read(text) for read in READERS]
    assert found == expected
    readings = {tuple(numbers) for numbers in found if numbers}
    assert (len(readings) > 1) == (reason is not AGREE)


def test_an_answer_reads_the_same_first_last_and_in_a_box():
    words = "Let us think about it. " * 20
    for text, (_, _, expected, *_), reason in (case.values for case in EVERY_CASE):
        if expected and reason in (AGREE, DIGITS, LETTER, LATEX):
            answers = [
                last_answer(f"First 7. {words}{text}\n{words}"),
                first_answer(f"{words}{text}\n{words} Then 7."),
                boxed_answer(rf"Of 7, \boxed{{{text}}}, after 3 steps."),
            ]
            assert [answer.value for answer in answers] == expected * 3, text
