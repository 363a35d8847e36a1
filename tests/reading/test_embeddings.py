import io
import math
import pickle

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save

from numviz import InputError
from numviz.reading import embeddings
from numviz.reading.embeddings import read_embeddings

TABLE = np.arange(12.0).reshape(4, 3)


def npy(array, save=np.save):
    file = io.BytesIO()
    save(file, array)
    return file.getvalue()


def tensors(**named):
    return save({name: torch.tensor(data) for name, data in named.items()})


@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f4", "<f8", "i1", ">i8", "u2"])
@pytest.mark.parametrize("order", "CF")
def test_npy_of_any_real_type_and_layout(dtype, order):
    table = read_embeddings(npy(TABLE.astype(dtype, order=order)))
    assert table.vectors.tolist() == TABLE.tolist()
    assert table.values.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64, torch.int8])
def test_safetensors_of_any_real_type(dtype):
    data = save({"wte.weight": torch.tensor(-TABLE, dtype=dtype)}, {"format": "pt"})
    assert read_embeddings(data).vectors.tolist() == (-TABLE).tolist()


def test_values_order_the_rows_and_leave_out_words_and_repeats():
    data = tensors(weight=[[1.0], [math.nan], [3], [4], [5]], values=[7, math.nan, 0.5, 7, -2])
    table = read_embeddings(data)
    assert table.values.tolist() == [-2, 0.5, 7]
    assert table.vectors.tolist() == [[5], [3], [1]]
    assert "1 for being words and 1 for repeating" in table.note


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "neither"),
        (b"1,2\n3,4\n5,6\n", "neither"),
        (pickle.dumps(TABLE), "pickles"),
        (npy(TABLE, np.savez), "Archives"),
        (npy(TABLE.astype(object)), "real numbers"),
        (npy(TABLE.astype(complex)), "real numbers"),
        (npy(TABLE)[:-1], "cut short"),
        (npy(TABLE)[:20], "header"),
        (npy(TABLE).replace(b"(4, 3), }          ", b"(40000000000, 3), }"), "cut short"),
        (npy(TABLE[0]), "shape"),
        (npy(TABLE[None]), "shape"),
        (npy(TABLE[:0]), "shape"),
        (npy(TABLE[:2]), "three numbers"),
        (npy(np.where(TABLE == 7, np.nan, TABLE)), "Row 2"),
        (npy(TABLE * 1e300), "Row 0"),
        (npy(np.zeros((20_001, 1), "i1")), "20,000 numbers"),
        (tensors(a=TABLE)[:-1], "cut short"),
        (tensors(a=TABLE, b=TABLE), "has 2: 'a', 'b'"),
        (tensors(a=TABLE, ids=[1, 2, 3, 4]), "name them 'values'"),
        (tensors(a=TABLE, values=[1, 2, 3]), "4 rows"),
        (tensors(a=TABLE, values=[1, 2, 3, math.inf]), "infinity"),
        (tensors(a=TABLE > 0), "BOOL"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_a_refusal_names_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_embeddings(data)


def test_the_size_limit(monkeypatch):
    monkeypatch.setattr(embeddings, "MOST_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        read_embeddings(npy(TABLE))


@given(
    st.sampled_from([npy(TABLE), tensors(a=TABLE, values=[1.0, 2, 3, 4])]),
    st.lists(st.tuples(st.integers(0, 220), st.sampled_from(b"\x00\xff019-,()[ ")), max_size=3),
)
def test_a_damaged_file_is_read_or_refused(data, damage):
    damaged = bytearray(data)
    for place, byte in damage:
        damaged[place] = byte
    try:
        table = read_embeddings(bytes(damaged))
    except InputError:
        return
    assert np.isfinite(table.vectors).all()
    assert (np.diff(table.values) > 0).all()
