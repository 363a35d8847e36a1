"""The choice of a device, with an emulated GPU."""

import pytest
import torch

from numviz import devices
from numviz.errors import InputError
from numviz.figures import get_figure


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


def test_small_work_stays_on_the_cpu_and_never_wakes_the_gpu(old_gpu, monkeypatch):
    monkeypatch.delenv(devices.DEVICE_VARIABLE, raising=False)
    probes = []
    monkeypatch.setattr(devices, "_fault", probes.append)
    assert get_figure("fig1").chart(target=7).panels and get_figure("race").chart(rate=0.123).panels
    assert devices.choose_device(values=1e6).type == "cpu" and not probes
    assert devices.choose_device(values=1e8).type == devices.choose_device().type == "cuda"
    assert devices.choose_device("cuda", values=1).type == "cuda"
