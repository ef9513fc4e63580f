"""Whether tangential change counts more than radial change of the same size.

The model is dissimilarity = f(√((r1−r2)² + k²·2·r1·r2·(1−cos θ))), with f a cubic spline, so that
no shape of f can pass for anisotropy. Isotropy is k = 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import brentq, minimize_scalar

from analysis.arrangement.geometry import GEOMETRY
from analysis.arrangement.judgements import Judgements, NeedsMore
from analysis.arrangement.spline import Spline
from analysis.stats import ALPHA, TTest

LOG_K_GRID = np.log(10) * np.arange(-40, 41) / 40  # k from 0.1 to 10, with exactly 1 among them
MIN_GEOMETRIES = 12


@dataclass(frozen=True)
class Model:
    """The model on one study's data. Every pair weighs the same, however often it was judged."""

    geometry: np.ndarray
    """(pairs, 3): r1, r2 and theta_deg."""
    totals: sparse.csr_array
    """(participants, pairs): the sum of the judgements."""
    counts: sparse.csr_array
    """(participants, pairs): their number."""

    @classmethod
    def of(cls, judgements: Judgements) -> "Model":
        if len(judgements.geometries) < MIN_GEOMETRIES:
            raise NeedsMore(f"at least {MIN_GEOMETRIES} geometries")
        totals = judgements.sums(judgements.column("dissimilarity"))
        return cls(judgements.pairs[GEOMETRY].to_numpy(), totals, judgements.sums())

    @cached_property
    def judged(self) -> np.ndarray:
        return self.counts.sum(axis=0)

    @cached_property
    def means(self) -> np.ndarray:
        return self.totals.sum(axis=0) / self.judged

    def fitted(self, log_k: float) -> np.ndarray:
        """Each pair's dissimilarity under the best curve for this k."""
        return Spline(self.geometry, log_k).fitted(self.means)

    def squared_error(self, log_k: float) -> float:
        return float(np.mean((self.means - self.fitted(log_k)) ** 2))

    def test(self, log_k: float = 0.0) -> TTest:
        """Test one k, over participants and pairs: by default, isotropy."""
        step = Spline(self.geometry, log_k).step(self.means)
        share = step.weight / self.judged
        return step.test(self.totals @ share - self.counts @ (share * step.fitted))

    def best_log_k(self) -> float:
        best = LOG_K_GRID[1:-1][np.argmin([self.squared_error(x) for x in LOG_K_GRID[1:-1]])]
        step = LOG_K_GRID[1] - LOG_K_GRID[0]
        return minimize_scalar(self.squared_error, bounds=(best - step, best + step)).x


@dataclass(frozen=True)
class Anisotropy:
    """The best k, its 95% interval (the values that the test accepts), and the test of k = 1."""

    k: float
    ci_low: float
    ci_high: float
    evidence: TTest
    model: Model

    @property
    def bounded(self) -> bool:
        return self.ci_low > 0 and self.ci_high < np.inf

    def table(self) -> pd.DataFrame:
        participants, pairs = self.model.totals.shape
        row = {"k": self.k, "ci_low": self.ci_low, "ci_high": self.ci_high}
        row |= {"t": self.evidence.t, "df": self.evidence.df, "p": self.evidence.p}
        row |= {"participants": participants, "pairs": pairs}
        return pd.DataFrame([row])


def fit_anisotropy(judgements: Judgements) -> Anisotropy:
    """Estimate k and test isotropy. An interval that is open at one end has 0 or infinity there."""
    model = Model.of(judgements)
    evidence, best = model.test(), model.best_log_k()
    inside = [best, 0.0] if evidence.p >= ALPHA else [best]
    low, high = _first_rejected(model, min(inside), -1), _first_rejected(model, max(inside), +1)
    return Anisotropy(np.exp(best), np.exp(low), np.exp(high), evidence, model)


def _first_rejected(model: Model, inside: float, direction: int) -> float:
    """The log k at which p falls to 0.05, walking down (−1) or up (+1); infinite if none."""

    def margin(log_k: float) -> float:
        return model.test(log_k).p - ALPHA

    for log_k in LOG_K_GRID[direction * (LOG_K_GRID - inside) > 0][::direction]:
        if margin(log_k) < 0:
            return brentq(margin, inside, log_k, xtol=1e-6) if margin(inside) > 0 else inside
        inside = log_k
    return direction * np.inf
