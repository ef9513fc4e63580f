"""Pilots of the pair task: the correlation ANOVA and the anisotropy test.

A repeat is one face pair of each geometry in each set: two repeats show twice the pilot's pairs.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrangement.anisotropy import Model, fit_anisotropy
from analysis.arrangement.correlations import (
    correlation_anova,
    face_contrast,
    fisher_z,
    participant_correlations,
)
from analysis.arrangement.judgements import Judgements, NeedsMore
from analysis.arrangement.sessions import COMPARISON, match_sessions
from analysis.sample_size.population import Estimate, Pilot, Scores, beyond_noise, covariance
from analysis.stats import t_test

REPEATS = [1, 2, 3]


def correlation_p(z: np.ndarray) -> float:
    return correlation_anova(z).p_gg


def correlation_pilot(rows: pd.DataFrame) -> Pilot:
    """The effect is Fisher z with the same faces minus z with different ones, by Pearson's r."""
    judgements = Judgements.of(rows)
    matches = match_sessions(judgements).rows
    z = fisher_z(participant_correlations(matches), "pearson")
    weights = face_contrast(z.columns.get_level_values("faces"))
    if weights is None or len(z) < 2:
        raise NeedsMore("two participants with two sessions of the same faces and one of others")
    centring = np.eye(len(weights)) - 1 / len(weights)  # the ANOVA ignores a participant's mean z
    noise = centring @ _noise_of_z(matches[matches["participant"].isin(z.index)]) @ centring
    between = beyond_noise(covariance(z.to_numpy() @ centring), noise)
    test = t_test(z.to_numpy() @ weights)
    return Pilot(
        Estimate(test.mean, test.se, test.ci_low, test.ci_high),
        Scores(correlation_p, weights / (weights @ weights), between, noise),
        len(z),
        1,
        REPEATS,
        judgements.rows.groupby("participant").size()[z.index].median(),
    )


def _noise_of_z(matches: pd.DataFrame) -> np.ndarray:
    """The covariance of a participant's z values if they did the same sessions again."""
    keys = [matches[name] for name in ["participant", *COMPARISON]]
    ratings = matches[["first", "second"]].groupby(keys)
    scores = (matches[["first", "second"]] - ratings.transform("mean")) / ratings.transform("std")
    x, y = scores["first"], scores["second"]
    r, n = ((x * y).groupby(keys).transform(how) for how in ("mean", "size"))
    influence = (x * y - r * (x * x + y * y) / 2) / (1 - r**2) / n  # of each row on z
    wide = influence.groupby([*keys, matches["geometry"]]).sum().unstack(COMPARISON, fill_value=0)
    # What a geometry does to everyone is the design's doing, and would happen again.
    own = (wide - wide.groupby("geometry").transform("mean")).sort_index(axis=1).to_numpy()
    return own.T @ own / (matches["participant"].nunique() - 1)


@dataclass(frozen=True)
class Judges:
    """Participants who share the pilot's curve, differ in k, and all see the same fresh pairs."""

    model: Model
    coefficients: np.ndarray
    """Of the spline."""
    log_k_sd: float
    pair_sd: float
    noise_sd: np.ndarray
    """Of a participant's mean for each pair."""

    def p_values(
        self, effect: float, participants: int, repeats: int, rng: np.random.Generator
    ) -> Iterator[float]:
        mean, slope, noise_sd = np.tile([*self._curve(effect), self.noise_sd], repeats)
        geometry = np.tile(self.model.geometry, (repeats, 1))
        counts = np.ones((participants, len(mean)))
        while True:
            ratings = noise_sd * rng.standard_normal(counts.shape)
            ratings += rng.normal(mean, self.pair_sd)
            ratings += np.outer(rng.normal(0, self.log_k_sd, participants), slope)
            yield Model(geometry, ratings, counts).test().p

    def spreads(self) -> dict[str, float]:
        tangent = self.model.tangent(0)
        weight = tangent / (tangent @ tangent)
        return {
            "sd_participants": self.log_k_sd,
            "sd_one_repeat": float(np.linalg.norm(weight * self.noise_sd)),
            "sd_pairs": self.pair_sd * float(np.linalg.norm(weight)),
        }

    def _curve(self, log_k: float) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's mean dissimilarity, and its change with a participant's own log k."""
        here, beside = (self.model.basis(x) @ self.coefficients for x in (log_k, log_k + 1e-5))
        return here, (beside - here) / 1e-5


def anisotropy_pilot(rows: pd.DataFrame) -> Pilot:
    """The effect is log k. In the planned study everyone judges all of the pilot's pairs."""
    judgements = Judgements.of(rows)
    viewers = judgements.means().groupby("item").size()
    if viewers.median() < 2:
        raise NeedsMore("two participants who judged the same pairs")
    fit = fit_anisotropy(judgements)
    model, log_k = fit.model, np.log(fit.k)
    counts, totals = (judgements.sums(x).toarray() for x in (1, judgements.column("dissimilarity")))
    fitted, tangent = model.fitted(log_k), model.tangent(log_k)

    # Each participant's own offset, gain and log k, with the sampling variance of the last.
    design = np.column_stack([np.ones_like(fitted), fitted, tangent])
    inverses = np.linalg.pinv(np.sqrt(counts)[..., None] * design)
    own = np.einsum("pci,pi->pc", inverses, totals / np.sqrt(counts.clip(1)))
    sampling = np.sum(inverses[:, 2] ** 2, axis=1)
    residuals = totals / counts.clip(1) - own @ design.T

    # Only pairs whose dissimilarity depends on k bear on the test, so they set the variances.
    weight = tangent**2 / (tangent @ tangent)
    effects = np.sum(counts * residuals, axis=0) / model.judged
    noise = weight @ np.sum(counts * (residuals - effects) ** 2, axis=0) / (weight @ (viewers - 1))
    parameters = model.basis(log_k).shape[1] + 1
    of_pairs = weight @ effects**2 / (1 - parameters / len(weight)) - weight @ (
        noise / model.judged
    )
    precise = sampling <= 4 * np.median(sampling)  # a few trials say little about someone's k
    of_people = (
        own[precise, 2].var(ddof=1) - noise * sampling[precise].mean() if precise.sum() > 1 else 0
    )

    usual = np.nanmedian(np.where(counts > 0, counts, np.nan), axis=0)
    coefficients = np.linalg.lstsq(model.basis(log_k), fitted)[0]
    spreads = np.sqrt(max(of_people, 0)), np.sqrt(max(of_pairs, 0)), np.sqrt(noise / usual)
    with np.errstate(divide="ignore"):  # an interval may reach down to k = 0
        estimate = Estimate(log_k, model.test(log_k).se, *np.log([fit.ci_low, fit.ci_high]))
    return Pilot(
        estimate, Judges(model, coefficients, *spreads), len(counts), 1, REPEATS, usual.sum()
    )
