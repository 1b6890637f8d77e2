"""The encoder and the ELBO, which the two latent Neural Processes share."""

import math

import torch
from torch import Tensor, nn

from gpnp.data.tasks import Task
from gpnp.distributions import DiagonalGaussian, kl_divergence
from gpnp.linalg import normal_log_density
from gpnp.neural.base import NeuralProcess
from gpnp.neural.layers import MLP, PointEncoder, mean_pool, positive, wide_start
from gpnp.tensors import Array, as_tensor, check_count, device_of


class LatentModel(NeuralProcess):
    """z ~ q(z | C), f = g(z, x), y = f + noise. A subclass supplies the decoder g."""

    decoder: nn.Module

    def __init__(self, x_dim: int, latent: int, width: int, sines: int) -> None:
        super().__init__(x_dim)
        self.latent = check_count(latent, "latent")
        self.width, self.sines = check_count(width, "width"), check_count(sines, "sines")
        self.encoder = PointEncoder(x_dim, width, sines)
        self.to_mean = wide_start(MLP(width, width, latent))
        self.to_std = MLP(width, width, latent)
        nn.init.constant_(self.to_std.get_parameter("2.bias"), -2.0)  # z starts with little noise
        self.log_noise_std = nn.Parameter(self.x_range.new_tensor(math.log(0.3)))

    @property
    def noise_std(self) -> Tensor:
        """σ_y: one learned number, the same for every task, input and z."""
        return self.log_noise_std.double().exp()

    def _q(self, h: Tensor, device: torch.device) -> DiagonalGaussian:
        r = mean_pool(h)  # [..., width]
        return DiagonalGaussian(self.to_mean(r).to(device), positive(self.to_std(r), floor=1e-4))

    def encode(self, xc: Array, yc: Array) -> DiagonalGaussian:
        """q(z | C), the Gaussian over the latent vector given a set of points."""
        return self._q(self.encoder(*self.context(xc, yc)), device_of(xc))

    def decode(self, z: Array, x: Array) -> Tensor:
        """f = g(z, x): z [..., m] and x [..., n, d] -> [..., n]."""
        z = as_tensor(z, "z")
        if z.shape[-1:] != (self.latent,):
            raise ValueError(f"z must have shape [..., {self.latent}], not {list(z.shape)}.")
        f = self.decoder(self.cast(z), self.targets(x, z.shape[:-1]))[..., 0]
        return f.to(device_of(x), torch.float64)

    def elbo(
        self, task: Task, samples: int = 1, generator: torch.Generator | None = None
    ) -> Tensor:
        """E_q(z|T)[log p(y_T | z)] - KL(q(z|T) ‖ q(z|C)) for each task, [...].

        As in the paper's Eq. 2, T is all of the task's points, the context included.
        The expectation is an average over `samples` draws of z.
        """
        x, y = self.cast(task.x), self.cast(task.y)
        h = self.encoder(x, y)  # [..., n, width], the context's points first
        q_all = self._q(h, x.device)
        q_context = self._q(h[..., : task.xc.shape[-2], :], x.device)
        z = q_all.sample(check_count(samples, "samples"), generator)  # [samples, ..., m]
        f = self.decoder(self.cast(z), x)[..., 0]  # [samples, ..., n]
        distance, n = ((y - f) ** 2).sum(-1).mean(0) / self.noise_std**2, y.shape[-1]
        log_likelihood = normal_log_density(distance, 2 * n * self.log_noise_std, n)
        return (log_likelihood - kl_divergence(q_all, q_context)).to(task.x.device)

    def loss(self, task: Task, generator: torch.Generator | None = None) -> Tensor:
        """Minus the ELBO per point, from one draw of z for each task."""
        return -self.elbo(task, 1, generator).mean() / task.y.shape[-1]
