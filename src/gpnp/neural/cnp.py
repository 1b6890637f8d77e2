"""The Conditional Neural Process (Garnelo et al., 2018)."""

import torch
from torch import Tensor

from gpnp.data.tasks import Task
from gpnp.distributions import DiagonalGaussian
from gpnp.neural.base import Conditioned, NeuralProcess
from gpnp.neural.layers import PointDecoder, PointEncoder, mean_pool, positive
from gpnp.storage import storable
from gpnp.tensors import Array, check_count, default_device, device_of, snapshot


@storable
class CNP(NeuralProcess):
    """r = mean_i h(x_i, y_i), then y ~ N(μ(r, x), σ(r, x)²) at each target on its own.

    >>> gpnp.CNP().condition([0.0, 1.0], [0.5, -0.5]).predict([0.2, 0.4, 0.6])
    Gaussian(shape=[3])
    """

    def __init__(self, x_dim: int = 1, width: int = 128, sines: int = 64) -> None:
        super().__init__(x_dim)
        self.width, self.sines = check_count(width, "width"), check_count(sines, "sines")
        self.encoder = PointEncoder(x_dim, width, sines)
        self.decoder = PointDecoder(x_dim, width, width, sines, outputs=2)
        self.to(default_device())

    def _summarise(self, xc: Array, yc: Array) -> Tensor:
        return mean_pool(self.encoder(*self.context(xc, yc)))  # r, [..., width]

    def _predict(self, r: Tensor, x: Array) -> DiagonalGaussian:
        xt = self.targets(x, r.shape[:-1])
        mean, raw_std = self.decoder(r, xt).to(device_of(x)).unbind(-1)  # [..., n] each
        return DiagonalGaussian(mean, positive(raw_std, floor=0.01))

    def condition(self, xc: Array, yc: Array) -> Conditioned:
        """Encode and pool the context once; the result decodes it at any targets."""
        model = snapshot(self)
        r = model._summarise(xc, yc)
        return Conditioned(lambda x: model._predict(r, x))

    def loss(self, task: Task, generator: torch.Generator | None = None) -> Tensor:
        """Minus the mean log density of the targets given the context."""
        prediction = self._predict(self._summarise(task.xc, task.yc), task.xt)
        return -prediction.marginal_log_prob(task.yt).mean()
