"""Correlations between sessions, and what they say about the particular faces (§5.2.2)."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from analysis.arrangement.ceiling import METHODS
from analysis.arrangement.resampling import bootstrap, interval
from analysis.arrangement.sessions import COMPARISON, Matches
from analysis.stats import FTest, TTest, contrast_anova, level_contrasts, t_from, t_test


@dataclass(frozen=True)
class FaceEffect:
    """Whether sessions agree better with the same faces than with the same geometries."""

    anova: FTest
    """Of each participant's Fisher z, over the comparisons."""
    contrast: TTest
    """Fisher z with the same faces minus z with different ones."""
    share: np.ndarray
    """Pooled r with the same faces minus r with different ones, and its interval."""
    thesis_share: np.ndarray
    """The same for r², as in Tables 5.4 and 5.5."""

    def row(self) -> dict[str, float]:
        ends = ["ci_low", "ci_high"]
        thesis = ["thesis_share", *(f"thesis_{end}" for end in ends)]
        return (
            asdict(self.anova)
            | dict(zip(["face_share", *ends], self.share, strict=True))
            | dict(zip(thesis, self.thesis_share, strict=True))
            | {f"contrast_{name}": value for name, value in asdict(self.contrast).items()}
        )


@dataclass(frozen=True)
class Correlations:
    """Pearson's and Spearman's coefficients for each two sessions."""

    matches: Matches
    pooled: pd.DataFrame
    by_participant: pd.DataFrame
    face_effects: dict[str, FaceEffect]
    """By method. Empty without both a comparison of the same faces and one of different faces."""

    def anova_table(self) -> pd.DataFrame:
        return pd.DataFrame([{"method": m, **e.row()} for m, e in self.face_effects.items()])


def correlate_sessions(matches: Matches, rng: np.random.Generator) -> Correlations:
    """Pooled correlations and the face share, with intervals over participants and pairs."""
    rows = matches.rows.assign(
        person=pd.factorize(matches.rows["participant"])[0],
        unit=pd.factorize(matches.rows["geometry"])[0],  # keeps a pair with its match
    )
    comparisons = rows.groupby(COMPARISON)
    correlators = [_correlator(group) for _, group in comparisons]
    estimate, samples = bootstrap(
        lambda people, units: np.stack([r(people, units) for r in correlators], axis=-1),
        (rows["person"].max() + 1, rows["unit"].max() + 1),
        rng,
        width=comparisons.size().max(),
    )
    counts = comparisons.agg(n=("first", "size"), participants=("person", "nunique")).reset_index()
    weights, by_participant = face_contrast(counts["faces"]), participant_correlations(rows)
    tables = []
    effects: dict[str, FaceEffect] = {}
    for method, r, resampled in zip(METHODS, estimate, samples.swapaxes(0, 1), strict=True):
        ends = [*interval(resampled), *fisher_interval(r, counts["n"].to_numpy())]
        names = ["ci_low", "ci_high", "fisher_ci_low", "fisher_ci_high"]
        table = counts.assign(r=r, **dict(zip(names, ends, strict=True)))
        table["p_fisher"] = [_p_of(*pair) for pair in zip(r, counts["n"], strict=True)]
        table.insert(0, "method", method)
        tables.append(table)
        if weights is not None:
            effects[method] = _face_effect(fisher_z(by_participant, method), weights, r, resampled)
    return Correlations(matches, pd.concat(tables, ignore_index=True), by_participant, effects)


def fisher_interval(r: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The thesis's 95% interval. It takes the rows as independent, and so is far too narrow."""
    margin = ndtri(0.975) / np.sqrt(n - 3)
    return np.tanh(_z(r) - margin), np.tanh(_z(r) + margin)


def correlation_anova(z: np.ndarray) -> FTest:
    """The repeated-measures ANOVA of Fisher z values (participants, comparisons)."""
    if len(z) < 2:
        return FTest(*[np.nan] * 7)
    return contrast_anova(level_contrasts(z))[0]


def face_contrast(faces: pd.Series | pd.Index) -> np.ndarray | None:
    """Weights for the comparisons of the same faces minus the others; None without both kinds."""
    same = np.asarray(faces == "same")
    return np.where(same, 1 / same.sum(), -1 / (~same).sum()) if 0 < same.mean() < 1 else None


def _face_effect(
    z: pd.DataFrame, weights: np.ndarray, r: np.ndarray, samples: np.ndarray
) -> FaceEffect:
    return FaceEffect(
        correlation_anova(z.to_numpy()),
        t_test(z.to_numpy() @ weights),
        np.array([r @ weights, *interval(samples @ weights)]),
        np.array([r**2 @ weights, *interval(samples**2 @ weights)]),
    )


def _correlator(rows: pd.DataFrame) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """A function from a batch of resamples to their Pearson and Spearman r, as (batch, 2)."""
    person, unit = rows["person"].to_numpy(), rows["unit"].to_numpy()
    x, y = rows["first"].to_numpy(), rows["second"].to_numpy()
    moments = np.stack([np.ones_like(x), x, y, x * x, y * y, x * y])
    rank_x, rank_y = _ranker(x), _ranker(y)

    def correlate(people: np.ndarray, units: np.ndarray) -> np.ndarray:
        weights = people.T.take(person, axis=0) * units.T.take(unit, axis=0)  # (rows, batch)
        _, mx, my, xx, yy, xy = (sums := moments @ weights) / sums[0]
        pearson = _coefficient(xy - mx * my, xx - mx**2, yy - my**2)
        u, v = rank_x(weights), rank_y(weights)
        products = (np.einsum("rb,rb,rb->b", weights, *pair) for pair in ((u, v), (u, u), (v, v)))
        return np.stack([pearson, _coefficient(*products)], axis=1)

    return correlate


def _ranker(values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function from row weights to the values' centred, doubled mid-ranks. It sorts only once."""
    order = np.argsort(values)
    below, up_to = (np.searchsorted(values[order], values, side) for side in ("left", "right"))

    def ranks(weights: np.ndarray) -> np.ndarray:
        running = np.zeros((len(weights) + 1, weights.shape[1]))
        weights.take(order, axis=0).cumsum(axis=0, out=running[1:])
        running -= running[-1] / 2
        return running.take(below, axis=0) + running.take(up_to, axis=0)

    return ranks


def _coefficient(xy: np.ndarray, xx: np.ndarray, yy: np.ndarray) -> np.ndarray:
    return np.clip(xy / np.sqrt(np.where(np.minimum(xx, yy) > 1e-12, xx * yy, np.nan)), -1, 1)


def participant_correlations(rows: pd.DataFrame) -> pd.DataFrame:
    """Each participant's r for each method and comparison, from matched judgements."""
    keys = [rows[name] for name in ["participant", *COMPARISON]]
    values, tables = rows[["first", "second"]], {}
    for method, table in zip(METHODS, [values, values.groupby(keys).rank()], strict=True):
        tables[method] = pd.DataFrame(
            {"n": table.groupby(keys).size(), "r": grouped_correlation(table, keys)}
        )
    return pd.concat(tables, names=["method"]).reset_index()


def grouped_correlation(table: pd.DataFrame, keys: list[pd.Series]) -> np.ndarray:
    """Pearson's r of the table's two columns in each group; NaN where either is constant."""
    x, y = (table - table.groupby(keys).transform("mean")).to_numpy().T
    products = pd.DataFrame({"xy": x * y, "xx": x * x, "yy": y * y}, table.index).groupby(keys)
    return _coefficient(*products.mean().to_numpy().T)


def fisher_z(by_participant: pd.DataFrame, method: str) -> pd.DataFrame:
    """A column for each comparison, and a row for each participant who has them all."""
    rows = by_participant[by_participant["method"] == method]
    wide = rows.pivot(index="participant", columns=COMPARISON, values="r")
    return _z(wide.sort_index(axis=1).dropna())


def _z(r: np.ndarray) -> np.ndarray:
    return np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12))  # a perfect repeat stays finite


def _p_of(r: float, n: int) -> float:
    return t_from(n, r, np.sqrt(max(1 - r**2, 1e-12) / (n - 2)), n - 2).p
