"""From matches to folded deviations from linear interpolation (O'Keeffe, 2017, §3.3.1)."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

AXES = ("radial", "tangential")
_SAME_LEVEL = 6e-4  # 1/6 saved to three decimals is still 1/6


def linear_prediction(weight_a: ArrayLike, half_span: ArrayLike = 1.0) -> np.ndarray:
    """The tangential position h(1 − 2w) on the morph line, whose radial position is 1."""
    return np.asarray(half_span) * (1 - 2 * np.asarray(weight_a))


def merge_close(values: ArrayLike, tolerance: float = _SAME_LEVEL) -> np.ndarray:
    """The values, with those that differ only by rounding replaced by their commonest form."""
    distinct, index, counts = np.unique(
        np.round(np.asarray(values, dtype=float), 12), return_inverse=True, return_counts=True
    )
    cluster = np.cumsum(np.diff(distinct, prepend=distinct[:1]) > tolerance)
    starts = np.unique(cluster, return_index=True)[1]
    commonest = distinct[np.lexsort((-counts, cluster))][starts]
    # Continuous values are each close to the next, given enough of them, but are not one value.
    narrow = np.maximum.reduceat(distinct, starts) - distinct[starts] <= 5 * tolerance
    return np.where(narrow[cluster], commonest[cluster], distinct)[index]


def fold(weight_a: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Each weight's level, min(w, 1 − w), and the sign that mirrors it: −1 above 0.5, else 1."""
    weight = np.asarray(weight_a, dtype=float)
    level = merge_close(np.minimum(weight, 1 - weight))
    return level, np.where((weight > 0.5) & (level < 0.5), -1, 1)


def deviations(rows: pd.DataFrame) -> pd.DataFrame:
    """The trials, plus `level`, `mirror`, `radial_deviation` and `tangential_deviation`.

    A deviation is the match minus the linear prediction for the weight that was shown, in % of
    the unit. Positive is away from the norm (radial) or towards the dominant face (tangential).
    Needs `weight_a`, `shown_weight_a`, `half_span`, `tangential` and `radial`.
    """
    level, mirror = fold(rows["weight_a"])
    predicted = linear_prediction(rows["shown_weight_a"], rows["half_span"])
    return rows.assign(
        level=level,
        mirror=mirror,
        radial_deviation=100 * (rows["radial"] - 1),
        tangential_deviation=100 * mirror * (rows["tangential"] - predicted),
    )


def level_means(folded: pd.DataFrame, axis: str, by: str = "participant") -> pd.DataFrame:
    """Mean deviations with a row per participant (or pair) and a column per level, NaN if none."""
    return folded.groupby([by, "level"])[f"{axis}_deviation"].mean().unstack()


def bowing_scores(radial_means: ArrayLike) -> np.ndarray:
    """Each row's bowing: its level nearest 0.5 minus its level nearest the endpoint.

    `stats.t_test(bowing_scores(level_means(folded, "radial")))` is the bowing test.
    """
    means = np.asarray(radial_means, dtype=float)
    return means[:, -1] - means[:, 0]
