"""Hyperparameters that stay positive, can be listed by name, and can be held fixed."""

from typing import Any, Self

import torch
from torch import Tensor, nn

from gpnp.tensors import Array, as_tensor, default_device


class Positive:
    """A positive hyperparameter. `name` is stored as `log_name`, which an optimiser moves freely.

    >>> class Laplace(gpnp.Kernel):
    ...     lengthscale = gpnp.Positive()
    ...     def __init__(self, lengthscale):
    ...         super().__init__()
    ...         self.lengthscale = lengthscale
    ...     def evaluate(self, a, b):
    ...         return torch.exp(-(a - b).abs().sum(-1) / self.lengthscale)
    >>> Laplace(0.5)
    Laplace(lengthscale=0.5)
    """

    def __init__(self, allow_zero: bool = False) -> None:
        self.allow_zero = allow_zero

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.stored = name, f"log_{name}"

    def __get__(self, module: nn.Module, owner: type | None = None) -> Tensor:
        return self if module is None else getattr(module, self.stored).exp()

    def __set__(self, module: nn.Module, value: Array) -> None:
        value = as_tensor(value, self.name).detach()
        lowest = value.min().item() if value.numel() else -1
        if lowest < 0 or (lowest == 0 and not self.allow_zero):
            least = "zero or more" if self.allow_zero else "positive"
            raise ValueError(f"{self.name} must be {least}, not {value.tolist()}.")
        _assign(module, self.stored, value.log())


def _assign(module: nn.Module, name: str, value: Tensor) -> None:
    if name in module._buffers:
        raise AttributeError(
            f"A posterior's {name.removeprefix('log_')} cannot change. "
            "Set the prior's and condition again."
        )
    old = module._parameters.get(name)
    if old is None:
        module.register_parameter(name, nn.Parameter(value.to(default_device())))
    elif old.shape == value.shape:
        old.data = value.to(old.device)  # the same Parameter, so an optimiser still holds it
    else:
        module.register_parameter(name, nn.Parameter(value.to(old.device), old.requires_grad))


class Tunable(nn.Module):
    """What kernels and GPs share: named hyperparameters."""

    def hyperparameters(self) -> dict[str, Tensor]:
        """The current values, by their path from this object, such as "kernel.lengthscale"."""
        values = {}
        for path, stored in self.state_dict().items():
            prefix, dot, name = path.rpartition(".")
            value = stored.exp() if name.startswith("log_") else stored.clone()
            values[prefix + dot + name.removeprefix("log_")] = value.cpu()
        return values

    def fix(self, *names: str) -> Self:
        """Keep `fit` from changing these. A name such as "period" fixes every period inside."""
        paths = {f".{p}".replace(".log_", "."): value for p, value in self.named_parameters()}
        for name in names:
            matches = [value for path, value in paths.items() if path.endswith(f".{name}")]
            if not matches:
                known = ", ".join(path[1:] for path in paths)
                raise ValueError(f"No hyperparameter {name!r} can be fixed; choose from: {known}.")
            for value in matches:
                value.requires_grad_(False)
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(getattr(type(self), name, None), Positive):
            return object.__setattr__(self, name, value)
        if isinstance(value, (nn.Module, nn.Parameter)):
            return super().__setattr__(name, value)
        if name in self._parameters:  # one that may have either sign, such as a center
            return _assign(self, name, as_tensor(value, name).detach().clone())
        # Without this check, (2 * RBF()).lengthscale = 0.5 would succeed and change nothing.
        for path, part in self.named_modules():
            owns = name in part._parameters or isinstance(getattr(type(part), name, None), Positive)
            if owns and isinstance(part, Tunable) and not hasattr(self, name):
                raise AttributeError(f"{name} belongs to a part: set .{path}.{name} instead.")
        return super().__setattr__(name, value)


def show(value: Tensor) -> str:
    """A hyperparameter to three significant figures."""
    if value.ndim == 0:
        return f"{value.item():.3g}"
    return "[" + ", ".join(show(part) for part in torch.unbind(value)) + "]"
