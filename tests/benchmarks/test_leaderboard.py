"""The committed leaderboard is what its script computes from the shipped weights."""

import json
from dataclasses import asdict

import pytest
import torch
from torch.testing import assert_close

import gpnp
from benchmarks import leaderboard as script
from benchmarks import references, scoring
from gpnp.neural.recipes import RECIPES, SCORE_BATCHES

BOARD = gpnp.leaderboard()
ROWS = BOARD["rows"]


def rbf(row):
    return ROWS[row]["score"]["rbf"]["mean"]


def test_the_file_is_a_full_run_of_the_columns_as_they_are_defined():
    assert (BOARD["batches"], list(ROWS)) == (SCORE_BATCHES, list(scoring.ROWS))
    assert set(RECIPES) <= set(ROWS)
    for column, (_, tasks) in scoring.COLUMNS.items():
        assert BOARD["columns"][column]["settings"] == json.loads(json.dumps(asdict(tasks)))


@pytest.mark.parametrize("row", scoring.ROWS)
def test_a_slice_is_recomputed(row):
    for column, cell in ROWS[row]["score"].items():
        fresh = scoring.measure(row, column, script.SLICE)
        assert fresh["score"] == pytest.approx(cell["first_batches"], abs=1e-3, rel=1e-4), column
        for key in fresh.keys() & {"joint", "joint_autoregressive"}:
            assert fresh[key] == pytest.approx(ROWS[row][key]["first_batches"], abs=1e-3), key


@pytest.mark.parametrize("name", RECIPES)
def test_a_row_belongs_to_the_shipped_weights(name):
    record = gpnp.training_record(name)
    assert ROWS[name]["training_seconds"] == record["cpu_seconds"]
    if name not in ("np", "anp"):  # their records come from other draws of z
        assert rbf(f"{name}-exact" if name == "affine-np" else name) == pytest.approx(
            record["score"], abs=1e-3
        )


def test_no_learner_beats_the_ceiling_and_the_ceiling_is_below_the_oracle():
    assert sorted(ROWS, key=rbf)[-2:] == ["bayes", "oracle"]
    for row in ("bayes", "oracle"):
        assert ROWS[row]["coverage"]["rbf"] == pytest.approx(0.95, abs=0.005)


def test_the_ceiling_does_not_move_on_a_finer_grid():
    tasks, batches = gpnp.GPTasks(), scoring.batches("rbf", script.SLICE)
    coarse = gpnp.evaluate(references.bayes_prior(tasks), batches)
    assert_close(
        coarse, gpnp.evaluate(references.bayes_prior(tasks, (40, 16)), batches), atol=3e-3, rtol=0
    )


def test_the_batched_fit_comes_near_the_evidence_that_fit_finds():
    task = gpnp.GPTasks(batch_size=3, context=(30, 30), noise_std=0.1)(
        torch.Generator().manual_seed(0)
    )
    on_grid = references.fit_each(task.xc, task.yc).log_marginal_likelihood(task.xc, task.yc)
    for x, y, found in zip(task.xc, task.yc, on_grid):
        best = gpnp.fit(gpnp.GP(1.0 * gpnp.RBF(0.3)), x, y).log_marginal_likelihood(x, y)
        assert best - 1.5 < found <= best + 1e-6


def test_importance_sampling_finds_the_exact_joint_density_of_an_affine_model(monkeypatch):
    monkeypatch.setattr(scoring, "SAMPLES", 50_000)
    torch.manual_seed(0)
    model, task = gpnp.AffineNP(latent=2, width=8), gpnp.GPTasks(context=(5, 5), targets=(3, 3))()
    exact = model.condition(task.xc, task.yc).predict(task.xt).log_prob(task.yt)
    assert_close(scoring.importance_log_prob(model, task, None), exact, atol=0.05, rtol=0)


def test_a_partial_run_is_cached_and_leaves_the_committed_file_alone(tmp_path, capsys):
    options = ["--batches", "4", "--rows", "oracle", "cnp", "--cache", str(tmp_path)]
    script.main(options)
    assert "cnp: " in capsys.readouterr().err
    script.main([*options, "--out", str(tmp_path / "board.json")])
    assert not capsys.readouterr().err
    assert gpnp.leaderboard() == BOARD
    rows = json.loads((tmp_path / "board.json").read_text(encoding="utf-8"))["rows"]
    oracle, cnp = (torch.tensor(scoring.measure(row, "rbf", 4)["score"]) for row in rows)
    error = rows["cnp"]["score"]["rbf"]["paired_error"]["oracle"]
    assert error == pytest.approx((cnp - oracle).std().item() / 2, abs=1e-4)


@pytest.mark.parametrize(
    ("row", "least"), {"deep-kernel-gp": 0.95, "anp": 0.9, "convcnp": 1.2, "tnp": 1.37}.items()
)
def test_a_shipped_model_reaches_its_score(row, least):
    assert rbf(row) >= least


def test_the_mixture_comes_near_the_ceiling_in_ten_minutes():
    assert rbf("bayes") - rbf("deep-kernel-mixture") < 0.02
    assert ROWS["deep-kernel-mixture"]["training_seconds"] <= 600
