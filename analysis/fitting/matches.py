"""Trial rows as the fits need them: grouped into levels, each match a cell of its grid."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.fitting.candidates import Design, design_of
from analysis.fitting.cells import Grid
from analysis.matching.folding import linear_prediction, merge_close

FINE_STEP = 0.001  # the cell of a match that lies on no grid
_MOST_WEIGHTS = 41  # more than this are grouped into even steps
_OFF_GRID = 0.1  # steps; a saved match may have been rounded


@dataclass(frozen=True)
class Matches:
    """Arrays over levels (`design`, `grid`) and over trials (the rest)."""

    design: Design
    grid: Grid
    level: np.ndarray
    points: np.ndarray  # (trials, 2)
    cells: np.ndarray  # (2, trials, 2)
    participant: np.ndarray  # numbered from 0
    pair: np.ndarray  # likewise; without pair ids, one pair per participant

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.level)

    @property
    def participants(self) -> int:
        return int(self.participant.max()) + 1

    @property
    def own_pair(self) -> np.ndarray:
        """A number for each participant's meeting with each pair."""
        return self.participant * (self.pair.max() + 1) + self.pair

    def level_means(self, values: np.ndarray) -> np.ndarray:
        """The mean of (trials, k) values at each level."""
        return sums(values, self.level) / self.counts[:, None]


def sums(values: np.ndarray, group: np.ndarray, groups: int = 0) -> np.ndarray:
    """The sums of (trials, k) values in each group."""
    return np.column_stack([np.bincount(group, column, groups) for column in values.T])


def matches_of(rows: pd.DataFrame, *, by_period: bool = False) -> Matches:
    """Group DE and CE rows by task, half span, weight and, if asked, period.

    A level stands at its trials' mean stimulus. A trial that showed a slightly different one is
    moved along the morph line by the difference.
    """
    shown, (static, span_class, weight) = design_of(rows), conditions(rows)
    keys = [
        static,
        span_class,
        weight,
        np.round((shown.weight_a - weight) / 0.05),
        np.round(3 * np.log1p(shown.period_ms)) * by_period,
    ]
    groups = pd.DataFrame(shown._asdict()).groupby(keys)
    level, design = groups.ngroup().to_numpy(), Design(*groups.mean().to_numpy().T)

    points = rows[["tangential", "radial"]].to_numpy(dtype=float)
    grid = _grids(rows, points)
    shift = np.zeros_like(points)
    shift[:, 0] = linear_prediction(design.weight_a, design.half_span)[level]
    shift[:, 0] -= linear_prediction(shown.weight_a, shown.half_span)
    first = np.unique(level, return_index=True)[1]

    participant = pd.factorize(rows["participant"])[0]
    pair = pd.factorize(rows["pair"])[0]
    pair = np.unique(np.where(pair < 0, -1 - participant, pair), return_inverse=True)[1]
    level_grid = Grid(*(part[first] for part in grid))
    cells = grid.cells(points) + shift
    return Matches(design, level_grid, level, points + shift, cells, participant, pair)


def conditions(rows: pd.DataFrame) -> list[np.ndarray]:
    """Keys to group trials by: whether it is CE, its half span to 10%, and its planned weight."""
    weight = merge_close(rows["weight_a"])
    if len(np.unique(weight)) > _MOST_WEIGHTS:
        weight = np.round(weight * 20) / 20
    span_class = np.round(np.log(rows["half_span"].to_numpy(dtype=float)) / 0.1)
    return [(rows["task"] == "ce").to_numpy(), span_class, weight]


def condition_means(rows: pd.DataFrame, **columns: np.ndarray) -> pd.DataFrame:
    """`task`, `weight_a` and `half_span` of each condition, and the mean of each further column."""
    keys = conditions(rows)
    table = rows[["task", "half_span"]].assign(weight_a=keys[-1], **columns)
    firsts = {"task": "first", "weight_a": "first"}
    how = firsts | dict.fromkeys(["half_span", *columns], "mean")
    return table.groupby(keys).agg(how).reset_index(drop=True)


def _grids(rows: pd.DataFrame, points: np.ndarray) -> Grid:
    """Each trial's grid: the stated one if its match lies on it, else the one that matches show."""
    across, outwards = rows[["tangential_max", "radial_max"]].to_numpy(dtype=float).T
    low, high = np.column_stack([-across, 0 * outwards]), np.column_stack([across, outwards])
    gaps = rows[["grid_columns", "grid_rows"]].to_numpy(dtype=float) - 1
    step = np.maximum((high - low) / np.maximum(gaps, 1), FINE_STEP)
    on_grid = _off_lattice(points, low, step) < _OFF_GRID
    on_grid &= np.abs(points - np.clip(points, low, high)) < _OFF_GRID * step
    spans = rows["half_span"].to_numpy(dtype=float)

    for axis, units in enumerate([spans, np.ones_like(spans)]):
        # A few continuous matches lie on any grid by chance, so a session counts as a whole.
        session = rows.assign(on=on_grid[:, axis]).groupby(["task", "participant", "session"])
        unknown = ~session["on"].transform("all").to_numpy()
        if unknown.any():
            found = _inferred(points[unknown, axis], units[unknown])
            low[unknown, axis], high[unknown, axis], step[unknown, axis] = found
    return Grid(low, high, step)


def _inferred(values: np.ndarray, half_span: np.ndarray) -> list[np.ndarray]:
    """The lowest and highest value and the spacing, which may scale with the half span.

    The extremes count as edges. If the true edge lies further out, next to no mass lies there.
    """
    for unit in (half_span, np.ones_like(half_span)):
        distinct = np.unique(merge_close(values / unit, 2 * FINE_STEP))
        if not 1 < len(distinct) <= len(values) * 0.75:
            continue
        gaps = np.diff(distinct)
        step = gaps.sum() / np.round(gaps / np.median(gaps[gaps < 1.5 * gaps.min()])).sum()
        if _off_lattice(values / unit, distinct[0], step).max() < _OFF_GRID:
            return [distinct[0] * unit, distinct[-1] * unit, step * unit]
    return [values.min(), values.max(), np.array(FINE_STEP)]


def _off_lattice(values: np.ndarray, low: np.ndarray, step: np.ndarray) -> np.ndarray:
    steps = (values - low) / step
    return np.abs(steps - np.round(steps))
