"""Pilots of the pair task: the correlation ANOVA and the anisotropy test.

A repeat is one face pair of each geometry in each set: two repeats show twice the pilot's pairs.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrangement.anisotropy import fit_anisotropy
from analysis.arrangement.correlations import (
    correlation_anova,
    face_contrast,
    fisher_z,
    participant_correlations,
)
from analysis.arrangement.judgements import Judgements, NeedsMore
from analysis.arrangement.sessions import COMPARISON, match_sessions
from analysis.arrangement.spline import Spline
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

    geometry: np.ndarray
    coefficients: np.ndarray
    """Of the pilot's spline."""
    log_k_sd: float
    pair_sd: float
    noise_sd: np.ndarray
    """Of a participant's mean for each pair."""

    def p_values(
        self, effect: float, participants: int, repeats: int, rng: np.random.Generator
    ) -> Iterator[float]:
        true = Spline(self.geometry, effect)
        mean, slope = true.basis @ self.coefficients, true.change @ self.coefficients
        mean, own_k, noise_sd = np.tile([mean, self.log_k_sd * slope, self.noise_sd], repeats)
        isotropic = Spline(np.tile(self.geometry, (repeats, 1)))
        mean_sd = np.sqrt(self.pair_sd**2 + noise_sd**2 / participants)
        # The test needs only the pair means and each participant's pull. The spread of normal
        # values is independent of their mean, so both can be drawn without single judgements.
        while True:
            means = mean + mean_sd * rng.standard_normal(len(mean))
            step = isotropic.step(means + own_k * rng.normal(0, participants**-0.5))
            pull_sd = np.sqrt(step.weight**2 @ noise_sd**2 + (step.weight @ own_k) ** 2)
            yield step.test(rng.normal(0, pull_sd / participants, participants)).p

    def spreads(self) -> dict[str, float]:
        isotropic = Spline(self.geometry)
        weight = isotropic.step(isotropic.basis @ self.coefficients).weight
        return {
            "sd_participants": self.log_k_sd,
            "sd_one_repeat": float(np.linalg.norm(weight * self.noise_sd)),
            "sd_pairs": self.pair_sd * float(np.linalg.norm(weight)),
        }


def anisotropy_pilot(rows: pd.DataFrame) -> Pilot:
    """The effect is log k. In the planned study everyone judges all of the pilot's pairs."""
    judgements = Judgements.of(rows)
    viewers = judgements.means().groupby("item").size()
    if viewers.median() < 2:
        raise NeedsMore("two participants who judged the same pairs")
    fit = fit_anisotropy(judgements)
    if not fit.bounded:
        raise NeedsMore("enough judgements that follow distance to put bounds on k")
    model, log_k = fit.model, np.log(fit.k)
    counts, totals = model.counts.toarray(), model.totals.toarray()
    spline = Spline(model.geometry, log_k)
    fitted, tangent = spline.fitted(model.means), spline.tangent(model.means)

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
    spread = weight @ effects**2 / (1 - (spline.basis.shape[1] + 1) / len(weight))
    of_pairs = spread - weight @ (noise / model.judged)
    precise = sampling <= 4 * np.median(sampling)  # a few trials say little about someone's k
    of_people = (
        own[precise, 2].var(ddof=1) - noise * sampling[precise].mean() if precise.sum() > 1 else 0
    )

    usual = np.nanmedian(np.where(counts > 0, counts, np.nan), axis=0)
    spreads = np.sqrt(max(of_people, 0)), np.sqrt(max(of_pairs, 0)), np.sqrt(noise / usual)
    estimate = Estimate(log_k, model.test(log_k).se, *np.log([fit.ci_low, fit.ci_high]))
    judges = Judges(model.geometry, spline.coefficients(model.means), *spreads)
    return Pilot(estimate, judges, len(counts), 1, REPEATS, usual.sum())
