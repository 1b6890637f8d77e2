"""Fit a weight prior and a noise level to the shipped affine NP's features, which stay fixed.

    python benchmarks/affine_prior.py

Chapter 11 and the live figure `EncoderAgainstBayes` read the result. Run this again whenever the
`affine-np` weights change.
"""

import argparse
import json
import os
from pathlib import Path

import torch
from torch import nn

import gpnp

RESULT = Path(gpnp.__file__).parent / "data" / "files" / "affine_prior.json"
STEPS, LEARNING_RATE, SEED = 1_000, 0.1, 100
TASKS = gpnp.GPTasks(context=(46, 46), targets=(3, 3))  # the evidence ignores the split


def fit_prior(affine: gpnp.AffineNP, steps: int) -> gpnp.DeepKernelGP:
    """z ~ N(0, diagonal) and σ_y that maximise the evidence of fresh training tasks."""
    model = gpnp.DeepKernelGP(latent=affine.latent)
    model.network = nn.Sequential(affine.decoder.sine, affine.decoder.mlp).requires_grad_(False)
    generator = torch.Generator().manual_seed(SEED)
    gpnp.train(model, TASKS, steps, LEARNING_RATE, decay=True, generator=generator, progress=False)
    return model


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Fit a prior to the affine NP's features.")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--out", type=Path, default=RESULT, help="default: the package's file")
    args = parser.parse_args(arguments)
    if args.steps < 1:
        parser.error("--steps must be at least 1.")
    model = fit_prior(gpnp.pretrained("affine-np"), args.steps)
    result = {
        "command": "python benchmarks/affine_prior.py",
        "torch": str(torch.__version__),
        "steps": args.steps,
        "noise_std": float(f"{model.noise_std.item():.4g}"),
        "weight_std": [float(f"{std:.4g}") for std in model.log_weight_std.exp().tolist()],
    }
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.write_text(json.dumps(result, indent=1) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    os.environ["GPNP_DEVICE"] = "cpu"
    torch.set_num_threads(1)
    main()
