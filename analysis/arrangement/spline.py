"""Dissimilarity as any smooth curve of the distances that one k gives, and the test of that k."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.arrangement.geometry import stretched_distance
from analysis.arrangement.judgements import NeedsMore
from analysis.stats import TTest, t_from

INNER_KNOTS = 4
PAIRS_PER_KNOT = 12
LOG_K_PRECISION = 1e-3  # no spline resolves less, so noiseless data reject nothing on rounding


@dataclass(frozen=True)
class Step:
    """The Gauss–Newton step in log k towards the best fit: a weighted sum of the pair means.

    Its variance under resampling of pairs, and of participants, therefore has a closed form.
    """

    size: float
    weight: np.ndarray
    """Of each pair's mean."""
    fitted: np.ndarray
    """Each pair's dissimilarity after the step."""
    variance: float
    """Over pairs, with `df` degrees of freedom."""
    df: float

    def test(self, pulls: np.ndarray) -> TTest:
        """Test the step against 0, given each participant's part of it.

        As in min F′, the variances over pairs and over participants are added.
        """
        n, variance, df = len(pulls), self.variance, self.df
        if n > 1:
            of_people = n * pulls.var(ddof=1)
            variance += of_people
            df = variance**2 / (self.variance**2 / df + of_people**2 / (n - 1))  # Satterthwaite
        return t_from(n, self.size, np.sqrt(variance), df)


@dataclass(frozen=True)
class Spline:
    """Least-squares cubic splines of distance, when tangential change counts k times as much."""

    geometry: np.ndarray
    """(pairs, 3): r1, r2 and theta_deg."""
    log_k: float = 0.0

    @cached_property
    def basis(self) -> np.ndarray:
        """The columns (pairs, 8 at most), in truncated powers."""
        inner = min(INNER_KNOTS, len(self.geometry) // PAIRS_PER_KNOT)
        knots = np.quantile(self._relative_distance(0), np.arange(inner + 1) / (inner + 1))
        x = self._relative_distance(self.log_k)[:, None]
        beyond = np.maximum(x - knots, 0)
        return np.hstack([np.ones_like(x), x, x * x, beyond * beyond * beyond])

    @cached_property
    def change(self) -> np.ndarray:
        """The derivative of `basis` by log k."""
        return (Spline(self.geometry, self.log_k + 1e-5).basis - self.basis) / 1e-5

    def coefficients(self, means: np.ndarray) -> np.ndarray:
        return self._inverse @ means

    def fitted(self, means: np.ndarray) -> np.ndarray:
        """Each pair's dissimilarity on the curve that is closest to `means`."""
        return self.basis @ self.coefficients(means)

    def tangent(self, means: np.ndarray) -> np.ndarray:
        """How the fitted values change with log k, less what another curve could imitate."""
        slope = self.change @ self.coefficients(means)
        return slope - self.fitted(slope)

    def step(self, means: np.ndarray) -> Step:
        """From this k towards the one that fits `means` best."""
        tangent = self.tangent(means)
        if (length := tangent @ tangent) < 1e-10 * len(means):
            raise NeedsMore("judgements that vary, of pairs that differ in both radius and angle")
        weight = tangent / length
        size = weight @ means
        fitted, leverage = self.fitted(means) + size * tangent, self._leverage + weight * tangent
        # HC2 errors. Only the pairs that carry the weight give degrees of freedom: counting them
        # all would reject too often on a small grid.
        shares = weight**2 / np.maximum(1 - leverage, 1e-6)
        variance = max(shares @ (means - fitted) ** 2, LOG_K_PRECISION**2)
        df = min(len(means) - leverage.sum(), shares.sum() ** 2 / (shares @ shares))
        return Step(size, weight, fitted, variance, df)

    @cached_property
    def _inverse(self) -> np.ndarray:
        return np.linalg.pinv(self.basis, rcond=1e-9)

    @cached_property
    def _leverage(self) -> np.ndarray:
        return np.einsum("ij,ji->i", self.basis, self._inverse)

    def _relative_distance(self, log_k: float) -> np.ndarray:
        r1, r2, theta_deg = self.geometry.T
        distance = stretched_distance(r1, r2, theta_deg, np.exp(log_k))
        return distance / (np.sqrt(np.mean(distance**2)) or 1)  # the same knots then suit any k
