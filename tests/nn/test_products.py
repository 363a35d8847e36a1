import pytest
import torch
from torch.nn.functional import linear

from numviz.nn import products

pytestmark = pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="needs an x86 CPU")

FASTER = {
    "a layer": lambda x, w, b: linear(x, w, b),
    "no bias": lambda x, w, b: linear(x, w, None),
    "a batch with gaps": lambda x, w, b: linear(x.view(2, 3, -1)[:, ::2], w),
    "GPT-2's layer": lambda x, w, b: torch.addmm(b, x, w.T.contiguous()),
}
LEFT_ALONE = {
    "float64": lambda x, w, b: linear(x.double(), w.double()),
    "a small weight": lambda x, w, b: linear(x, w[:5]),
    "a scaled sum": lambda x, w, b: torch.addmm(b, x, w.T, beta=2),
    "a matrix as bias": lambda x, w, b: torch.addmm(x @ w.T, x, w.T),
    "gradients": torch.enable_grad()(lambda x, w, b: linear(x, w, b)),
}


@pytest.mark.parametrize("case", FASTER | LEFT_ALONE)
def test_a_product_is_what_float64_gives(case, monkeypatch):
    calls, product = [], products.onednn_linear
    monkeypatch.setattr(products, "onednn_linear", lambda *x: calls.append(x) or product(*x))
    operands = torch.randn(6, 256), torch.randn(512, 256), torch.randn(512)
    work = (FASTER | LEFT_ALONE)[case]
    with torch.no_grad(), products.faster_products(operands[1]):
        found = work(*operands)
    expected = work(*(x.double() for x in operands))
    torch.testing.assert_close(found.double(), expected, rtol=0, atol=2e-4)
    assert len(calls) == (case in FASTER)
