"""The Trainer's way to a `PathRecorder`."""

from typing import Any

from transformers import TrainerCallback

from numviz.nn.recorder import PathRecorder


class PathCallback(TrainerCallback):
    """Records a Trainer's run for `loss_landscape`, from its first weights to its last.

    Args:
        every: Record at every so many steps of the optimiser.
        most: The most checkpoints to keep, spread evenly over the run.

    Attributes:
        path: The `PathRecorder`, once training has begun.

    Examples:
        >>> from numviz.hf import PathCallback
        >>> recording = PathCallback(every=10)  # Trainer(…, callbacks=[recording])
        >>> recording.path is None
        True
    """

    def __init__(self, every: int = 1, most: int = 40) -> None:
        self.every, self.most = every, most
        self.path: PathRecorder | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        self.path = PathRecorder(more["model"], self.every, self.most)

    def on_step_end(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        assert self.path is not None
        self.path.step()
        # Not in on_train_end: by then the Trainer may have loaded an earlier, better model.
        if state.global_step >= state.max_steps or control.should_training_stop:
            self.path.record()
