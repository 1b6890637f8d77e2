"""GPs of the form f(x) = φ(x)ᵀz with Gaussian weights z, where inference costs O(n m²)."""

from collections.abc import Callable
from itertools import chain

import torch
from torch import Tensor, nn

from gpnp import linalg
from gpnp.distributions import Gaussian, LazyGaussian
from gpnp.gp.kernels import Kernel
from gpnp.gp.parameters import show
from gpnp.gp.regression import GP, Process
from gpnp.tensors import (
    Array,
    as_inputs,
    as_tensor,
    check_batches,
    default_device,
    snapshot,
    standard_normal,
)

Features = Callable[[Tensor], Tensor]
CHUNK = 32_768  # points whose features are held in memory at once while conditioning


class LowRankGaussian(LazyGaussian):
    """N(mean, F Fᵀ + σ² I) for a factor F [..., n, m]. No step is worse than linear in n."""

    def __init__(self, mean: Tensor, factor: Tensor, noise_std: Tensor | None = None) -> None:
        self.factor = factor
        self.noise_std = factor.new_zeros(()) if noise_std is None else noise_std.to(mean.device)
        noise = self.noise_std[..., None] ** 2
        super().__init__(
            torch.broadcast_tensors(mean, factor[..., 0], noise)[0],
            lambda: (factor**2).sum(-1) + noise,
            lambda: linalg.add_diagonal(factor @ factor.mT, noise),
        )

    @property
    def root(self) -> Tensor:
        return super().root if self.noise_std.any() else self.factor

    def add_noise(self, noise_std: Array) -> Gaussian:
        noise_std = as_tensor(noise_std, "noise_std").to(self.mean.device).abs()
        if self.noise_std.any():  # variances add
            noise_std = torch.hypot(self.noise_std, noise_std)
        return LowRankGaussian(self.mean, self.factor, noise_std)

    def log_prob(self, y: Array) -> Tensor:
        n, m = self.factor.shape[-2:]
        if n <= m or not self.noise_std.all():
            return super().log_prob(y)
        # Woodbury's identity and the determinant lemma move the work to an m-by-m matrix.
        residual = self._residual(y) / self.noise_std[..., None]
        factor = self.factor / self.noise_std[..., None, None]
        lower = linalg.cholesky(linalg.add_diagonal(factor.mT @ factor, 1.0))
        w = linalg.solve(lower, linalg.matvec(factor.mT, residual))
        distance = ((residual - linalg.matvec(factor, w)) ** 2).sum(-1) + (w**2).sum(-1)
        log_det = linalg.log_determinant(lower) + 2 * n * self.noise_std.log()
        return linalg.normal_log_density(distance, log_det, n)

    def _deviations(self, count: int, generator: torch.Generator | None) -> Tensor:
        shape = (count, *self.mean.shape[:-1], self.factor.shape[-1])
        signal = linalg.matvec(self.factor, standard_normal(shape, self.mean, generator))
        if not self.noise_std.any():
            return signal
        return signal + self.noise_std[..., None] * standard_normal(signal.shape, signal, generator)


class FeatureKernel(Kernel):
    """φ(x)ᵀ Σ φ(x'), where Σ = R Rᵀ is the covariance of the weights."""

    weight_mean: Tensor
    weight_root: Tensor

    def __init__(self, features: Features, weights: Gaussian) -> None:
        super().__init__()
        if not callable(features):
            raise TypeError("features must be a function from x [..., n, d] to [..., n, m].")
        if not isinstance(weights, Gaussian):
            raise TypeError("weights must be a Gaussian, such as Gaussian(zeros(m), eye(m)).")
        self.features = features
        self.register_buffer("weight_mean", weights.mean.to(default_device(), copy=True))
        self.register_buffer("weight_root", weights.root.to(default_device(), copy=True))

    def design(self, x: Tensor) -> Tensor:
        """Φ, [..., n, m]. A network gets x in its own type and place; a function, on the CPU."""
        expected = (x.shape[-2], self.weight_mean.shape[-1])
        if not x.shape[-2]:  # an empty list has no dimension that `features` could accept
            return self.weight_mean.new_zeros(*x.shape[:-2], *expected)
        own = self.features
        tensors = chain(own.parameters(), own.buffers()) if isinstance(own, nn.Module) else iter(())
        like = next((t for t in tensors if t.is_floating_point()), None)
        phi = as_tensor(self.features(x.cpu() if like is None else x.to(like)), "features(x)")
        if phi.shape[-2:] != expected:
            raise ValueError(
                f"features turned x of shape {list(x.shape)} into {list(phi.shape)}. It must end "
                f"in {list(expected)}: a row for each point and a column for each of the weights."
            )
        return phi.to(self.weight_mean.device)

    def evaluate(self, a: Tensor, b: Tensor) -> Tensor:
        left, right = (self.design(x.flatten(-3, -2)) @ self.weight_root for x in (a, b))
        left, right = left.unflatten(-2, a.shape[-3:-1]), right.unflatten(-2, b.shape[-3:-1])
        return torch.einsum("...m,...m->...", left, right).to(a.device)

    def __repr__(self) -> str:
        return f"FeatureKernel({self.weight_mean.shape[-1]} features)"


class LinearGP(GP):
    """f(x) = φ(x)ᵀz with z ~ N(μ, Σ): the GP with mean Φμ and covariance ΦΣΦᵀ.

    `features` takes x [..., n, d] to Φ [..., n, m], and `weights` is the Gaussian over z.

    >>> line = lambda x: torch.cat([torch.ones_like(x), x], -1)
    >>> gp = gpnp.LinearGP(line, gpnp.Gaussian([0, 0], torch.eye(2)), noise_std=0.01)
    >>> [round(z, 2) for z in gp.condition([0, 1, 2], [1, 3, 5]).weights.mean.tolist()]
    [1.0, 2.0]
    """

    kernel: FeatureKernel

    def __init__(self, features: Features, weights: Gaussian, noise_std: Array = 0.1) -> None:
        super().__init__(FeatureKernel(features, weights), noise_std)
        self._weights_device = weights.mean.device
        self._d: int | None = None  # the dimension of the inputs conditioned on, if any

    @classmethod
    def frozen(cls, features: Features, weights: Gaussian, noise_std: Tensor) -> "LinearGP":
        """One that another model has computed: it has no parameters, and gradients pass through."""
        gp = snapshot(cls(features, weights, noise_std))
        gp.log_noise_std = noise_std.log()
        return gp.to(noise_std.device)

    def features(self, x: Array) -> Tensor:
        """Φ at x, [..., n, m]."""
        x = as_inputs(x, "x", self._d)
        return self.kernel.design(x).to(x.device)

    @property
    def weights(self) -> Gaussian:
        """The Gaussian over z, on the device where the weights were given."""
        mean, root = self.kernel.weight_mean, self.kernel.weight_root
        return LowRankGaussian(mean.to(self._weights_device), root.to(self._weights_device))

    def forward(self, x: Array) -> Gaussian:
        x = as_inputs(x, "x", self._d)
        check_batches("x", x.shape[:-2], self.kernel.weight_mean.shape[:-1])
        phi = self.kernel.design(x)
        mean, factor = linalg.matvec(phi, self.kernel.weight_mean), phi @ self.kernel.weight_root
        return LowRankGaussian(mean.to(x.device), factor.to(x.device))

    def condition(self, x: Array, y: Array) -> Process:
        """Bayes' rule on the weights. The data enter only through the sums ΦᵀΦ and Φᵀy."""
        if not self.noise_std.all():  # with no noise the weights' precision is infinite
            return super().condition(x, y)
        x, y = self._data(x, y, self._d)
        mean, root = self.kernel.weight_mean, self.kernel.weight_root
        check_batches("x", x.shape[:-2], mean.shape[:-1])
        check_batches("y", y.shape[:-1], mean.shape[:-1])
        gram, moment = x.new_zeros(()), x.new_zeros(())
        for xs, ys in zip(x.split(CHUNK, -2), y.split(CHUNK, -1), strict=True):
            phi = self.kernel.design(xs)
            gram = gram + phi.mT @ phi
            moment = moment + linalg.matvec(phi.mT, ys - linalg.matvec(phi, mean))
        # Σ' = (Σ⁻¹ + ΦᵀΦ/σ²)⁻¹ = R (I + RᵀΦᵀΦR/σ²)⁻¹ Rᵀ, which holds for a singular Σ too.
        noise = self.noise_std[..., None] ** 2
        lower = linalg.cholesky(linalg.add_diagonal(root.mT @ gram @ root / noise[..., None], 1.0))
        root = linalg.solve_lower(lower, root.mT).mT
        posterior = snapshot(self)
        posterior.kernel.weight_root = root
        posterior.kernel.weight_mean = mean + linalg.matvec(
            root, linalg.matvec(root.mT, moment / noise)
        )
        posterior._d = x.shape[-1] if x.shape[-2] else self._d
        return posterior

    def __repr__(self) -> str:
        m = self.kernel.weight_mean.shape[-1]
        return f"LinearGP({m} features, noise_std={show(self.noise_std)})"
