"""The Attentive Neural Process (Kim et al., 2019)."""

import torch
from torch import Tensor, nn

from gpnp.data.tasks import Task
from gpnp.distributions import DiagonalGaussian, Mixture, kl_divergence
from gpnp.neural.attention import Attention, Block, offsets_between
from gpnp.neural.base import Conditioned, NeuralProcess
from gpnp.neural.layers import MLP, PointEncoder, Sine, linear, mean_pool, positive
from gpnp.storage import storable
from gpnp.tensors import Array, as_tensor, check_count, default_device, device_of, join, snapshot


@storable
class ANP(NeuralProcess):
    """y ~ N(μ, σ²) with (μ, σ) = g(z, r(x), x): a latent NP whose summary r depends on the target.

    r(x) is a mean of the encoded context points, weighted by attention from x to their inputs.

    >>> gpnp.ANP().condition([0.0, 1.0], [0.5, -0.5]).predict([0.2, 0.4, 0.6])
    Mixture(components=64, shape=[3])
    """

    def __init__(
        self,
        x_dim: int = 1,
        latent: int = 16,
        width: int = 64,
        layers: int = 2,
        heads: int = 4,
        sines: int = 32,
    ) -> None:
        super().__init__(x_dim)
        self.latent, self.sines = check_count(latent, "latent"), check_count(sines, "sines")
        self.width, self.layers, self.heads = width, check_count(layers, "layers", 0), heads
        # The deterministic path: the context attends to itself, then each target to the context.
        self.cross_attention = Attention(x_dim, width, heads)
        self.blocks = nn.ModuleList(Block(x_dim, width, heads) for _ in range(layers))
        self.embed_x = nn.Sequential(Sine(x_dim, sines, frequency=3.0), linear(sines, width))
        self.embed_y = linear(1, width)
        # The latent path, as in the plain NP.
        self.encoder = PointEncoder(x_dim, width, sines)
        self.to_latent = MLP(width, width, 2 * latent)
        # z enters the decoder late, so that its first layers run once however many z are drawn.
        self.decoder = MLP(2 * width, 2 * width, width)
        self.embed_z, self.head = linear(latent, width), MLP(width, width, 2)
        self.to(default_device())

    def _q(self, h: Tensor, device: torch.device) -> DiagonalGaussian:
        mean, raw_std = self.to_latent(mean_pool(h)).to(device).chunk(2, -1)  # [..., m] each
        return DiagonalGaussian(mean, positive(raw_std, floor=1e-4))

    def encode(self, xc: Array, yc: Array) -> DiagonalGaussian:
        """q(z | C), the Gaussian over the latent vector given a set of points."""
        return self._q(self.encoder(*self.context(xc, yc)), device_of(xc))

    def attention(self, xc: Array, x: Array) -> Tensor:
        """The weight that each target gives each context point, [..., heads, n, n_C]."""
        xc, xt = self.inputs(xc, "xc"), self.inputs(x)
        queries, keys, offsets = self.embed_x(xt), self.embed_x(xc), offsets_between(xt, xc)
        return self.cross_attention.weights(queries, keys, offsets).to(device_of(x), torch.float64)

    def _read(self, xc: Array, yc: Array) -> tuple[Tensor, Tensor]:
        xc, yc = self.context(xc, yc)
        values = self.embed_x(xc) + self.embed_y(yc[..., None])  # [..., n_C, width]
        for block in self.blocks:
            values = block(values, offsets_between(xc, xc))
        return xc.clone(), values

    def _decode(self, z: Tensor, xc: Tensor, values: Tensor, x: Array) -> DiagonalGaussian:
        xt = self.targets(x, values.shape[:-2])
        queries, keys, offsets = self.embed_x(xt), self.embed_x(xc), offsets_between(xt, xc)
        r = self.cross_attention(queries, keys, values, offsets)  # [..., n, width]
        h = self.decoder(join(r, queries, -1))[..., None, :, :]
        h = h + self.embed_z(self.cast(z))[..., None, :]  # [..., samples, n, width]
        mean, raw_std = self.head(h.relu()).to(device_of(x)).unbind(-1)  # [..., samples, n] each
        return DiagonalGaussian(mean, positive(raw_std, floor=0.01))

    def likelihood(self, z: Array, xc: Array, yc: Array, x: Array) -> DiagonalGaussian:
        """p(y | z, C) at x for each of the rows of z [..., samples, m], as [..., samples, n]."""
        z = as_tensor(z, "z")
        if z.ndim < 2 or z.shape[-1] != self.latent:
            raise ValueError(f"z must be [..., samples, {self.latent}], not {list(z.shape)}.")
        return self._decode(z, *self._read(xc, yc), x)

    def condition(
        self, xc: Array, yc: Array, samples: int = 64, generator: torch.Generator | None = None
    ) -> Conditioned:
        """Encode the context and draw `samples` values of z once, for all later predictions."""
        model = snapshot(self)
        z = model.encode(xc, yc).sample(check_count(samples, "samples"), generator).movedim(0, -2)
        xc, values = model._read(xc, yc)
        return Conditioned(lambda x: Mixture(model._decode(z, xc, values, x)))

    def loss(self, task: Task, generator: torch.Generator | None = None) -> Tensor:
        """Minus the ELBO per target: E[log p(y_T | z, C)] - KL(q(z | C, T) ‖ q(z | C))."""
        h = self.encoder(self.cast(task.x), self.cast(task.y))  # the context's points come first
        q_all = self._q(h, task.x.device)
        q_context = self._q(h[..., : task.xc.shape[-2], :], task.x.device)
        z = q_all.sample(1, generator).movedim(0, -2)  # [..., 1, m]
        fit = self.likelihood(z, task.xc, task.yc, task.xt).log_prob(task.yt[..., None, :])[..., 0]
        return -(fit - kl_divergence(q_all, q_context)).mean() / task.yt.shape[-1]
