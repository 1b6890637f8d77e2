"""Choosing hyperparameters by maximising the marginal likelihood."""

import math
import warnings
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from gpnp.gp.kernels import Linear, Scaled, Stationary
from gpnp.gp.regression import GP
from gpnp.gp.weight_space import LinearGP
from gpnp.linalg import JitterWarning
from gpnp.tensors import Array, as_inputs, as_outputs, check_count, detached_copy, warn

PriorT = TypeVar("PriorT", bound=GP)


class FitWarning(UserWarning):
    """`fit` finished, but the model or the result is probably not what was wanted.

    >>> import warnings
    >>> warnings.simplefilter("error", gpnp.FitWarning)
    >>> gpnp.fit(gpnp.GP(gpnp.RBF()), [0, 1, 2], [0.1, 0.5, -0.2])
    Traceback (most recent call last):
    gpnp.gp.hyperparameters.FitWarning: The kernel has no variance factor...
    """


def fit(gp: PriorT, x: Array, y: Array, fixed: Iterable[str] = (), restarts: int = 3) -> PriorT:
    """A copy of `gp` whose hyperparameters maximise log p(y | x), summed over any batch.

    It climbs from the given values and from `restarts` more starts scaled to the data, and keeps
    the best. The mean, a noise of zero, and the hyperparameters named in `fixed` do not change.

    >>> x = torch.linspace(0, 600, 30)
    >>> y = torch.sin(x / 50) + 0.1 * torch.cos(x**2)
    >>> gp = gpnp.fit(gpnp.GP(1.0 * gpnp.RBF(1.0)), x, y)
    >>> 50 < gp.kernel.kernel.lengthscale.item() < 200
    True
    """
    if not isinstance(gp, GP) or not isinstance(gp.log_noise_std, nn.Parameter):
        raise TypeError("fit needs a GP prior, not a posterior: fit first, then condition.")
    x = as_inputs(x).detach().to(gp.noise_std.device)
    y = as_outputs(y, x.shape[-2], x.shape[:-2]).detach().to(x.device)
    if not y.numel():
        raise ValueError("x and y are empty; fit needs at least one observation.")

    def evidence(gp: GP) -> Tensor:
        return gp.log_marginal_likelihood(x, y).sum() / y.numel()

    best = best_of_starts(gp, evidence, x, y, fixed, restarts)
    _warn_if_doubtful(best, x, y)
    return best


def best_of_starts(
    gp: PriorT,
    objective: Callable[[PriorT], Tensor],
    x: Tensor,
    y: Tensor,
    fixed: Iterable[str],
    restarts: int,
) -> PriorT:
    """The best copy of `gp` after climbing from its values and from starts scaled to x and y."""
    gp = detached_copy(gp)
    learnable = [p.requires_grad for p in gp.parameters()]
    gp.fix(*([fixed] if isinstance(fixed, str) else fixed))
    if not gp.noise_std.all():
        gp.log_noise_std.requires_grad_(False)

    # Lengthscales from a third of the range of x down to a thirtieth, or less with more restarts.
    count = check_count(restarts, "restarts", 0)
    fractions = np.geomspace(0.3, 0.1 / max(count, 1), count)
    starts = [gp] + [_scaled_start(gp, x, y, fraction) for fraction in fractions]
    floor = 1e-5 * _output_scale(gp, y)
    best = max(starts, key=lambda start: maximise(start, objective, floor))
    for parameter, flag in zip(best.parameters(), learnable, strict=True):
        parameter.requires_grad_(flag)  # `fixed` holds for this call only
    return best


def _output_scale(gp: GP, y: Tensor) -> float:
    """The root mean square distance of y from the GP's mean, or 1 if that is only round-off."""
    scale = (y - gp.mean).square().mean().sqrt().item()
    return scale if scale > 1e-12 * abs(gp.mean) else 1.0


@torch.no_grad()
def _scaled_start(gp: PriorT, x: Tensor, y: Tensor, fraction: float) -> PriorT:
    """A copy of `gp` with lengthscales at `fraction` of x's range and variances the size of y's."""
    gp, points, scale = detached_copy(gp), x.flatten(0, -2), _output_scale(gp, y)
    span = points.amax(0) - points.amin(0)
    span = torch.where(span > 0, span, 1.0)

    def move(part: nn.Module, name: str, values: Tensor) -> None:
        parameter = getattr(part, name)
        if parameter.requires_grad:  # one value for each dimension, or one for all
            parameter.copy_(values if parameter.shape[-1:] == values.shape else values.mean())

    for part in reversed(list(gp.modules())):  # inner kernels before the factors around them
        if isinstance(part, Stationary):
            move(part, "log_lengthscale", (fraction * span).log())
        elif isinstance(part, Linear):
            move(part, "center", points.mean(0))
        elif isinstance(part, Scaled) and (size := part.kernel.diagonal(x).mean()) > 0:
            move(part, "log_variance", (scale**2 / size).log())
    move(gp, "log_noise_std", x.new_tensor(fraction * scale).log())
    return gp


def maximise(gp: PriorT, objective: Callable[[PriorT], Tensor], noise_floor: float = 0.0) -> float:
    """Climb `objective` by L-BFGS, changing gp's free parameters in place. Returns the top."""
    from scipy.optimize import minimize  # slow to import, and only needed here

    free = {name: p for name, p in gp.named_parameters() if p.requires_grad}
    parameters = list(free.values())
    if not parameters:
        return objective(gp).item()

    def assign(vector: np.ndarray) -> None:
        pieces = torch.tensor(vector, device="cpu").split([p.numel() for p in parameters])
        for parameter, piece in zip(parameters, pieces, strict=True):
            parameter.data = piece.reshape(parameter.shape).to(parameter)

    def flatten(tensors: Iterable[Tensor]) -> np.ndarray:
        return torch.cat([t.detach().cpu().double().flatten() for t in tensors]).numpy()

    lowest, best = math.inf, flatten(parameters)

    def loss_and_gradient(vector: np.ndarray) -> tuple[float, np.ndarray]:
        nonlocal lowest, best
        assign(vector)
        try:
            loss = -objective(gp)
            gradient = flatten(torch.autograd.grad(loss, parameters, materialize_grads=True))
            sound = math.isfinite(loss.item() + gradient.sum())
        except ValueError:  # a fault in the model itself is raised by the caller's check
            sound = False
        if not sound:  # a step too far: call it worse than the best, and the search steps back
            return lowest + abs(lowest) + 1, np.zeros_like(vector)
        if loss.item() < lowest:
            lowest, best = loss.item(), vector.copy()
        return loss.item(), gradient

    def floor(name: str) -> float | None:
        if name == "log_noise_std" and noise_floor:
            return math.log(noise_floor)
        return -100 if name.rpartition(".")[2].startswith("log_") else None

    # No ceilings: given both bounds on everything, L-BFGS-B leaps to a corner on its first step.
    limits = [(floor(name), None) for name, p in free.items() for _ in range(p.numel())]
    with warnings.catch_warnings(), torch.enable_grad():
        warnings.simplefilter("ignore", JitterWarning)  # trial points on the way do not matter
        minimize(loss_and_gradient, best, jac=True, method="L-BFGS-B", bounds=limits)
    assign(best)
    return -lowest


@torch.no_grad()
def _warn_if_doubtful(gp: GP, x: Tensor, y: Tensor) -> None:
    evidence = gp.log_marginal_likelihood(x, y).sum()  # also reports any jitter that the fit needs
    spread, centre = y.std(correction=0).item(), y.mean().item()
    varies = spread > 1e-12 * abs(centre)
    doubts = []
    if not isinstance(gp, LinearGP):
        if abs(centre - gp.mean) > 3 * (spread if varies else 1e-12 * abs(centre)):
            doubts.append(
                f"y is centred on {centre:.4g}, far from the GP's mean of {gp.mean:.4g}. "
                "Pass mean=y.mean() to GP, or subtract the mean from y."
            )
        if not any(isinstance(part, Scaled) for part in gp.modules()):
            doubts.append(
                "The kernel has no variance factor, so fit cannot match the size of y. "
                "Write it as 1.0 * kernel."
            )
    if varies and evidence < 1 - y.numel() * math.log(spread * math.sqrt(2 * math.pi * math.e)):
        doubts.append(
            "The fit explains y no better than pure noise does. Try more restarts, a lengthscale "
            "or period on the scale of x, or another kernel; or the data may hold no signal."
        )
    for doubt in doubts:
        warn(doubt, FitWarning)
