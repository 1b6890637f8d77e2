"""Where the time of a training step goes: `python -m benchmarks.training [NAME ...]`.

Each recipe runs in the real loop, `gpnp.train`, on one thread. The times are CPU times.
"""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import torch

import gpnp
from gpnp.neural.recipes import RECIPES

WARM_UP, STEPS = 20, 150
BUDGET = 0.1  # the share of a step that drawing tasks may take


def profile(name: str) -> dict[str, float]:
    """Seconds spent on STEPS steps: in all, and on the tasks, the loss and its gradient."""
    recipe, seconds = RECIPES[name], defaultdict[str, float](float)

    def timed(key: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            started = time.process_time()
            result = function(*arguments, **options)
            seconds[key] += time.process_time() - started
            return result

        return call

    torch.manual_seed(0)
    model, tasks = recipe.model(), timed("tasks", recipe.tasks)
    with (
        patch.object(type(model), "loss", timed("loss", type(model).loss)),
        patch.object(torch.Tensor, "backward", timed("gradient", torch.Tensor.backward)),
    ):
        for steps in (WARM_UP, STEPS):
            seconds.clear()
            timed("step", gpnp.train)(
                model, tasks, steps, recipe.learning_rate, muon=recipe.muon, progress=False
            )
    return seconds


def main(names: list[str]) -> int:
    print("| model | step (ms) | tasks | loss | gradient | optimiser and the rest |")
    print("|---|--:|--:|--:|--:|--:|")
    worst = 0.0
    for name in names or RECIPES:
        seconds = profile(name)
        shares = [seconds[key] / seconds["step"] for key in ("tasks", "loss", "gradient")]
        cells = " | ".join(f"{share:.0%}" for share in [*shares, 1 - sum(shares)])
        print(f"| `{name}` | {1000 * seconds['step'] / STEPS:.1f} | {cells} |", flush=True)
        worst = max(worst, shares[0])
    return int(worst >= BUDGET)


if __name__ == "__main__":
    os.environ["GPNP_DEVICE"] = "cpu"
    torch.set_num_threads(1)
    sys.exit(main(sys.argv[1:]))
