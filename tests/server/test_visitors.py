import gc

import numpy as np
import pyarrow as pa
import pytest
import torch

from numviz.errors import InputError
from numviz.server import visitors
from numviz.server.memory import footprint
from numviz.server.visitors import Item, Store, Upload

MB = 10**6


def test_a_full_store_refuses_and_leaves_everyones_things():
    store = Store(10)
    mine, yours = store.visit(), store.visit()
    store.put(mine.visitor, "a", Item("mine", 6 * MB))
    store.put(yours.visitor, "a", Item("old", 3 * MB))
    store.put(yours.visitor, "a", Item("new", 4 * MB))
    for too_much in (Item("newer", 5 * MB), Item("file", disk=51 * MB)):
        with pytest.raises(InputError, match=r"no room for .* NUMVIZ_KEPT_MB"):
            store.put(yours.visitor, "a", too_much)
    assert [visit.visitor.items["a"].value for visit in (mine, yours)] == ["mine", "new"]


def test_those_who_left_first_give_way_first_and_only_if_that_helps():
    store, dropped = Store(10), []
    for id in "ab":
        store.put(
            store.visit(id).visitor, "job", Item(id, 4 * MB, 0, lambda i=id: dropped.append(i))
        )
    here = store.visit()
    with pytest.raises(InputError):
        store.put(here.visitor, "table", Item(None, 11 * MB))
    assert dropped == []
    store.put(here.visitor, "table", Item(None, 5 * MB))
    assert dropped == ["a"]
    assert store.visit("b").visitor.items["job"].value == "b"


def test_what_can_be_computed_again_gives_way_and_is_never_refused():
    store = Store(10)
    first, second = store.visit(), store.visit()
    for visit in (first, second):
        store.put(visit.visitor, "file", Item("file", disk=20 * MB))
        store.put(visit.visitor, "table", Item("table", 7 * MB, is_spare=True))
    assert [list(visit.visitor.items) for visit in (first, second)] == [["file"], ["file", "table"]]
    store.put(first.visitor, "run", Item("run", 6 * MB))
    store.put(second.visitor, "table", Item("table", 7 * MB, is_spare=True))
    assert [list(visit.visitor.items) for visit in (first, second)] == [["file", "run"], ["file"]]


@pytest.mark.slow
def test_things_outlast_their_session_but_not_for_long(monkeypatch):
    store = Store(10)
    stays = store.visit("stays")
    for id in ("stays", "leaves"):
        store.put(store.visit(id).visitor, "slot", Item(id))
    gc.collect()
    store.drop_abandoned()
    assert store.visit("leaves").visitor.items
    monkeypatch.setattr(visitors, "ABANDONED_SECONDS", -1)
    store.drop_abandoned()
    assert stays.visitor.items and not store.visit("leaves").visitor.items


def test_an_upload_gives_its_bytes_or_says_that_it_was_lost():
    upload = Upload("a.csv", b"1,2")
    assert upload.read() == upload.read() == b"1,2"
    assert Upload("empty.csv", b"").read() == b""
    with pytest.raises(InputError, match=r"'a\.csv' was lost"):
        Upload("a.csv", None).read()


def test_a_footprint_counts_arrays_of_every_kind_once():
    array = np.zeros(MB)
    held = {"twice": [array, array], "more": (torch.zeros(MB), pa.array(np.zeros(MB)), bytes(MB))}
    assert footprint(held) == pytest.approx((8 + 4 + 8 + 1) * MB, rel=0.001)
