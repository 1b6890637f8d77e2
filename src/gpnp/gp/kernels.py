"""Covariance functions k(x, x'), and their sums and products."""

import math
from itertools import chain

import torch
from torch import Tensor, nn

from gpnp.gp.memory import check_memory
from gpnp.gp.parameters import Positive, Tunable, show
from gpnp.storage import storable
from gpnp.tensors import Array, as_inputs, as_tensor, check_batches, default_device


class Kernel(Tunable):
    """k(x1, x2) is the matrix [..., n1, n2] of covariances. A subclass writes `evaluate`.

    Leading axes of a hyperparameter make a batch of kernels; a lengthscale's last axis is d or 1.

    >>> k = 4.0 * gpnp.RBF(2.0) * gpnp.Periodic(1.0, period=3.0) + gpnp.Linear()
    >>> k([0, 1, 2], [0, 1]).shape
    torch.Size([3, 2])
    """

    __array_ufunc__ = None  # so that a numpy number times a kernel comes to __rmul__

    def evaluate(self, a: Tensor, b: Tensor) -> Tensor:
        """k(a, b) for points along the last axis. The other axes broadcast."""
        raise NotImplementedError(f"{type(self).__name__} must define evaluate(self, a, b).")

    def _place(self, x: Tensor) -> Tensor:
        return x.to(next(chain(self.parameters(), self.buffers()), x).device)

    def forward(self, x1: Array, x2: Array | None = None) -> Tensor:
        x1 = as_inputs(x1, "x1")
        x2 = x1 if x2 is None else as_inputs(x2, "x2", x1.shape[-1])
        check_batches("x2", x2.shape[:-2], x1.shape[:-2])
        a = self._place(x1)
        check_memory(a, x2)
        return self.evaluate(a[..., :, None, :], x2.to(a.device)[..., None, :, :]).to(x1.device)

    def diagonal(self, x: Array) -> Tensor:
        """k(x_i, x_i) for each point, [..., n], without forming the matrix."""
        x = as_inputs(x)
        a = self._place(x)[..., None, :]
        return self.evaluate(a, a)[..., 0].to(x.device)

    def __add__(self, other: "Kernel") -> "Kernel":
        if not isinstance(other, Kernel):
            raise TypeError("Only kernels add to kernels. For an offset, add c * Constant().")
        return Sum(self, other)

    def __mul__(self, other: "Kernel | Array") -> "Kernel":
        return Product(self, other) if isinstance(other, Kernel) else Scaled(other, self)

    __radd__, __rmul__ = __add__, __mul__

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={show(v)}" for name, v in self.hyperparameters().items())
        return f"{type(self).__name__}({values})"


def per_dimension(value: Tensor, a: Tensor, name: str) -> Tensor:
    """A hyperparameter with one value, or one for each input dimension, as [..., 1, 1, d]."""
    value, d = value if value.ndim else value[None], a.shape[-1]
    if d == 1 and not a.numel():  # an empty list of points has any dimension
        d = value.shape[-1]
    if value.shape[-1] not in (1, d):
        raise ValueError(
            f"{name} has {value.shape[-1]} values but the inputs have dimension {d}. "
            "Give one value, or one for each dimension."
        )
    return value.expand(*value.shape[:-1], d)[..., None, None, :]


def weighted_sum(terms: Tensor, weights: Tensor) -> Tensor:
    """(terms * weights).sum(-1), with as few passes over n-by-n numbers as can be."""
    if weights.shape == (1, 1, terms.shape[-1]):  # the same weights for every pair of points
        return terms @ weights[0, 0]
    products = terms * weights
    return products.squeeze(-1) if products.shape[-1] == 1 else products.sum(-1)


class Stationary(Kernel):
    """A kernel of the scaled distance r, where r² = Σ_j (x_j - x'_j)² / ℓ_j²."""

    lengthscale = Positive()

    def __init__(self, lengthscale: Array = 1.0) -> None:
        super().__init__()
        self.lengthscale = lengthscale

    def squared_distance(self, a: Tensor, b: Tensor, factor: float = 1.0) -> Tensor:
        """factor · r². Subtracting first keeps the digits of inputs such as timestamps."""
        lengthscale = per_dimension(self.lengthscale, a, "lengthscale")
        return weighted_sum((a - b).square_(), factor / lengthscale**2)


@storable
class RBF(Stationary):
    """exp(-r² / 2): infinitely smooth functions that vary over about one lengthscale.

    >>> print(f"{gpnp.RBF(lengthscale=2.0)(0, 2).item():.4f}")
    0.6065
    """

    def evaluate(self, a: Tensor, b: Tensor) -> Tensor:
        return self.squared_distance(a, b, factor=-0.5).exp_()


@storable
class Matern(Stationary):
    """With s = √(2ν) r: e⁻ˢ, (1 + s) e⁻ˢ or (1 + s + s²/3) e⁻ˢ for ν = 0.5, 1.5 or 2.5.

    >>> print(f"{gpnp.Matern(lengthscale=1.0, nu=0.5)(0, 1).item():.4f}")
    0.3679
    """

    def __init__(self, lengthscale: Array = 1.0, nu: float = 2.5) -> None:
        super().__init__(lengthscale)
        if nu not in (0.5, 1.5, 2.5):
            raise ValueError(f"nu must be 0.5, 1.5 or 2.5, not {nu}. For the limit, use RBF.")
        self.nu = nu

    def evaluate(self, a: Tensor, b: Tensor) -> Tensor:
        # The clamp keeps the square root's infinite slope at zero out of the gradient.
        s = self.squared_distance(a, b, factor=2 * self.nu).clamp(min=1e-300).sqrt()
        if self.nu == 0.5:
            return torch.exp(-s)
        polynomial = 1 + s if self.nu == 1.5 else 1 + s + s**2 / 3
        return polynomial * torch.exp(-s)

    def __repr__(self) -> str:
        return f"Matern(lengthscale={show(self.lengthscale)}, nu={self.nu})"


@storable
class RationalQuadratic(Stationary):
    """(1 + r² / 2α)^(-α): a blend of RBF kernels of many lengthscales.

    >>> gpnp.RationalQuadratic(lengthscale=1.0, alpha=1.0)(0, 2).item()
    0.333...
    """

    alpha = Positive()

    def __init__(self, lengthscale: Array = 1.0, alpha: Array = 1.0) -> None:
        super().__init__(lengthscale)
        self.alpha = alpha

    def evaluate(self, a: Tensor, b: Tensor) -> Tensor:
        alpha = self.alpha[..., None, None]
        return torch.exp(-alpha * torch.log1p(self.squared_distance(a, b, factor=0.5) / alpha))


@storable
class Periodic(Kernel):
    """exp(-2 Σ_j sin²(π (x_j - x'_j) / p) / ℓ²): functions that repeat with period p.

    >>> gpnp.Periodic(lengthscale=1.0, period=2.0)(0, 6).item()
    1.0
    """

    lengthscale = Positive()
    period = Positive()

    def __init__(self, lengthscale: Array = 1.0, period: Array = 1.0) -> None:
        super().__init__()
        self.lengthscale, self.period = lengthscale, period

    def evaluate(self, a: Tensor, b: Tensor) -> Tensor:
        sines = torch.sin((a - b) * (math.pi / per_dimension(self.period, a, "period")))
        lengthscale = per_dimension(self.lengthscale, a, "lengthscale")
        return weighted_sum(sines**2, -2 / lengthscale**2).exp()


@storable
class Linear(Kernel):
    """(x - c)ᵀ(x' - c): straight lines through (c, 0). Add a `Constant` to free the intercept.

    >>> gpnp.Linear(center=1.0)(3, 4).item()
    6.0
    """

    def __init__(self, center: Array = 0.0) -> None:
        super().__init__()
        self.center = nn.Parameter(as_tensor(center, "center").to(default_device(), copy=True))

    def evaluate(self, a: Tensor, b: Tensor) -> Tensor:
        center = per_dimension(self.center, a, "center")
        return weighted_sum(a - center, b - center)


@storable
class Constant(Kernel):
    """k = 1: functions that are one unknown constant.

    >>> (9.0 * gpnp.Constant())(0, 5).round().item()
    9.0
    """

    def evaluate(self, a: Tensor, b: Tensor) -> Tensor:
        return a.new_ones(torch.broadcast_shapes(a.shape, b.shape)[:-1])


@storable
class Scaled(Kernel):
    """σ_f² k, which is what `variance * kernel` makes."""

    variance = Positive()

    def __init__(self, variance: Array, kernel: Kernel) -> None:
        super().__init__()
        self.variance, self.kernel = variance, kernel
        stored = self.get_parameter("log_variance")
        stored.data = kernel._place(stored.data)  # join a kernel that has been moved

    def evaluate(self, a: Tensor, b: Tensor) -> Tensor:
        return self.variance[..., None, None] * self.kernel.evaluate(a, b)

    def __repr__(self) -> str:
        return f"{show(self.variance)} * {_bracketed(self.kernel)}"


class _Pair(Kernel):
    def __init__(self, left: Kernel, right: Kernel) -> None:
        super().__init__()
        self.left, self.right = left, right


@storable
class Sum(_Pair):
    """k₁ + k₂: the kernel of the sum of two independent functions."""

    def evaluate(self, a: Tensor, b: Tensor) -> Tensor:
        return self.left.evaluate(a, b) + self.right.evaluate(a, b)

    def __repr__(self) -> str:
        return f"{self.left} + {self.right}"


@storable
class Product(_Pair):
    """k₁ k₂: two points are alike only if both kernels find them alike."""

    def evaluate(self, a: Tensor, b: Tensor) -> Tensor:
        return self.left.evaluate(a, b) * self.right.evaluate(a, b)

    def __repr__(self) -> str:
        return f"{_bracketed(self.left)} * {_bracketed(self.right)}"


def _bracketed(kernel: Kernel) -> str:
    return f"({kernel})" if isinstance(kernel, Sum) else repr(kernel)
