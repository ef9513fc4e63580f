import numpy as np
import pandas as pd
import pytest

from analysis.fitting.report import bayes_report
from analysis.fitting.results import fit_models
from stimuli.errors import UserError
from tests.analysis.fits.studies import REQUIRED, answered, plan
from tests.support import ROOT, command

BOTH = ("de", "ce")


def fitted(rows, folder):
    rows.to_csv(folder / "trials.csv", index=False)
    return fit_models(folder, max_steps=100)


def test_from_simulated_sessions_to_the_report(tmp_path):
    data, out = tmp_path / "data", tmp_path / "out"
    for task in BOTH:
        options = "--participants", 10, "--observer", "joint", "--data", data
        done = command("experiments.simulate", ROOT / "configs" / f"{task}.yaml", *options)
        assert done.returncode == 0, done.stderr
    done = command("analysis.bayes", data, "--out", out)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Simulated data" in done.stdout
    assert "On DE and CE together, the joint model best predicted" in done.stdout.replace("\n ", "")

    parameters = pd.read_csv(out / "parameters.csv")
    assert list(parameters["parameter"]) == ["p1", "p2", "p4", "p5", "p6", "p7"]
    assert parameters.eval("ci_low < median < ci_high and r_hat < 1.01 and ess > 400").all()
    assert (parameters["min_divergence"] > 0).all()
    radial = pd.read_csv(out / "predictions.csv").set_index(["task", "weight_a"])["radial"]
    assert len(radial) == 22
    assert radial["de", 0.5] - radial["de", 0] == pytest.approx(-0.23, abs=0.08)
    assert radial["ce", 0.5] == pytest.approx(radial["ce", 0])
    assert pd.read_csv(out / "comparison.csv").groupby("tasks").size().tolist() == [4, 3]
    assert len(list(out.glob("figures/*.png"))) == 11


def test_an_unconverged_fit_says_so_first_and_fails(tmp_path):
    answered(plan(participants=2), "bayesian", 0).to_csv(tmp_path / "trials.csv", index=False)
    done = command(
        "analysis.bayes", tmp_path, "--max-steps", 8, "--no-figures", "--out", tmp_path / "out"
    )
    assert done.returncode == 1
    for text in (done.stdout, (tmp_path / "out" / "report.html").read_text(encoding="utf-8")):
        assert text.index("NOT CONVERGED") < text.index("The Bayesian model, fitted")


def test_one_participant_gets_a_fit_but_no_ranking(tmp_path):
    result = fitted(answered(plan(BOTH, participants=1), "joint", 0), tmp_path)
    warnings = " ".join(bayes_report(result).warnings)
    assert "that person and nobody else" in warnings
    assert "not ranked" in warnings
    assert np.isfinite(result.joint.parameters["mean"]).all()


def test_the_required_columns_are_enough(tmp_path):
    rows = answered(plan(participants=6), "bayesian", 0)
    full, bare = fitted(rows, tmp_path), fitted(rows[REQUIRED], tmp_path)
    np.testing.assert_allclose(bare.observed.mean, full.observed.mean, atol=1e-3)
    np.testing.assert_allclose(bare.predicted.mean, full.predicted.mean, atol=0.01)


def test_uneven_designs_with_any_weights_and_spans_are_fitted(tmp_path):
    rng, rows = np.random.default_rng(0), plan(BOTH, participants=8)
    rows["weight_a"] = rows["shown_weight_a"] = rng.random(len(rows))
    rows["half_span"] = rng.choice([0.7, 1.2], len(rows))
    rows = answered(rows, "joint", 0, None).query("task == 'de' or participant > '02'")
    best = fitted(rows, tmp_path).ranking.query("tasks == 'de+ce' and rank == 1")
    assert best["model"].item() == "joint"


def test_guessing_is_flagged(tmp_path):
    def guess(rows, seed):
        return np.random.default_rng(seed).uniform([-2, 0], [2, 2], (len(rows), 2))

    result = fitted(answered(plan(participants=10), guess, 0), tmp_path)
    assert any("does not describe them" in warning for warning in bayes_report(result).warnings)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows[rows["task"] == "ce"], "no usable DE trials"),
        (lambda rows: rows.head(5), "at least 10 DE trials"),
        (lambda rows: rows.assign(radial=1.0), "radial position of DE matches never varies"),
    ],
)
def test_data_that_cannot_be_fitted_are_explained(change, message, tmp_path):
    with pytest.raises(UserError, match=message):
        fitted(change(answered(plan(BOTH, participants=2), "joint", 0)), tmp_path)
