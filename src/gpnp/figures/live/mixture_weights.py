"""A mixture of weight priors, and how the context moves its belief between them."""

import math
from typing import Any

import traitlets
from matplotlib.figure import Figure

from gpnp.figures.live.base import Arrays
from gpnp.figures.live.networks import ContextFigure, adopt, export
from gpnp.figures.live.stills import Band
from gpnp.figures.palette import COLORS
from gpnp.figures.plots import plot_prediction
from gpnp.neural.deep_kernel_mixture import DeepKernelMixture


def _wave(height: float, frequency: float) -> dict[str, list[float]]:
    """Points on a wave, at the same inputs whatever the wave. The right side is left empty."""
    x = [round(0.2 * i - 1.8, 1) for i in range(14)]
    return {"x": x, "y": [round(height * math.sin(frequency * a), 3) for a in x]}


class MixtureWeights(ContextFigure):
    """A `DeepKernelMixture`'s prediction, beside the weight of each component.

    A component is drawn at its amplitude, the root mean variance of f, and at its lengthscale, the
    amplitude over the root mean variance of the slope of f. For an RBF kernel these are σ_f and ℓ.
    None is the shipped mixture.

    >>> from gpnp.figures import live
    >>> live.MixtureWeights(gpnp.DeepKernelMixture(components=3, latent=2, width=8))
    MixtureWeights(3 components, 5 points, 122 weights)
    """

    script = "mixture_weights.js"
    alt = (
        "A mixture of Gaussian processes predicts from some points. Beside it, a disc for each "
        "component, placed by lengthscale and amplitude, grows with that component's weight."
    )
    presets = {
        "Slow": _wave(1.0, 1.8),
        "Fast": _wave(1.0, 8.0),
        "Slow and small": _wave(0.2, 1.8),
        "Fast and small": _wave(0.2, 8.0),
        "A step": ContextFigure.presets["A step"],
    }

    _mixture = traitlets.Dict().tag(sync=True)

    def __init__(self, model: DeepKernelMixture | None = None, **traits: Any) -> None:
        # With so little noise, float32's round-off in the features would show in the weights.
        self.model = adopt(model, DeepKernelMixture, "deep-kernel-mixture").double()
        priors = zip(self.model.weight_mean, self.model.log_weight_std.exp(), strict=True)
        mixture = {
            "network": export(self.model.network),
            "priors": [{"mean": mean.tolist(), "std": std.tolist()} for mean, std in priors],
            "logits": self.model.logits.tolist(),
            "noise_std": self.model.noise_std.item(),
        }
        super().__init__(_mixture=mixture, **traits)

    def numbers(self) -> Arrays:
        grid, prior = self.grid(), self.model.prior()
        posterior = self.model.condition(self.x, self.y)
        prediction, phi = posterior.predict(grid), self.model.features(grid)
        variances = (2 * self.model.log_weight_std).exp().cpu()  # [components, m]
        amplitudes, slopes = (
            (variances @ rows.square().mean(0)).sqrt()
            for rows in (phi, phi.diff(dim=0) / (grid[1] - grid[0]))
        )
        return {
            "grid": grid,
            "mean": prediction.mean,
            "stdY": prediction.std,
            "weights": posterior.weights.cpu(),
            "before": prior.weights.cpu(),
            "amplitudes": amplitudes,
            "lengthscales": amplitudes / slopes,
        }

    def summary(self, numbers: Arrays) -> str:
        return f"{self.model.components} components, {self.sizes(self.model)}"

    def paint(self, figure: Figure, numbers: Arrays) -> None:
        left, right = figure.subplots(1, 2, width_ratios=[3, 2])
        self.paint_points(left, "The mixture’s prediction")
        band = Band(numbers["mean"], numbers["stdY"])
        plot_prediction(left, numbers["grid"], band, "affine", None)
        left.lines[-1].set_label("mean")
        left.collections[-1].set_label("mean ± 1.96 sd of $y$")
        at = numbers["lengthscales"], numbers["amplitudes"]
        for key, role, alpha, label in [
            ("before", "prior", 0.25, "weight before the context (area)"),
            ("weights", "focus", 0.75, "weight after it"),
        ]:
            look = {"color": COLORS[role], "alpha": alpha, "lw": 0}
            right.scatter(*at, s=1200 * numbers[key], **look)
            right.scatter([], [], s=60, label=label, **look)
        right.set(title="Its components", xlabel="lengthscale", ylabel="amplitude")
        right.set(xlim=(0, 1.2 * at[0].max().item()), ylim=(0, 1.2 * at[1].max().item()))
