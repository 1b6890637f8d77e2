"""A GP on learned features, conditioned exactly and trained by its evidence across tasks."""

import math

import torch
from torch import Tensor, nn

from gpnp.data.tasks import Task
from gpnp.distributions import DiagonalGaussian
from gpnp.gp.weight_space import LinearGP, LowRankGaussian
from gpnp.linalg import matvec
from gpnp.neural.base import NeuralProcess
from gpnp.neural.layers import MLP, Sine, linear
from gpnp.storage import storable
from gpnp.tensors import Array, check_count, default_device, device_of, snapshot


class FeatureModel(NeuralProcess):
    """f(x) = φ(x)ᵀz, with a network for φ and diagonal Gaussian priors on z. No encoder."""

    def __init__(
        self,
        x_dim: int,
        latent: int,
        width: int,
        activation: str,
        learn_mean: bool,
        priors: tuple[int, ...],
    ) -> None:
        super().__init__(x_dim)
        self.latent, self.width = check_count(latent, "latent"), check_count(width, "width")
        self.activation, self.learn_mean = activation, learn_mean
        if activation == "sine":
            layers = Sine(x_dim, width), linear(width, width), nn.Tanh(), linear(width, latent)
            self.network = nn.Sequential(*layers)
        elif activation == "relu":
            self.network = MLP(x_dim, width, width, latent)
        else:
            raise ValueError(f"activation must be 'sine' or 'relu', not {activation!r}.")
        zeros = self.x_range.new_zeros(*priors, latent)
        self.weight_mean = nn.Parameter(zeros.clone(), requires_grad=bool(learn_mean))
        self.log_weight_std = nn.Parameter(zeros.clone())
        self.log_noise_std = nn.Parameter(self.x_range.new_tensor(math.log(0.1)))

    @property
    def noise_std(self) -> Tensor:
        """σ_y: one learned number, the same for every task and input."""
        return self.log_noise_std.double().exp()

    def features(self, x: Array) -> Tensor:
        """Φ, the learned features at x, [..., n, m]."""
        phi = self.network(self.inputs(x)).to(device_of(x), torch.float64)
        return phi / math.sqrt(self.latent)

    def _linear_gp(self) -> LinearGP:
        model = snapshot(self)
        weights = DiagonalGaussian(model.weight_mean, model.log_weight_std.exp())
        return LinearGP.frozen(model.features, weights, model.noise_std)

    def _evidence(self, x: Tensor, y: Tensor) -> Tensor:
        """log N(y; Φμ, ΦΣΦᵀ + σ²I), as `LinearGP` gives it but without the cost of making one."""
        phi = self.features(x.to(self.noise_std.device))
        mean = matvec(phi, self.weight_mean.double())
        factor = phi * self.log_weight_std.double().exp()[..., None, :]
        return LowRankGaussian(mean, factor, self.noise_std).log_prob(y).to(x.device)


@storable
class DeepKernelGP(FeatureModel):
    """The GP with kernel φ(x)ᵀΣφ(x') and mean φ(x)ᵀμ, where φ, Σ and the noise are learned.

    φ has `latent` outputs, from a network whose first layer is a "sine" or a "relu".
    The weights' mean μ stays zero unless `learn_mean` is set.

    >>> gpnp.DeepKernelGP().condition([0.0, 1.0], [0.5, -0.5])
    LinearGP(64 features, noise_std=0.1)
    """

    def __init__(
        self,
        x_dim: int = 1,
        latent: int = 64,
        width: int = 128,
        activation: str = "sine",
        learn_mean: bool = False,
    ) -> None:
        super().__init__(x_dim, latent, width, activation, learn_mean, priors=())
        self.to(default_device())

    def prior(self) -> LinearGP:
        """The learned GP before any data. Its `kernel(x1, x2)` is the learned kernel."""
        return self._linear_gp()

    def condition(self, xc: Array, yc: Array) -> LinearGP:
        """Bayes' rule on the weights, in place of an encoder."""
        self.context(xc, yc)  # checks and warns; the algebra keeps float64
        return self.prior().condition(xc, yc)  # type: ignore[return-value]

    def loss(self, task: Task, generator: torch.Generator | None = None) -> Tensor:
        """Minus the log marginal likelihood per point, of the context and targets together."""
        return -self._evidence(task.x, task.y).mean() / task.y.shape[-1]
