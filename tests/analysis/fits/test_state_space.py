from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.models.state_space import dynamics
from analysis.models.state_space.race import Race, decide, log_odds, one_trial
from analysis.models.state_space.study import inputs_of, simulate
from experiments.frames import frame_plan
from stimuli.errors import UserError
from tests.support import command

TAUS = st.floats(0, 0.99)


@pytest.fixture(scope="module")
def study():
    return simulate()


@given(st.text("ABN", min_size=1, max_size=40), TAUS)
def test_smoothing_is_the_recursion(frames, tau):
    percept, expected = np.array([0.3, -0.2]), []
    for face in inputs_of(frames):
        percept = tau * percept + (1 - tau) * face
        expected.append(percept)
    smoothed = dynamics.smooth(inputs_of(frames), tau, start=np.array([0.3, -0.2]))
    np.testing.assert_allclose(smoothed, expected, atol=1e-12)


def test_moving_average_reaches_a_face_in_one_window():
    np.testing.assert_allclose(dynamics.moving_average(np.ones(6), 4), [0.25, 0.5, 0.75, 1, 1, 1])


@given(st.floats(5, 2000), st.floats(1, 20))
def test_steps_lie_on_the_continuous_solution(time_constant_ms, step_ms):
    tau = dynamics.retention(time_constant_ms, step_ms)
    continuous = dynamics.approach([-1, 1], step_ms * np.arange(1, 31), time_constant_ms)
    np.testing.assert_allclose(dynamics.smooth(inputs_of("A" * 30), tau), continuous, atol=1e-9)
    assert dynamics.time_constant_ms(tau, step_ms) == pytest.approx(time_constant_ms)


@given(st.integers(0, 100), st.sampled_from([100, 200]), st.sampled_from([60, 100, 144]), TAUS)
def test_mean_percept_of_a_real_frame_plan_is_the_linear_interpolation(duty, period, hz, tau):
    [cycle] = frame_plan([(period, duty / 100)], hz, "nearest")
    frames = "".join("A" if cycle.shows_a(frame) else "B" for frame in range(cycle.frames))
    after_a_long_time = dynamics.smooth(inputs_of(frames * 400), tau)[-cycle.frames :]
    settled = dynamics.settled_cycle(inputs_of(frames), tau)
    np.testing.assert_allclose(settled, after_a_long_time, atol=1e-8)
    np.testing.assert_allclose(settled.mean(axis=0), [1 - 2 * cycle.weight_a, 1], atol=1e-9)


def test_random_order_gives_the_same_mean(study):
    table = study.interpolation
    np.testing.assert_allclose(table["tangential_random_order"], table["linear"], atol=0.02)


def test_stationary_covariance_matches_the_closed_form(study):
    covariance = np.array([[2, 0.6], [0.6, 1]])
    noise = np.random.default_rng(0).multivariate_normal([0, 0], covariance, 400_000)
    expected = dynamics.stationary_variance(covariance, 0.8)
    np.testing.assert_allclose(np.cov(dynamics.smooth(noise, 0.8).T), expected, rtol=0.04)
    np.testing.assert_allclose(expected, covariance / 9)
    np.testing.assert_allclose(study.variance["simulated"], study.variance["closed_form"], 0.03)


def test_log_odds_are_the_ratio_of_two_gaussians():
    race, percept = Race((1.0, 2.0), (-0.5, 0.3)), np.array([0.4, -1.2])
    a, b = (
        stats.norm.logpdf(percept, f, race.readout_sd).sum() for f in (race.face_a, race.face_b)
    )
    assert log_odds(percept, race) == pytest.approx(a - b)


def test_the_race_agrees_with_a_loop_over_trials():
    race, rng = Race((2.0, 1.0, 0.5), (0.0, 1.5, 0.0), bound=12), np.random.default_rng(0)
    looped = [one_trial(race, race.face_a, rng)[1] for _ in range(1500)]
    decisions = decide(race, race.face_a, 50_000, rng)
    assert stats.ks_2samp([len(totals) - 1 for totals in looped], decisions.steps).pvalue > 0.01
    correct = sum(totals[-1] > 0 for totals in looped)
    assert stats.binomtest(correct, 1500, np.mean(decisions.choice > 0)).pvalue > 0.01


def test_a_race_that_reaches_no_bound_makes_no_choice():
    race = replace(Race(), bound=1e9, max_steps=20)
    assert not decide(race, race.face_a, 10, np.random.default_rng(0)).choice.any()


def test_reaction_times_skew_right(study):
    table = study.reaction_times
    assert table["n"].sum() == 100_000
    assert (table["skewness"] > 1).all()
    assert (table["mean_ms"] > table["median_ms"]).all()


def test_the_origin_moves_only_while_a_face_is_shown():
    origin = dynamics.origin_path([0, 1, 1, 0, 0], [False, True, True, False, False], 0.5)
    np.testing.assert_allclose(origin, [0, 0.5, 0.75, 0.75, 0.75])


def test_adaptation_repels(study):
    shares = study.adaptation.pivot(index="strength", columns="adaptor", values="share_face")
    assert shares.loc[0, "none"] == pytest.approx(0.5, abs=0.02)
    assert (shares["face"] < shares["none"] - 0.02).all()
    assert (shares["anti-face"] > shares["none"] + 0.02).all()


def test_priming_speeds_up_but_not_under_the_read_out_that_repels(study):
    before, after = study.priming.itertuples()
    assert after.arrival_ms < before.arrival_ms - 20
    assert after.race_ms < before.race_ms - 5
    assert after.accuracy > before.accuracy
    assert after.norm_based_race_ms > before.norm_based_race_ms


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tau": 200}, "use --time-constant-ms"),
        ({"tau": float("nan")}, "--tau is the share"),
        ({"tau": 0.9, "time_constant_ms": 100}, "only one"),
        ({"time_constant_ms": 0}, "from 1 to 9994"),
        ({"refresh_hz": 0}, "--refresh"),
        ({"frames": "0.3"}, "--frames takes"),
        ({"frames": ""}, "--frames takes"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(UserError, match=message):
        simulate(**settings)


def test_the_command_draws_the_chapter_for_any_frames(tmp_path):
    options = "--refresh", 60, "--frames", "abbbbn", "--tau", 0.7, "--trials", 2000
    done = command("analysis.models.state_space", *options, "--out", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Simulated data" in done.stdout
    assert len(list(tmp_path.glob("figures/*.png"))) == 8
    assert len(pd.read_csv(tmp_path / "interpolation.csv")) == 7
    assert "(0.500, 0.833)" in (tmp_path / "report.html").read_text(encoding="utf-8")
