"""Tasks, each a small dataset split into context and targets, and samplers that make them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import torch
from torch import Tensor

from gpnp.gp.kernels import RBF, Kernel, Matern, Periodic
from gpnp.gp.memory import check_memory
from gpnp.gp.regression import GP
from gpnp.linalg import diagonal, matrix_root
from gpnp.tensors import (
    Array,
    as_inputs,
    as_outputs,
    as_tensor,
    check_batches,
    check_count,
    default_device,
    join,
    standard_normal,
)


class Task:
    """Context points to condition on and targets to predict. Leading axes make a batch of tasks.

    `x` and `y` hold both sets, context first.

    >>> gpnp.Task(xc=[0, 1], yc=[5, 6], xt=[2], yt=[7])
    Task(batch=[], context=2, targets=1)
    """

    def __init__(self, xc: Array, yc: Array, xt: Array, yt: Array) -> None:
        self.xt = as_inputs(xt, "xt")
        self.xc = as_inputs(xc, "xc", self.xt.shape[-1])
        self.yc = as_outputs(yc, self.xc.shape[-2], self.xc.shape[:-2], "yc")
        self.yt = as_outputs(yt, self.xt.shape[-2], self.xt.shape[:-2], "yt")
        check_batches("xt", self.xt.shape[:-2], self.xc.shape[:-2])
        check_batches("yt", self.yt.shape[:-1], self.yc.shape[:-1])
        self.x, self.y = join(self.xc, self.xt, -2), join(self.yc, self.yt, -1)

    def __repr__(self) -> str:
        sizes = f"context={self.yc.shape[-1]}, targets={self.yt.shape[-1]}"
        return f"Task(batch={list(self.y.shape[:-1])}, {sizes})"


def uniform(
    limits: tuple[float, float], shape: tuple[int, ...], generator: torch.Generator | None
) -> Tensor:
    """Draws from U(low, high), on the CPU."""
    draws = torch.empty(shape, dtype=torch.float64, device="cpu")
    return draws.uniform_(*limits, generator=generator)


def _check_range(value: Array, name: str) -> None:
    limits = as_tensor(value, name)
    if limits.shape != (2,) or limits[0] > limits[1]:
        raise ValueError(f"{name} must be a range (low, high), not {value!r}.")


@dataclass(frozen=True, kw_only=True)
class Tasks:
    """A sampler: calling it gives a fresh batch of tasks. A subclass says what the curves are.

    A batch draws its numbers of points from the ranges `context` and `targets`. The second is cut
    short to keep to `max_points` in all, though never below its low end.

    >>> class Lines(gpnp.Tasks):
    ...     def curves(self, x, generator):
    ...         return x[..., 0] * torch.randn(len(x), 1, generator=generator)
    >>> Lines(context=(5, 5), targets=(9, 9))()
    Task(batch=[16], context=5, targets=9)
    """

    batch_size: int = 16
    context: tuple[int, int] = (3, 46)
    targets: tuple[int, int] = (3, 46)
    max_points: int = 49
    x_range: tuple[float, float] = (-2.0, 2.0)
    x_dim: int = 1
    noise_std: float = 0.02

    def __post_init__(self) -> None:
        for name in ("batch_size", "max_points", "x_dim"):
            check_count(getattr(self, name), name)
        for name in ("context", "targets", "x_range"):
            _check_range(getattr(self, name), name)
        for n_context, n_targets in zip(self.context, self.targets):
            check_count(n_context, "context", 0)
            check_count(n_targets, "targets")
        if not 0 <= self.noise_std < math.inf:
            raise ValueError(f"noise_std must be zero or more, not {self.noise_std}.")

    def curves(self, x: Tensor, generator: torch.Generator | None) -> Tensor:
        """One noise-free function for each task, at x: [batch, n, d] -> [batch, n]."""
        raise NotImplementedError(f"{type(self).__name__} must define curves(x, generator).")

    def _inputs(self, generator: torch.Generator | None) -> tuple[Tensor, int]:
        def between(low: int, high: int) -> int:
            return int(torch.randint(low, high + 1, (), generator=generator, device="cpu"))

        n_context, (fewest, most) = between(*self.context), self.targets
        n_targets = between(fewest, max(fewest, min(most, self.max_points - n_context)))
        shape = (self.batch_size, n_context + n_targets, self.x_dim)
        return uniform(self.x_range, shape, generator), n_context

    def __call__(self, generator: torch.Generator | None = None) -> Task:
        x, n = self._inputs(generator)
        f = as_tensor(self.curves(x, generator), "curves(x)").cpu()
        if f.shape != x.shape[:-1]:
            raise ValueError(f"curves(x) must be {list(x.shape[:-1])}, not {list(f.shape)}.")
        y = f + self.noise_std * standard_normal(f.shape, f, generator)
        return Task(x[:, :n], y[:, :n], x[:, n:], y[:, n:])

    def draw(self, count: int, generator: torch.Generator | None = None) -> list[Task]:
        """`count` batches, to score several models on the same tasks."""
        return [self(generator) for _ in range(check_count(count, "count"))]


class GPTask(Task):
    """A task that remembers the batch of GPs it was drawn from."""

    def __init__(self, x: Tensor, y: Tensor, n_context: int, make_oracle: Callable[[], GP]) -> None:
        self.x, self.y, self.make_oracle = x, y, make_oracle  # our own draws need no checks
        self.xc, self.xt = x.tensor_split([n_context], 1)
        self.yc, self.yt = y.tensor_split([n_context], 1)

    @cached_property
    def oracle(self) -> GP:
        """The true GPs. Training never asks for them, and is spared the cost of making them."""
        return self.make_oracle()


@dataclass(frozen=True)
class GPTasks(Tasks):
    """Curves from GPs with kernel s² k, where each curve draws its own s and hyperparameters.

    `kernel` is "rbf", "matern" (ν = 5/2) or "periodic". The defaults are the usual 1-D benchmark.

    >>> task = gpnp.GPTasks("matern", context=(10, 10))()
    >>> task.xc.shape, task.oracle.kernel.variance.shape
    (torch.Size([16, 10, 1]), torch.Size([16]))
    """

    kernel: str = "rbf"
    lengthscale: tuple[float, float] = (0.1, 0.6)
    scale: tuple[float, float] = (0.1, 1.0)
    period: tuple[float, float] = (0.1, 0.5)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kernel not in ("rbf", "matern", "periodic"):
            raise ValueError(f"kernel must be 'rbf', 'matern' or 'periodic', not {self.kernel!r}.")
        for name in ("lengthscale", "scale", "period"):
            _check_range(getattr(self, name), name)
            if getattr(self, name)[0] < 0 or getattr(self, name)[1] == 0:
                raise ValueError(f"{name} must be positive, not {getattr(self, name)!r}.")

    def _kernel(self, generator: torch.Generator | None) -> tuple[Kernel, Tensor]:
        """k and s² for each task."""
        lengthscale = uniform(self.lengthscale, (self.batch_size, 1), generator)
        variance = uniform(self.scale, (self.batch_size,), generator) ** 2
        if self.kernel == "periodic":
            period = uniform(self.period, (self.batch_size, 1), generator)
            return Periodic(lengthscale, period), variance
        return RBF(lengthscale) if self.kernel == "rbf" else Matern(lengthscale), variance

    def _gp(self, kernel: Kernel, variance: Tensor) -> GP:
        return GP(kernel * variance, self.noise_std)

    def prior(self, generator: torch.Generator | None = None) -> GP:
        """A batch of GPs with freshly drawn hyperparameters, one for each task."""
        return self._gp(*self._kernel(generator))

    @torch.no_grad()
    def curves(self, x: Tensor, generator: torch.Generator | None) -> Tensor:
        return self.prior(generator)(x).sample(1, generator)[0]

    @torch.no_grad()
    def __call__(self, generator: torch.Generator | None = None) -> GPTask:
        # This runs in every training step, so it draws y in one go and skips a GP's input checks.
        (x, n), (kernel, variance) = self._inputs(generator), self._kernel(generator)
        check_memory(x, x)
        points = x.to(default_device())
        cov = kernel.evaluate(points[:, :, None], points[:, None]).cpu()  # [batch, n, n]
        diagonal(cov.mul_(variance[:, None, None])).add_(self.noise_std**2)
        noisy = self.noise_std > 1e-4 * self.scale[1]  # then Cholesky cannot fail
        root = torch.linalg.cholesky_ex(cov).L if noisy else matrix_root(cov)
        y = (root @ standard_normal((*x.shape[:-1], 1), x, generator))[..., 0]
        return GPTask(x, y, n, partial(self._gp, kernel, variance))
