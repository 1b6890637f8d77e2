"""The two scripts behind Chapter 11, run briefly, and the results that they left in the package."""

import json
from itertools import product

import pytest
import torch

import gpnp
from benchmarks import ablation, affine_prior
from gpnp.data.datasets import results
from gpnp.figures import live


def cells(result):
    return [(run["seed"], run["features"], run["inference"]) for run in result["runs"]]


@pytest.mark.parametrize("features", ["relu", "sine"])
def test_encoder_and_bayes_start_from_the_same_features(features):
    x, found = torch.linspace(-2, 2, 9), []
    for inference in ("encoder", "bayes"):
        torch.manual_seed(0)
        found.append(ablation.build(features, inference).features(x))
    assert torch.allclose(*found, atol=1e-6)


def test_the_four_models_of_a_seed_see_the_same_tasks(tmp_path, monkeypatch):
    seen = []

    def tasks(generator):
        task = gpnp.GPTasks()(generator)
        seen.append(task.y.sum().item())
        return task

    monkeypatch.setattr(ablation, "TRAINING_TASKS", tasks)
    out = tmp_path / "ablation.json"
    ablation.main(["--steps", "2", "--seeds", "1", "--batches", "2", "--out", str(out)])
    assert seen == seen[:2] * 4 and seen[0] != seen[1]
    made, stored = json.loads(out.read_text("utf-8")), results("ablation")
    assert made.keys() == stored.keys() and made["runs"][0].keys() == stored["runs"][0].keys()
    assert cells(made) == cells(stored)[:4]


def test_the_stored_ablation_is_whole_and_has_the_scripts_settings():
    stored = results("ablation")
    assert cells(stored) == list(product(range(3), ["relu", "sine"], ["encoder", "bayes"]))
    assert (stored["steps"], stored["learning_rate"]) == (ablation.STEPS, ablation.LEARNING_RATE)


def test_fitting_the_prior_leaves_the_features_alone(tmp_path):
    x = torch.linspace(-2, 2, 9)
    model = affine_prior.fit_prior(gpnp.pretrained("affine-np"), steps=2)
    assert torch.allclose(model.features(x), gpnp.pretrained("affine-np").features(x), atol=1e-6)
    assert model.log_weight_std.all()  # each has moved from zero
    affine_prior.main(["--steps", "2", "--out", str(tmp_path / "prior.json")])
    made = json.loads((tmp_path / "prior.json").read_text("utf-8"))
    assert made.keys() == results("affine_prior").keys()
    assert made["weight_std"] == pytest.approx(model.log_weight_std.exp().tolist(), rel=1e-3)


def test_the_stored_prior_belongs_to_the_shipped_features():
    figure = live.EncoderAgainstBayes()
    batches = gpnp.GPTasks(context=(40, 40)).draw(10, torch.Generator().manual_seed(0))
    gain = gpnp.evaluate(figure.gp(), batches) - gpnp.evaluate(figure.model, batches)
    assert gain.mean() > 0.4, "Run python benchmarks/affine_prior.py again."


@pytest.mark.parametrize("script", [ablation, affine_prior])
def test_no_steps_are_refused_and_nothing_is_written(script, tmp_path):
    with pytest.raises(SystemExit):
        script.main(["--steps", "0", "--out", str(tmp_path / "result.json")])
    assert not list(tmp_path.iterdir())
