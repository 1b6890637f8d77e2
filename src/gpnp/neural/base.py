"""What every Neural Process does at its boundary: check inputs and cast them for its networks."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from gpnp.data.tasks import Task
from gpnp.metrics import Prediction
from gpnp.tensors import Array, as_inputs, as_outputs, check_batches, check_count, warn


class RangeWarning(UserWarning):
    """A trained model was given x or y far outside the values that it was trained on.

    >>> import warnings
    >>> warnings.simplefilter("ignore", gpnp.RangeWarning)
    """


class NeuralProcess(nn.Module):
    """A model that learns from many tasks. A subclass writes `condition` and `loss`.

    >>> isinstance(gpnp.CNP(), gpnp.NeuralProcess)
    True
    """

    x_range: Tensor  # the lowest and highest values met in training, [2, d]
    y_range: Tensor  # the same for y, [2, 1]

    def __init__(self, x_dim: int) -> None:
        super().__init__()
        self.x_dim = check_count(x_dim, "x_dim")
        nothing = torch.tensor([[torch.inf], [-torch.inf]], dtype=torch.float32, device="cpu")
        self.register_buffer("x_range", nothing.repeat(1, x_dim))
        self.register_buffer("y_range", nothing)

    def loss(self, task: Task, generator: torch.Generator | None = None) -> Tensor:
        """The number that `train` minimises, for one batch of tasks."""
        raise NotImplementedError(f"{type(self).__name__} must define loss(task, generator).")

    def cast(self, value: Tensor) -> Tensor:
        """`value` in the networks' number type and on their device."""
        return value.to(self.x_range)

    def inputs(self, x: Array, name: str = "x") -> Tensor:
        """x, checked and cast, [..., n, d]."""
        x = self.cast(as_inputs(x, name, self.x_dim))
        _warn_if_outside(x, self.x_range, name)
        return x

    def context(self, xc: Array, yc: Array) -> tuple[Tensor, Tensor]:
        """A context set, checked and cast, [..., n, d] and [..., n]."""
        xc = self.inputs(xc, "xc")
        yc = self.cast(as_outputs(yc, xc.shape[-2], xc.shape[:-2], "yc"))
        _warn_if_outside(yc[..., None], self.y_range, "yc")
        return xc, yc

    def targets(self, x: Array, batch: torch.Size) -> Tensor:
        """Target inputs, checked and cast, [..., n, d], for a context with leading axes `batch`."""
        x = self.inputs(x)
        check_batches("x", x.shape[:-2], batch)
        return x

    def widen_ranges(self, task: Task) -> None:
        """Note that the model is being trained on the values in `task`."""
        if task.x.shape[-1] != self.x_dim:
            raise ValueError(
                f"The tasks have inputs of dimension {task.x.shape[-1]}, but the model has "
                f"x_dim={self.x_dim}. Make the model with x_dim={task.x.shape[-1]}."
            )
        for seen, values in ((self.x_range, task.x), (self.y_range, task.y[..., None])):
            low, high = self.cast(values.detach()).flatten(0, -2).aminmax(dim=0)
            seen.copy_(torch.stack([seen[0].minimum(low), seen[1].maximum(high)]))


def _warn_if_outside(values: Tensor, seen: Tensor, name: str) -> None:
    low, high = seen
    margin = (high - low) / 4
    if ((values < low - margin) | (values > high + margin)).any() and (low <= high).all():
        warn(
            f"{name} runs from {values.min():.3g} to {values.max():.3g}, but the model was trained "
            f"on values from {low.min():.3g} to {high.max():.3g} and can be confidently wrong "
            f"beyond them. Rescale {name} into that range, or train on data like yours.",
            RangeWarning,
        )


class Conditioned:
    """A Neural Process that has read its context. `predict(x)` is its distribution over y."""

    def __init__(self, predict: Callable[[Array], Prediction]) -> None:
        self.predict = predict

    def __repr__(self) -> str:
        return "a conditioned Neural Process: call .predict(x)"
