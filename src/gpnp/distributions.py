"""Gaussian distributions over vectors, and mixtures of them: what every model predicts."""

from collections.abc import Callable, Sequence
from functools import cached_property

import torch
from torch import Tensor

from gpnp import linalg
from gpnp.tensors import (
    Array,
    as_outputs,
    as_tensor,
    check_batches,
    check_count,
    standard_normal,
)


class Gaussian:
    """N(mean, cov) over vectors of n numbers: mean is [..., n] and cov is [..., n, n].

    >>> joint = gpnp.Gaussian([0, 0], [[1, 0.9], [0.9, 1]])
    >>> other = joint.condition([0], [1.2])
    >>> print(f"{other.mean.item():.2f} {other.variance.item():.2f}")
    1.08 0.19
    """

    def __init__(self, mean: Array, cov: Array) -> None:
        mean = torch.atleast_1d(as_tensor(mean, "mean"))
        cov, n = as_tensor(cov, "cov").to(mean.device), mean.shape[-1]
        if cov.shape[-2:] != (n, n):
            raise ValueError(f"cov must be {n} by {n} to match mean, not {list(cov.shape)}.")
        check_batches("cov", cov.shape[:-2], mean.shape[:-1])
        if n and (cov - cov.mT).abs().max() > 1e-5 * cov.abs().max() + 1e-12:
            raise ValueError("cov must be symmetric: make cov[i, j] equal to cov[j, i].")
        if n and linalg.diagonal(cov).min() < -1e-5 * cov.abs().max() - 1e-12:
            raise ValueError("cov has a negative variance: make its diagonal zero or more.")
        self.mean = torch.broadcast_tensors(mean, linalg.diagonal(cov))[0]
        self.cov = cov

    def __repr__(self) -> str:
        return f"Gaussian(shape={list(self.mean.shape)})"

    @property
    def variance(self) -> Tensor:
        """The diagonal of the covariance, [..., n]."""
        return linalg.diagonal(self.cov).clamp(min=0).expand_as(self.mean)

    @property
    def std(self) -> Tensor:
        """The standard deviation of each coordinate, [..., n]."""
        return self.variance.sqrt()

    @property
    def root(self) -> Tensor:
        """A matrix R with R Rᵀ = cov."""
        return linalg.matrix_root(self.cov, self._scale())

    def _scale(self) -> Tensor:
        """The size of the numbers that cov was computed from, which sets its round-off."""
        return self.variance.sum(-1)

    def _residual(self, y: Array) -> Tensor:
        y = as_outputs(y, self.mean.shape[-1], self.mean.shape[:-1])
        return y.to(self.mean.device) - self.mean

    def log_prob(self, y: Array) -> Tensor:
        """The joint log density of y, [...]."""
        return linalg.gaussian_log_density(self._residual(y), self.cov)

    def marginal_log_prob(self, y: Array) -> Tensor:
        """The log density of each coordinate of y on its own, [..., n]."""
        variance = self.variance.clamp(min=1e-300)  # a coordinate known exactly must not give NaN
        return linalg.normal_log_density(self._residual(y) ** 2 / variance, variance.log(), 1)

    def marginal_cdf(self, y: Array) -> Tensor:
        """The probability that each coordinate falls below its value in y, [..., n]."""
        return torch.special.ndtr(self._residual(y) / self.std.clamp(min=1e-150))

    def sample(self, count: int = 1, generator: torch.Generator | None = None) -> Tensor:
        """`count` draws of mean + R ε with ε ~ N(0, I), [count, ..., n]."""
        return self.mean + self._deviations(check_count(count, "count", 0), generator)

    def _deviations(self, count: int, generator: torch.Generator | None) -> Tensor:
        epsilon = standard_normal((count, *self.mean.shape), self.mean, generator)
        return linalg.matvec(self.root, epsilon)

    def _positions(self, indices: Sequence[int] | Tensor | int) -> list[int]:
        n = self.mean.shape[-1]
        given = torch.as_tensor(indices, device="cpu").flatten().tolist()
        if any(type(i) is not int or not -n <= i < n for i in given):
            raise ValueError(f"indices must be whole numbers from 0 to {n - 1}, not {given}.")
        if len({i % n for i in given}) < len(given):
            raise ValueError(f"indices must name each coordinate once at most, not {given}.")
        return [i % n for i in given]

    def marginal(self, indices: Sequence[int] | Tensor | int) -> "Gaussian":
        """The distribution of the chosen coordinates: N(μ_a, Σ_aa)."""
        a = self._positions(indices)
        return LazyGaussian(
            self.mean[..., a],
            lambda: self.variance[..., a],
            lambda: self.cov[..., a, :][..., a],
            parent=self,
        )

    def condition(self, indices: Sequence[int] | Tensor | int, values: Array) -> "Gaussian":
        """The other coordinates a, given that the coordinates b = `indices` equal `values`.

        N(μ_a + Σ_ab Σ_bb⁻¹ (values - μ_b), Σ_aa - Σ_ab Σ_bb⁻¹ Σ_ba)
        """
        b = self._positions(indices)
        a = sorted(set(range(self.mean.shape[-1])) - set(b))
        values = as_outputs(values, len(b), self.mean.shape[:-1], "values").to(self.mean.device)
        lower = linalg.cholesky(self.cov[..., b, :][..., b])
        cross = self.cov[..., b, :][..., a]
        shift = linalg.matvec(cross.mT, linalg.solve(lower, values - self.mean[..., b]))
        v = linalg.solve_lower(lower, cross)
        cov = self.cov[..., a, :][..., a] - v.mT @ v
        mean = self.mean[..., a] + shift
        return LazyGaussian(mean, lambda: linalg.diagonal(cov), lambda: cov, parent=self)

    def add_noise(self, noise_std: Array) -> "Gaussian":
        """N(mean, cov + σ² I): the same vector, seen through independent noise."""
        noise = as_tensor(noise_std, "noise_std").to(self.mean.device)[..., None] ** 2
        return LazyGaussian(
            torch.broadcast_tensors(self.mean, noise)[0],
            lambda: self.variance + noise,
            lambda: linalg.add_diagonal(self.cov, noise),
            parent=self,
        )


class LazyGaussian(Gaussian):
    """A Gaussian that works out its variance or its n-by-n covariance only when asked for it.

    `parent` is the Gaussian that it is derived from, if any.
    """

    def __init__(
        self,
        mean: Tensor,
        variance: Callable[[], Tensor],
        cov: Callable[[], Tensor],
        parent: Gaussian | None = None,
    ) -> None:
        self.mean, self._variance, self._cov, self._parent = mean, variance, cov, parent
        # A first look under no_grad, as in a plot, must not cost later uses their gradient.
        self._with_gradient = torch.is_grad_enabled()

    @cached_property
    def variance(self) -> Tensor:
        with torch.set_grad_enabled(self._with_gradient):
            # Round-off can leave a variance of zero slightly negative.
            return self._variance().to(self.mean.device).clamp(min=0).expand_as(self.mean)

    @cached_property
    def cov(self) -> Tensor:
        with torch.set_grad_enabled(self._with_gradient):
            return self._cov().to(self.mean.device)

    def _scale(self) -> Tensor:
        return self._parent._scale().to(self.mean.device) if self._parent else super()._scale()


class DiagonalGaussian(LazyGaussian):
    """N(mean, diag(std²)): independent coordinates. Both arguments are [..., n].

    >>> gpnp.DiagonalGaussian([0, 1], [1, 2]).cov.tolist()
    [[1.0, 0.0], [0.0, 4.0]]
    """

    def __init__(self, mean: Array, std: Array) -> None:
        mean, std = torch.atleast_1d(as_tensor(mean, "mean")), as_tensor(std, "std")
        check_batches("std", std.shape, mean.shape)
        if (std < 0).any():
            raise ValueError("std must be zero or more.")
        mean, std = torch.broadcast_tensors(mean, std.to(mean.device))
        self._std = std
        super().__init__(mean, lambda: std**2, lambda: torch.diag_embed(std**2))

    @property
    def std(self) -> Tensor:
        return self._std

    @property
    def root(self) -> Tensor:
        return torch.diag_embed(self.std)

    def log_prob(self, y: Array) -> Tensor:
        return self.marginal_log_prob(y).sum(-1)

    def _deviations(self, count: int, generator: torch.Generator | None) -> Tensor:
        return self.std * standard_normal((count, *self.mean.shape), self.mean, generator)


def kl_divergence(q: Gaussian, p: Gaussian) -> Tensor:
    """KL(q ‖ p) = E_q[log q - log p] between two Gaussians, [...].

    >>> q, p = gpnp.DiagonalGaussian(0.5, 0.3), gpnp.DiagonalGaussian(-0.2, 2.0)
    >>> print(f"{gpnp.kl_divergence(q, p):.4f}")
    1.4696
    """
    if not (isinstance(q, Gaussian) and isinstance(p, Gaussian)):
        raise TypeError("q and p must be Gaussians; between mixtures there is no closed form.")
    n = q.mean.shape[-1]
    if p.mean.shape[-1] != n:
        raise ValueError(f"q has {n} coordinates and p has {p.mean.shape[-1]}; they must match.")
    check_batches("q", q.mean.shape[:-1], p.mean.shape[:-1])
    shift = q.mean - p.mean
    if isinstance(q, DiagonalGaussian) and isinstance(p, DiagonalGaussian):
        ratio = q.variance / p.variance
        return 0.5 * (ratio + shift**2 / p.variance - 1 - ratio.log()).sum(-1)
    lower_q, lower_p = linalg.cholesky(q.cov), linalg.cholesky(p.cov)
    trace = (linalg.solve_lower(lower_p, lower_q) ** 2).sum((-2, -1))
    distance = (shift * linalg.solve(lower_p, shift)).sum(-1)
    log_ratio = linalg.log_determinant(lower_q) - linalg.log_determinant(lower_p)
    return 0.5 * (trace + distance - n - log_ratio)


class Mixture:
    """Σ_j w_j N(mean_j, cov_j). `components` is a Gaussian with mean [..., k, n].

    The weights are the softmax of `log_weights` [..., k], and equal if it is left out.

    >>> mixture = gpnp.Mixture(gpnp.DiagonalGaussian([[-1], [1]], 1.0))
    >>> mixture.mean.item(), mixture.variance.item()
    (0.0, 2.0)
    """

    def __init__(self, components: Gaussian, log_weights: Array | None = None) -> None:
        if not isinstance(components, Gaussian):
            raise TypeError("components must be one Gaussian, with a mean [..., k, n].")
        means = components.mean
        if means.ndim < 2 or not means.shape[-2]:
            raise ValueError(f"components must have a mean [..., k, n], not {list(means.shape)}.")
        if log_weights is None:
            log_weights = means.new_zeros(means.shape[-2])
        elif isinstance(log_weights, Tensor):  # a weight of zero is legal
            log_weights = log_weights.double().clamp(min=-1e300)
        log_weights = as_outputs(log_weights, means.shape[-2], means.shape[:-2], "log_weights")
        self.components = components
        self.log_weights = log_weights.to(means.device).log_softmax(-1)
        self.weights = self.log_weights.exp()
        self.mean = self._average(means)

    def __repr__(self) -> str:
        return f"Mixture(components={self.weights.shape[-1]}, shape={list(self.mean.shape)})"

    def _average(self, values: Tensor) -> Tensor:
        return (self.weights[..., None] * values).sum(-2)

    def _for_each_component(self, y: Array) -> Tensor:
        return as_outputs(y, self.mean.shape[-1], self.mean.shape[:-1])[..., None, :]

    @property
    def variance(self) -> Tensor:
        """The mean of the components' variances plus the variance of their means, [..., n]."""
        spread = self.components.mean - self.mean[..., None, :]
        return self._average(self.components.variance + spread**2)

    @property
    def std(self) -> Tensor:
        """The standard deviation of each coordinate, [..., n]."""
        return self.variance.sqrt()

    def log_prob(self, y: Array) -> Tensor:
        """The joint log density of y, [...]."""
        each = self.components.log_prob(self._for_each_component(y))
        return (self.log_weights + each).logsumexp(-1)

    def marginal_log_prob(self, y: Array) -> Tensor:
        """The log density of each coordinate of y on its own, [..., n]."""
        each = self.components.marginal_log_prob(self._for_each_component(y))
        return (self.log_weights[..., None] + each).logsumexp(-2)

    def marginal_cdf(self, y: Array) -> Tensor:
        """The probability that each coordinate falls below its value in y, [..., n]."""
        return self._average(self.components.marginal_cdf(self._for_each_component(y)))

    def sample(self, count: int = 1, generator: torch.Generator | None = None) -> Tensor:
        """`count` draws, each from one component chosen by its weight, [count, ..., n]."""
        shape = (check_count(count, "count", 0), *self.mean.shape[:-1], 1)
        u = torch.rand(shape, generator=generator, dtype=torch.float64, device="cpu")
        choices = (u.to(self.mean.device) > self.weights.cumsum(-1)[..., :-1]).sum(-1)
        draws = []
        for chosen in choices.split(64):  # every component is drawn, so do a few at a time
            each = self.components.sample(len(chosen), generator)  # [draws, ..., k, n]
            while each.ndim < chosen.ndim + 2:  # batch axes that only the weights have
                each = each[:, None]
            draws.append(each.take_along_dim(chosen[..., None, None], -2)[..., 0, :])
        return torch.cat(draws)
