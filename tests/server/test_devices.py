"""A GPU that torch sees but has no kernels for, emulated."""

import pytest
import torch

from numviz import devices
from numviz.errors import InputError


@pytest.fixture
def old_gpu(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nCUDA kernel errors might…")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", no_kernel)
    devices._resolve.cache_clear()
    yield
    devices._resolve.cache_clear()


def test_it_gives_a_notice_and_the_cpu_unless_it_was_asked_for(old_gpu, caplog):
    assert devices.choose_device("auto").type == "cpu"
    assert "no kernel image is available), so numviz computes on the CPU" in caplog.text
    with pytest.raises(InputError, match="cannot use device cuda:0: CUDA error: no kernel"):
        devices.choose_device("cuda:0")
