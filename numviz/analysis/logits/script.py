"""The logit view as a Python script."""

from numviz.analysis.logits.settings import LogitSettings, logits_of, steps_of


def script(s: LogitSettings) -> str:
    steps = steps_of(s)
    index = min(s.step, len(steps)) - 1
    step, imports = steps[index], ""
    if s.source == "model":
        imports = "from numviz.hf import number_steps\n"
        tokens = (
            f"step = number_steps({s.model!r}, {s.prompt!r}, {s.target!r})[{index}]\n"
            "values, numbers, logits, label = step.values, step.numbers, step.logits, step.label\n"
            "others = step.other_logits"
        )
    else:
        tensors = {"values": step.values, "logits": logits_of(s, step)}
        tensors |= {"numbers": step.numbers} if s.walks else {}
        tokens = "".join(
            f"{name} = torch.tensor({x.tolist()}, dtype=torch.float64)\n"
            for name, x in tensors.items()
        )
        tokens += f"label, others = {step.label}, torch.empty(0)"
    placed = '    totals[f"{name} place-aware"] = p @ loss(numbers, numbers[label])\n'
    return f"""\
import torch

{imports}from numviz.losses import get_loss

{s.losses_as_python(s.losses)}
{tokens}

logits = (logits / {s.temperature!r}).requires_grad_()
p = logits.softmax(0)
every = torch.cat([logits, others / {s.temperature!r}])
totals = {{"cross-entropy": -every.log_softmax(0)[label]}}
for name, loss in losses.items():
    totals[name] = p @ loss(values, values[label])
{placed * s.walks}
gradients = [torch.autograd.grad(x, logits, retain_graph=True)[0] for x in totals.values()]

print("value", "probability", *totals, sep=",")
for row in torch.stack([values, p, *gradients], 1).tolist():
    print(*row, sep=",")
"""
