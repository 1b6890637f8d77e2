"""The Convolutional Conditional Neural Process (Gordon et al., 2020), for inputs on a line."""

import math

import torch
from torch import Tensor, nn

from gpnp.data.tasks import Task
from gpnp.distributions import DiagonalGaussian
from gpnp.neural.base import Conditioned, NeuralProcess
from gpnp.neural.layers import MLP, linear, positive
from gpnp.storage import storable
from gpnp.tensors import Array, as_inputs, check_count, default_device, device_of, join, snapshot

DILATIONS = (1, 2, 4, 8, 16, 8, 4, 2, 1)  # how many cells apart each layer's three taps are
WIDTHS = (0.7, 2.0, 6.0)  # the first widths, in cells, of the bumps that spread the context
READ = 4  # a target reads the cells that are this near; the weight of the next is below 1e-7
MAX_CELLS = 100_000


def bump(distance: Tensor) -> Tensor:
    """exp(-distance² / 2), kept above the tiny numbers on which a CPU is slow."""
    return (-0.5 * distance.square()).clamp(min=-40).exp()


@storable
class ConvCNP(NeuralProcess):
    """Spread the context over a grid, run a CNN along the grid, and read it at each target.

    The grid has `resolution` cells in each unit of x. Moving the context and the targets by a whole
    number of cells moves the prediction with them.

    >>> gpnp.ConvCNP().condition([0.0, 1.0], [0.5, -0.5]).predict([0.2, 0.4, 0.6])
    Gaussian(shape=[3])
    """

    def __init__(self, x_dim: int = 1, width: int = 32, resolution: int = 24) -> None:
        super().__init__(x_dim)
        if x_dim != 1:
            raise ValueError(
                f"A ConvCNP's grid is a line, so x_dim must be 1, not {x_dim}. Use TNP."
            )
        self.width = check_count(width, "width")
        self.resolution = check_count(resolution, "resolution")
        self.log_widths = nn.Parameter(self.x_range.new_tensor(WIDTHS).log())
        self.embed = linear(2 * len(WIDTHS), width)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, width, 3, dilation=d, dtype=torch.float32, device="cpu")
            for d in DILATIONS
        )
        self.head = MLP(width, 2 * width, 2)
        self.to(default_device())

    def channels(self, xc: Array, yc: Array, grid: Array) -> tuple[Tensor, Tensor]:
        """The set convolution: how much context is near each point of `grid`, and its mean y.

        Each is [..., cells, 3], with a column for each width of bump.
        """
        (xc, yc), grid = self.context(xc, yc), as_inputs(grid, "grid", 1)
        density, signal = self._spread(xc, yc, self.cast(grid)[..., 0] * self.resolution)
        return density.to(grid), signal.to(grid)

    def _spread(self, xc: Tensor, yc: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        distance = cells[..., None, None, :] - xc[..., None, :, :] * self.resolution
        weights = bump(distance / self.log_widths.exp()[:, None, None])  # [..., 3, n_C, cells]
        density, total = weights.sum(-2), (yc[..., None, None, :] @ weights)[..., 0, :]
        return density.mT, (total / (density + 0.01)).mT

    def _cells(self, positions: Tensor) -> Tensor:
        # The grid reaches as far past the targets as the CNN can see. So no layer needs padding,
        # and a target's prediction does not depend on which other targets there are.
        low, high = positions.detach().aminmax() if positions.numel() else (0, 0)
        if high - low > MAX_CELLS:
            raise ValueError(
                f"x spans {(high - low) / self.resolution:.3g} units, and a ConvCNP's grid covers "
                f"{MAX_CELLS / self.resolution:.3g} at most. Rescale x, or predict in pieces."
            )
        margin = sum(DILATIONS) + READ
        first, last = math.floor(low) - margin, math.ceil(high) + margin
        return first + torch.arange(last - first + 1).to(positions)

    def _predict(self, xc: Tensor, yc: Tensor, x: Array) -> DiagonalGaussian:
        xt = self.targets(x, torch.broadcast_shapes(xc.shape[:-2], yc.shape[:-1]))
        positions = xt * self.resolution  # in cells, [..., n, 1]
        cells = self._cells(positions)
        density, signal = self._spread(xc, yc, cells)
        h = self.embed(join(density.log1p(), signal, -1))  # [..., cells, width]
        batch, h = h.shape[:-2], h.reshape(-1, *h.shape[-2:]).mT
        for convolution, d in zip(self.convolutions, DILATIONS, strict=True):
            h = h[..., d:-d] + convolution(h.relu())  # d cells are lost at each end
            cells = cells[d:-d]
        weights = bump((positions - cells) / 0.7)  # [..., n, cells]
        r = weights / weights.sum(-1, keepdim=True) @ h.mT.reshape(*batch, -1, self.width)
        mean, raw_std = self.head(r).to(device_of(x)).unbind(-1)  # [..., n] each
        return DiagonalGaussian(mean, positive(raw_std, floor=0.01))

    def condition(self, xc: Array, yc: Array) -> Conditioned:
        """Keep the context; the result lays a grid around whichever targets it is given."""
        model = snapshot(self)
        xc, yc = (part.clone() for part in model.context(xc, yc))
        return Conditioned(lambda x: model._predict(xc, yc, x))

    def loss(self, task: Task, generator: torch.Generator | None = None) -> Tensor:
        """Minus the mean log density of the targets given the context."""
        prediction = self._predict(*self.context(task.xc, task.yc), task.xt)
        return -prediction.marginal_log_prob(task.yt).mean()
