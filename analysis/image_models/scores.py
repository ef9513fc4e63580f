"""How well distances predict judgements, with tests that hold for new participants and pairs."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.arrangement.ceiling import Ceiling, noise_ceiling, others_mean
from analysis.arrangement.resampling import bootstrap
from analysis.stats import TTest, bonferroni, t_from
from stimuli.seeds import stream

MIN_PAIRS = 8


@dataclass(frozen=True)
class Ranking:
    """`scores` has a row a model, best first. `tests` has a row for every two models."""

    scores: pd.DataFrame
    tests: pd.DataFrame
    ceiling: Ceiling


def rank_models(means: pd.DataFrame, distances: pd.DataFrame) -> Ranking:
    """Score each column of `distances` (by item) against `means` (participant, item, value).

    A score is the mean over participants of Spearman's ρ. Its standard error, and that of every
    difference, comes from resampling participants and pairs together.
    """
    means = means.reset_index(drop=True)
    predictions = distances.loc[means["item"]].to_numpy()
    peers = others_mean(means, "spearman").to_numpy()
    estimate, samples = _resampled_scores(means, np.column_stack([predictions, peers]))
    participants = means["participant"].nunique()
    df = min(participants if participants > 1 else np.inf, means["item"].nunique()) - 1

    def test(first: int, second: int | None = None) -> TTest:
        both = np.vstack([estimate, samples])
        values = both[:, first] - (0 if second is None else both[:, second])
        spread = pd.Series(values[1:]).std()  # leaves out resamples with no variance
        return t_from(participants, values[0], spread, df)

    order = np.argsort(-estimate[:-1], kind="stable")
    names = distances.columns
    scores = pd.DataFrame(
        {
            "model": names[model],
            "rho": (score := test(model)).mean,
            "ci_low": np.maximum(score.ci_low, -1),
            "ci_high": np.minimum(score.ci_high, 1),
            "below_ceiling": (gap := test(-1, model)).mean,
            "p_ceiling": gap.p,
        }
        for model in order
    )
    scores["p_ceiling_bonferroni"] = bonferroni(scores["p_ceiling"], len(scores))
    tests = pd.DataFrame(
        [
            (names[a], names[b], (t := test(a, b)).mean, t.ci_low, t.ci_high, t.t, t.df, t.p)
            for a, b in combinations(order, 2)
        ],
        columns=["better", "worse", "difference", "ci_low", "ci_high", "t", "df", "p"],
    )
    tests["p_bonferroni"] = bonferroni(tests["p"], len(tests))
    return Ranking(scores, tests, noise_ceiling(means, "spearman"))


def _resampled_scores(
    means: pd.DataFrame, predictions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean ρ of each column of predictions (rows, models), and of each resample.

    Ranks are taken once, so that a resample needs only weighted sums of them.
    """
    person, people = pd.factorize(means["participant"])
    item, items = pd.factorize(means["item"])
    judged = np.where(np.isnan(predictions), np.nan, means[["dissimilarity"]].to_numpy())
    x, y = (pd.DataFrame(v).groupby(person).rank().to_numpy() for v in (predictions, judged))
    terms = np.zeros((len(items), 6, len(people), predictions.shape[1]))
    terms[item, :, person] = np.nan_to_num(np.stack([~np.isnan(x), x, y, x * x, y * y, x * y], 1))

    def statistic(people_drawn: np.ndarray, pairs_drawn: np.ndarray) -> np.ndarray:
        n, sx, sy, sxx, syy, sxy = np.tensordot(pairs_drawn, terms, 1).swapaxes(0, 1)
        # Sums of half-integers are exact, so a constant gives exactly 0/0.
        rho = (n * sxy - sx * sy) / np.sqrt((n * sxx - sx**2) * (n * syy - sy**2))
        weights = people_drawn[..., None] * np.isfinite(rho)
        return (weights * np.nan_to_num(rho, posinf=0, neginf=0)).sum(axis=1) / weights.sum(axis=1)

    rng = stream("image models", "resampling")
    return bootstrap(
        statistic, (len(people), len(items)), rng, width=max(terms[0].size, len(items))
    )
