"""criteria-0.1.pt was saved by numviz 0.1: modules, a batch, and what they gave for it."""

from pathlib import Path

import torch

from numviz.nn import DeferredNumberLoss


def test_modules_pickled_by_version_0_1_give_the_same_losses():
    saved = torch.load(Path(__file__).with_name("criteria-0.1.pt"), weights_only=False)
    batch = saved["logits"], saved["labels"]
    rebuilt = DeferredNumberLoss(saved["vocabulary"]), saved["criteria"][-1][1]
    for criterion, loss in [*saved["criteria"], rebuilt]:
        torch.testing.assert_close(criterion(*batch), loss)
    triangle, violation = saved["triangle"]
    assert triangle(saved["logits"][0]) == violation
