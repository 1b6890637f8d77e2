"""From what a caller passes to checked float64 tensors, and which device they live on."""

import copy
import inspect
import math
import os
import warnings
from itertools import chain
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

Array = Any  # a tensor, a numpy array, a pandas column, a list or a number
ModuleT = TypeVar("ModuleT", bound=nn.Module)
_LIBRARIES = ("gpnp", "torch", "functools")


def default_device() -> torch.device:
    """Where new models are put: CUDA if there is one, else the CPU. GPNP_DEVICE overrides.

    >>> gpnp.GP(gpnp.RBF()).noise_std.device.type == gpnp.default_device().type
    True
    """
    name = os.environ.get("GPNP_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        device = torch.device(name)
    except RuntimeError:
        raise ValueError(f"GPNP_DEVICE={name} names no device; use cpu or cuda.") from None
    if device.type == "cuda" and not torch.cuda.is_available():
        raise ValueError(f"GPNP_DEVICE={name}, but PyTorch sees no GPU; unset it or use cpu.")
    return device


def device_of(value: Array) -> torch.device:
    """Where the results for a caller's `value` belong: on a tensor's device, or else the CPU."""
    return value.device if isinstance(value, Tensor) else torch.device("cpu")


def as_tensor(value: Array, name: str) -> Tensor:
    """`value` as finite float64 numbers. A tensor keeps its device and its gradient."""
    if not isinstance(value, Tensor):
        value = _convert(value, name)
    if value.is_complex():
        raise TypeError(f"{name} is complex; pass real numbers.")
    value = value.double()
    if not math.isfinite(value.detach().sum()) and not value.isfinite().all():  # the sum is quick
        index = (~value.isfinite()).nonzero()[0].tolist()
        where = f"{name}{index}" if index else name
        raise ValueError(
            f"{where} is {value[tuple(index)].item()}, and {name} must be finite. "
            "Drop or fill in missing (NaN) and infinite values."
        )
    return value


def _holds_tensor(value: Array) -> bool:
    if isinstance(value, (list, tuple)):
        return any(map(_holds_tensor, value))
    return isinstance(value, Tensor)


def _convert(value: Array, name: str) -> Tensor:
    try:
        if _holds_tensor(value):  # such as [[1, rho], [rho, 1]], which keeps the gradient in rho
            parts = [v.cpu() if isinstance(v, Tensor) else _convert(v, name) for v in value]
            return torch.stack(parts)
        array = np.asarray(value)
        if array.dtype.kind in "biufO":
            array = array.astype(np.float64)
            array[np.ma.getmask(value)] = np.nan
            return torch.from_numpy(array)
    except (OverflowError, RuntimeError, TypeError, ValueError):
        pass
    raise TypeError(
        f"{name} must be real numbers in rows of equal length. Convert text to numbers, "
        "and dates or times to, say, days since the first one."
    )


def as_inputs(x: Array, name: str = "x", d: int | None = None) -> Tensor:
    """Inputs as [..., n, d]. A 1-D x is n points on a line, and a number is one such point."""
    x = as_tensor(x, name)
    if x.ndim < 2:
        x = x.reshape(x.numel(), 1 if x.numel() else d or 1)
    if d is not None and x.shape[-1] != d:
        raise ValueError(
            f"{name} has points of dimension {x.shape[-1]}, where dimension {d} is expected. "
            f"Give {name} the shape [..., n, {d}], one row for each point."
        )
    return x


def as_outputs(y: Array, n: int, batch: torch.Size, name: str = "y") -> Tensor:
    """Outputs as [..., n], with leading axes that broadcast against `batch`."""
    y = torch.atleast_1d(as_tensor(y, name))
    if y.shape[-1] != n:
        raise ValueError(
            f"{name} has shape {list(y.shape)}, but its last axis must hold one value for each of "
            f"the {n} points. Flatten a single column, and transpose several to [columns, {n}]."
        )
    check_batches(name, y.shape[:-1], batch)
    return y


def check_batches(name: str, given: torch.Size, other: torch.Size) -> None:
    """Refuse leading axes that do not broadcast."""
    if any(a != b and 1 not in (a, b) for a, b in zip(reversed(given), reversed(other))):
        raise ValueError(
            f"{name} holds a batch of shape {list(given)}, which does not match the batch of "
            f"shape {list(other)} that it is used with. Give both the same leading axes."
        )


def check_count(value: int, name: str, least: int = 1) -> int:
    """Refuse anything but a whole number of at least `least`."""
    if not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def join(a: Tensor, b: Tensor, dim: int) -> Tensor:
    """Concatenate along the negative axis `dim`, broadcasting the axes before it."""
    if a.shape[:dim] != b.shape[:dim]:
        batch = np.broadcast_shapes(a.shape[:dim], b.shape[:dim])
        a, b = a.expand(*batch, *a.shape[dim:]), b.expand(*batch, *b.shape[dim:])
    return torch.cat([a, b], dim)


def standard_normal(
    shape: tuple[int, ...], like: Tensor, generator: torch.Generator | None
) -> Tensor:
    """N(0, 1) draws, made on the CPU so that a seed gives the same numbers on every device."""
    return torch.randn(shape, generator=generator, dtype=torch.float64, device="cpu").to(like)


def warn(message: str, category: type[Warning]) -> None:
    """Warn at the caller's own line. Python shows a warning once for each line that it blames."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def _copy_with(module: ModuleT, replacements: dict[int, Any]) -> ModuleT:
    """A deep copy in which some tensors, given by their ids, are replaced."""
    for part in module.modules():  # another model's methods that it holds are shared, not copied
        replacements.update({id(f): f for f in vars(part).values() if inspect.ismethod(f)})
    return copy.deepcopy(module, replacements)


def detached_copy(module: ModuleT) -> ModuleT:
    """A copy with parameters of its own, from which no gradient flows back to `module`."""
    return _copy_with(module, {id(b): b.detach().clone() for b in module.buffers()})


def snapshot(module: ModuleT) -> ModuleT:
    """A copy that ignores later changes to `module`, though gradients still flow back to it."""
    tensors = chain(module.parameters(), module.buffers())
    frozen = _copy_with(module, {id(t): t.clone() for t in tensors})
    for part in frozen.modules():  # the clones are results now, not parameters to learn
        for name, value in list(part.named_parameters(recurse=False)):
            delattr(part, name)
            part.register_buffer(name, value)
    return frozen
