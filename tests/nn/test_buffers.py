import pickle

import torch

from numviz.nn import CrossEntropyWithNumberLoss
from numviz.nn.buffers import Recycler

CPU = torch.device("cpu")


def test_memory_is_reused_only_when_every_view_of_it_is_gone():
    recycler = Recycler()
    view = recycler.empty(2000, 1000, torch.float32, CPU).fill_(7).detach()[:5]
    recycler.empty(2000, 1000, torch.float32, CPU).fill_(0)
    assert (view == 7).all()
    del view
    assert (recycler.empty(1500, 1000, torch.float32, CPU) == 7).all()
    assert recycler.empty(3000, 1000, torch.float64, CPU).shape == (3000, 1000)


def test_later_steps_leave_earlier_gradients_and_graphs_alone(nst3):
    batches = [
        (torch.randn(rows, len(nst3), requires_grad=True), torch.randint(len(nst3), (rows,)))
        for rows in (120, 120, 100, 150)
    ]
    criterion = CrossEntropyWithNumberLoss(nst3.values)
    torch.autograd.grad(criterion(*batches[0]), batches[0][0])
    criterion(*batches[0]).backward()
    waiting = criterion(*batches[1])
    for batch in batches[2:]:
        criterion(*batch).backward()
    waiting.backward()
    for logits, labels in batches:
        fresh = CrossEntropyWithNumberLoss(nst3.values)(logits, labels)
        assert torch.equal(logits.grad, torch.autograd.grad(fresh, logits)[0])
    assert len(pickle.dumps(criterion)) < 1e6
