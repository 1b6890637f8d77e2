"""Inducing points: any kernel at a cost of O(n m²), by Titsias' variational approximation."""

import torch
from torch import Tensor, nn

from gpnp import linalg
from gpnp.distributions import Gaussian, LazyGaussian
from gpnp.gp.kernels import Kernel
from gpnp.gp.parameters import Positive, show
from gpnp.gp.regression import GP, Process
from gpnp.gp.weight_space import LinearGP, LowRankGaussian
from gpnp.storage import storable
from gpnp.tensors import Array, as_inputs, as_tensor, device_of, snapshot

# The inducing values are f(U) plus noise of this variance, relative to the kernel's. Close or
# repeated inducing inputs then factorise, and the bound is still a bound on the same evidence.
BLUR = 1e-10


@storable
class SparseGP(GP):
    """The same prior as `GP`, conditioned through its values at m `inducing` inputs U, [m, d].

    With L Lᵀ = k(U, U), the features φ(x) = L⁻¹ k(U, x) split f into φ(x)ᵀz, where z ~ N(0, I),
    and an independent residual. The data update z, and the residual keeps its prior.
    `fit` maximises Titsias' bound, and moves U only after `gp.inducing.requires_grad_()`.

    >>> x = torch.linspace(0, 10, 20_000)
    >>> gp = gpnp.SparseGP(gpnp.RBF(1.0), inducing=torch.linspace(0, 10, 20), noise_std=0.1)
    >>> f = gp.condition(x, x.sin())([1.57, 100.0])
    >>> print(f"{f.mean[0]:.2f} ± {f.std[0]:.2f}, {f.mean[1]:z.2f} ± {f.std[1]:.2f}")
    1.00 ± 0.00, 0.00 ± 1.00
    """

    noise_std = Positive()  # the bound divides by it

    def __init__(
        self, kernel: Kernel, inducing: Array, noise_std: Array = 0.1, mean: float = 0.0
    ) -> None:
        super().__init__(kernel, noise_std, mean)
        inducing = as_tensor(inducing, "inducing").detach()
        if inducing.ndim not in (1, 2) or not inducing.numel():
            raise ValueError(
                "inducing must hold one or more inputs, as [m] or [m, d], not a count or a batch. "
                "Spread them over x, as torch.linspace(x.min(), x.max(), 100) does."
            )
        inducing = as_inputs(inducing).to(self.noise_std.device, copy=True)
        self.inducing = nn.Parameter(inducing, requires_grad=False)

    def features(self, x: Array) -> Tensor:
        """Φ = k(X, U) L⁻ᵀ, [..., n, m]."""
        x = as_inputs(x, "x", self.inducing.shape[-1])
        cov = self.kernel(self.inducing)
        blur = BLUR * linalg.diagonal(cov).mean(-1, keepdim=True)
        lower = linalg.cholesky(linalg.add_diagonal(cov, blur))
        cross = self.kernel(x.to(lower.device), self.inducing)
        return linalg.solve_lower(lower, cross.mT).mT.to(x.device)

    def log_marginal_likelihood(self, x: Array, y: Array) -> Tensor:
        """Titsias' lower bound on it: log N(y; μ, ΦΦᵀ + σ² I) - tr(K - ΦΦᵀ) / 2σ²."""
        device = device_of(x)
        x, y = self._data(x, y, self.inducing.shape[-1])
        prior, phi = self(x), self.features(x)
        evidence = LowRankGaussian(prior.mean, phi, self.noise_std).log_prob(y)
        residual = (prior.variance - (phi**2).sum(-1)).clamp(min=0)
        return (evidence - residual.sum(-1) / (2 * self.noise_std**2)).to(device)

    def condition(self, x: Array, y: Array) -> Process:
        """The approximate posterior that attains the bound, given y [..., n] at x [..., n, d]."""
        ones = self.inducing.new_ones(len(self.inducing))
        no_data = SparsePosterior(self, torch.zeros_like(ones), torch.diag(ones))  # z ~ N(0, I)
        return no_data.condition(x, y)

    def hyperparameters(self) -> dict[str, Tensor]:
        return {k: v for k, v in super().hyperparameters().items() if k != "inducing"}

    def __repr__(self) -> str:
        return (
            f"SparseGP({self.kernel}, {len(self.inducing)} inducing inputs, "
            f"noise_std={show(self.noise_std)}, mean={self.mean:.3g})"
        )


@storable
class SparsePosterior(Process):
    """A `SparseGP` given data, which it keeps only as a Gaussian N(μ_n, R Rᵀ) over z.

    mean(x*) = μ + Φ* μ_n, and cov(x*) = Φ* R Rᵀ Φ*ᵀ + (K** - Φ* Φ*ᵀ): weights plus residual.
    """

    weight_mean: Tensor
    weight_root: Tensor

    def __init__(self, prior: SparseGP, weight_mean: Array, weight_root: Array) -> None:
        super().__init__()
        self.prior = snapshot(prior)
        for name, value in (("weight_mean", weight_mean), ("weight_root", weight_root)):
            self.register_buffer(name, as_tensor(value, name).to(prior.inducing.device))

    @property
    def noise_std(self) -> Tensor:  # type: ignore[override]
        return self.prior.noise_std

    def forward(self, x: Array) -> Gaussian:
        x = as_inputs(x, "x", self.prior.inducing.shape[-1])
        x_new = x.to(self.weight_mean.device)
        prior, phi = self.prior(x_new), self.prior.features(x_new)
        linear = LowRankGaussian(linalg.matvec(phi, self.weight_mean), phi @ self.weight_root)
        return LazyGaussian(
            (prior.mean + linear.mean).to(x.device),
            lambda: (prior.variance - (phi**2).sum(-1)).clamp(min=0) + linear.variance,
            lambda: (prior.cov - phi @ phi.mT) + linear.cov,
            parent=prior,
        )

    def condition(self, x: Array, y: Array) -> "SparsePosterior":
        """Bayes' rule on z, as in a `LinearGP`. Data in parts give the same as all at once."""
        x, y = self._data(x, y, self.prior.inducing.shape[-1])
        weights = LowRankGaussian(self.weight_mean, self.weight_root)
        linear = LinearGP.frozen(self.prior.features, weights, self.noise_std)
        updated = linear.condition(x, y - self.prior.mean)
        assert isinstance(updated, LinearGP)  # as it always is when there is noise
        return SparsePosterior(self.prior, updated.weights.mean, updated.weights.root)

    def hyperparameters(self) -> dict[str, Tensor]:
        return self.prior.hyperparameters()

    def __repr__(self) -> str:
        return f"{self.prior} given data"
