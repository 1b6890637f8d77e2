"""Chapter 12: Attention and convolutions."""

import math

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from gpnp.exercises.checking import Exercise, integer, normal


def _problem() -> tuple[Tensor, Tensor, Tensor, int]:
    """queries, keys and values for n tokens, and how many of them are the context."""
    n = integer(5, 8)
    return normal(n, 4), normal(n, 4), normal(n, 3), integer(2, n - 2)


def _to_context(queries: Tensor, keys: Tensor, values: Tensor, n_context: int) -> Tensor:
    return scaled_dot_product_attention(queries, keys[:n_context], values[:n_context])


def _scores(queries: Tensor, keys: Tensor) -> Tensor:
    return queries @ keys.T / math.sqrt(keys.shape[-1])


EXERCISES = [
    Exercise(
        "masked-attention",
        inputs=_problem,
        expected=_to_context,
        mistakes={
            "Every token attends to the targets too: keep only the context's keys and values.": (
                lambda q, k, v, n: _scores(q, k).softmax(-1) @ v
            ),
            "The weights do not sum to one: remove the targets before the softmax, not after.": (
                lambda q, k, v, n: _scores(q, k).softmax(-1)[:, :n] @ v[:n]
            ),
            "A score of zero still has the weight exp(0) = 1. Mask with minus infinity.": (
                lambda q, k, v, n: (_scores(q, k) * (torch.arange(len(k)) < n)).softmax(-1) @ v
            ),
            "Divide the scores by the square root of the length of a key.": (
                lambda q, k, v, n: (q @ k[:n].T).softmax(-1) @ v[:n]
            ),
            "The softmax runs over the queries; it should run over the keys.": (
                lambda q, k, v, n: _scores(q, k[:n]).softmax(0) @ v[:n]
            ),
        },
    ),
]
