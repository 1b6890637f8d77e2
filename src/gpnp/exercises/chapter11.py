"""Chapter 11: learning the kernel."""

import torch
from torch import Tensor

from gpnp import DiagonalGaussian, Gaussian
from gpnp.exercises.checking import Exercise, integer, normal, uniform


def _problem() -> tuple[Tensor, Tensor, Tensor, Tensor, float]:
    """The components' weights, their priors' standard deviations, Phi, y and noise_std."""
    components, n, m = integer(3, 4), integer(5, 6), 2
    weights, phi = uniform(0.1, 1.0, components), normal(n, m)
    z_std, noise_std = uniform(0.2, 2.0, components, m), float(uniform(0.3, 0.6))
    return weights / weights.sum(), z_std, phi, phi @ normal(m) + noise_std * normal(n), noise_std


def _marginals(z_std: Tensor, phi: Tensor, noise_std: float) -> Gaussian:
    factor = phi * z_std[:, None, :]
    cov = factor @ factor.mT + noise_std**2 * torch.eye(len(phi), dtype=phi.dtype)
    return Gaussian(cov.new_zeros(cov.shape[:-1]), cov)


def _reweight(weights: Tensor, z_std: Tensor, phi: Tensor, y: Tensor, noise_std: float) -> Tensor:
    return (weights.log() + _marginals(z_std, phi, noise_std).log_prob(y)).softmax(-1)


def _pointwise(weights: Tensor, z_std: Tensor, phi: Tensor, y: Tensor, noise_std: float) -> Tensor:
    each = _marginals(z_std, phi, noise_std)
    return (weights.log() + DiagonalGaussian(each.mean, each.std).log_prob(y)).softmax(-1)


EXERCISES = [
    Exercise(
        "reweight",
        inputs=_problem,
        expected=_reweight,
        mistakes={
            "The evidence must multiply the old weights, not replace them.": (
                lambda weights, *rest: _reweight(torch.ones_like(weights), *rest)
            ),
            "Add the logarithms of the old weights to the log evidence, not the weights.": (
                lambda weights, *rest: _reweight(weights.exp(), *rest)
            ),
            "The covariance of z has z_std**2 on its diagonal, not z_std.": (
                lambda weights, z_std, *rest: _reweight(weights, z_std.sqrt(), *rest)
            ),
            "The evidence is the joint density of y: keep the entries off the diagonal.": (
                _pointwise
            ),
        },
    ),
]
