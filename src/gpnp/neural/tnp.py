"""The Transformer Neural Process with a diagonal prediction, TNP-D (Nguyen and Grover, 2022)."""

import torch
from torch import Tensor, nn

from gpnp.data.tasks import Task
from gpnp.distributions import DiagonalGaussian
from gpnp.neural.attention import Block, offsets_between
from gpnp.neural.base import Conditioned, NeuralProcess
from gpnp.neural.layers import MLP, Sine, linear, positive
from gpnp.storage import storable
from gpnp.tensors import Array, check_count, default_device, device_of, join, snapshot


@storable
class TNP(NeuralProcess):
    """Each point is a token, and in every layer each token attends to the context's tokens.

    No token attends to a target, so one target's prediction does not depend on the others.

    >>> gpnp.TNP().condition([0.0, 1.0], [0.5, -0.5]).predict([0.2, 0.4, 0.6])
    Gaussian(shape=[3])
    """

    def __init__(
        self, x_dim: int = 1, width: int = 64, layers: int = 4, heads: int = 4, sines: int = 32
    ) -> None:
        super().__init__(x_dim)
        self.width, self.layers, self.heads = width, check_count(layers, "layers"), heads
        self.sines = check_count(sines, "sines")
        self.blocks = nn.ModuleList(Block(x_dim, width, heads) for _ in range(layers))
        self.sine = Sine(x_dim, sines, frequency=3.0)
        self.embed_x, self.embed_y = linear(sines, width), linear(1, width)
        # A token that is always there to attend to, even when no context point is near.
        self.blank = nn.Parameter(self.x_range.new_zeros(1, width))
        self.head = MLP(width, width, 2)
        self.to(default_device())

    def _predict(self, xc: Tensor, yc: Tensor, x: Array) -> DiagonalGaussian:
        xt = self.targets(x, torch.broadcast_shapes(xc.shape[:-2], yc.shape[:-1]))
        context = self.embed_x(self.sine(xc)) + self.embed_y(yc[..., None])
        targets = self.embed_x(self.sine(xt))  # a target has no y
        h = join(self.blank, join(context, targets, -2), -2)  # [..., 1 + n_C + n, width]
        offsets = offsets_between(join(xc, xt, -2), xc)
        offsets = nn.functional.pad(offsets, (0, 0, 1, 0, 1, 0))  # the blank is near everything
        for block in self.blocks:
            h = block(h, offsets)
        output = self.head(h[..., 1 + xc.shape[-2] :, :])
        mean, raw_std = output.to(device_of(x)).unbind(-1)  # [..., n] each
        return DiagonalGaussian(mean, positive(raw_std, floor=0.01))

    def condition(self, xc: Array, yc: Array) -> Conditioned:
        """Keep the context; the result runs the transformer on it and the targets together."""
        model = snapshot(self)
        xc, yc = (part.clone() for part in model.context(xc, yc))
        return Conditioned(lambda x: model._predict(xc, yc, x))

    def loss(self, task: Task, generator: torch.Generator | None = None) -> Tensor:
        """Minus the mean log density of the targets given the context."""
        prediction = self._predict(*self.context(task.xc, task.yc), task.xt)
        return -prediction.marginal_log_prob(task.yt).mean()
