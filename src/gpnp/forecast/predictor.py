"""A fitted GP given rows, exactly or through inducing points, answering in the rows' own units."""

from typing import Any

import numpy as np
import torch

from gpnp.forecast.search import Scaling, subset
from gpnp.gp.regression import GP
from gpnp.gp.sparse import SparseGP

EXACT_ROWS = 3000  # above this, inducing points
INDUCING = 1000
PART = 4000  # rows whose covariances are held in memory at once


class Predictor:
    """Calling it at x [n, d] gives the mean and the standard deviation of y."""

    @torch.no_grad()
    def __init__(
        self, gp: GP, scaling: Scaling, x: np.ndarray, y: np.ndarray, sparse: bool
    ) -> None:
        self.scaling, self.noise = scaling, gp.noise_std.item()
        xs, ys = scaling.x(x), scaling.y(y)
        self.posterior: Any
        if not sparse:
            self.posterior = gp.condition(xs, ys)
            return
        prior = SparseGP(gp.kernel, xs[subset(x, INDUCING)], self.noise)
        # To the inducing points, the part of f that they miss is more noise. Left out, it would
        # be forced into the part that they carry.
        some = xs[np.random.default_rng(1).permutation(len(xs))[:PART]]
        missed = (gp.kernel.diagonal(some) - prior.features(some).square().sum(-1)).clamp(min=0)
        prior.noise_std = (self.noise**2 + missed.mean()).sqrt()
        self.posterior = prior
        for x_part, y_part in zip(xs.split(PART), ys.split(PART), strict=True):
            self.posterior = self.posterior.condition(x_part, y_part)

    @torch.no_grad()
    def __call__(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = (self.posterior(part) for part in self.scaling.x(x).split(PART))
        mean, variance = torch.cat([torch.stack([f.mean, f.variance]) for f in parts], 1).numpy()
        level, spread = self.scaling.level, self.scaling.spread
        return level + spread * mean, spread * np.sqrt(variance + self.noise**2)
