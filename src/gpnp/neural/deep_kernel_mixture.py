"""A mixture of GPs that share learned features and differ in their priors on the weights."""

from typing import Any

import torch
from torch import Tensor, nn

from gpnp.data.tasks import Task
from gpnp.distributions import Mixture
from gpnp.neural.deep_kernel import FeatureModel
from gpnp.storage import storable
from gpnp.tensors import Array, as_inputs, as_outputs, check_batches, check_count, default_device


@storable
class DeepKernelMixture(FeatureModel):
    """f(x) = φ(x)ᵀz with z ~ Σ_j w_j N(μ_j, Σ_j). The context decides which priors to believe.

    The other arguments are those of `DeepKernelGP`.

    >>> posterior = gpnp.DeepKernelMixture(components=4).condition([0.0, 1.0], [0.5, -0.5])
    >>> posterior.weights.shape, posterior.predict([0.2, 0.4, 0.6])
    (torch.Size([4]), Mixture(components=4, shape=[3]))
    """

    def __init__(
        self,
        x_dim: int = 1,
        components: int = 16,
        latent: int = 64,
        width: int = 128,
        activation: str = "sine",
        learn_mean: bool = False,
    ) -> None:
        priors = (check_count(components, "components"),)
        super().__init__(x_dim, latent, width, activation, learn_mean, priors)
        self.components = components
        self.logits = nn.Parameter(self.x_range.new_zeros(components))
        with torch.no_grad():  # priors that started alike would stay alike
            spread = torch.linspace(-1.5, 0.5, components, device="cpu")[:, None]
            self.log_weight_std.normal_(std=0.3).add_(spread)
        self.to(default_device())

    def prior(self) -> "GPMixture":
        """The learned mixture before any data."""
        return GPMixture(self._linear_gp(), self.logits.double())

    def condition(self, xc: Array, yc: Array) -> "GPMixture":
        """Bayes' rule on each component's weights, and on the choice of component."""
        self.context(xc, yc)  # checks and warns; the algebra keeps float64
        return self.prior().condition(xc, yc)

    def loss(self, task: Task, generator: torch.Generator | None = None) -> Tensor:
        """Minus log Σ_j w_j p_j(y) per point, of the context and targets together."""
        each = self._evidence(task.x[..., None, :, :], task.y[..., None, :])  # [..., k]
        evidence = (self.logits.log_softmax(-1).to(each) + each).logsumexp(-1)
        return -evidence.mean() / task.y.shape[-1]


class GPMixture:
    """Σ_j w_j GP_j. `components` is one GP with j as its last batch axis; `weights` is [..., k]."""

    def __init__(self, components: Any, log_weights: Tensor) -> None:
        self.components, self.log_weights = components, log_weights.log_softmax(-1)
        self.weights = self.log_weights.exp()

    def _inputs(self, x: Array) -> Tensor:
        x = as_inputs(x)
        check_batches("x", x.shape[:-2], self.weights.shape[:-1])
        return x[..., None, :, :]  # the same points for every component

    def __call__(self, x: Array) -> Mixture:
        """The distribution over f at x."""
        return Mixture(self.components(self._inputs(x)), self.log_weights)

    def predict(self, x: Array) -> Mixture:
        """The distribution over y at x."""
        return Mixture(self.components.predict(self._inputs(x)), self.log_weights)

    def condition(self, x: Array, y: Array) -> "GPMixture":
        """Condition every component, and multiply its weight by its evidence p_j(y | x)."""
        x = self._inputs(x)
        y = as_outputs(y, x.shape[-2], x.shape[:-3])[..., None, :]
        evidence = self.components.log_marginal_likelihood(x, y)  # [..., k]
        return GPMixture(self.components.condition(x, y), self.log_weights.to(evidence) + evidence)

    def __repr__(self) -> str:
        return f"GPMixture(components={self.weights.shape[-1]})"
