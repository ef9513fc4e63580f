"""Testing a contrast of deviations over the right units: participants, and shared face pairs."""

from dataclasses import asdict, dataclass
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from analysis.stats import TTest, balanced_t_test, bonferroni, difference, min_f_prime, t_test

# A mask stands for the mean of those trials, and two contrasts for the first minus the second.
Contrast: TypeAlias = "np.ndarray | tuple[Contrast, Contrast]"


@dataclass(frozen=True)
class Effect:
    """A contrast's test, in % of the unit."""

    test: TTest
    over: str  # what `test.n` counts: participants, groups (of participants) or trials
    p_across_pairs: float | None = None  # min F′; None where no face pair is shared

    @property
    def p(self) -> float:
        """The p that a finding rests on: it must hold across face pairs too, where tested."""
        across = self.p_across_pairs
        return self.test.p if across is None else float(np.fmax(self.test.p, across))

    def row(self) -> dict[str, object]:
        across = {} if self.p_across_pairs is None else {"p_across_pairs": self.p_across_pairs}
        return {**asdict(self.test), **across, "over": self.over}


@dataclass(frozen=True)
class Sample:
    """Folded trials, with the units that a test must generalise over, numbered from 0."""

    rows: pd.DataFrame
    participants: np.ndarray | None  # None tests over trials, as if they were independent
    pairs: np.ndarray | None  # None unless participants share pairs; −1 where a trial names none
    orders: np.ndarray | None = None  # each participant's task order, if those are to weigh equally

    @classmethod
    def of(cls, folded: pd.DataFrame) -> Self:
        """Tested over participants if there are several, and over pairs if they share any."""
        participants, names = pd.factorize(folded["participant"])
        if len(names) < 2:
            return cls(folded, None, None)
        shared = folded.groupby("pair")["participant"].nunique().max() > 1
        return cls(folded, participants, pd.factorize(folded["pair"])[0] if shared else None)

    def pooled(self) -> Self:
        """The same trials, tested as the thesis tests them."""
        return type(self)(self.rows, None, None)

    @property
    def levels(self) -> np.ndarray:
        return np.sort(self.rows["level"].unique())

    def where(self, **values: object) -> np.ndarray:
        """The mask of the trials that have all these column values."""
        return np.all([(self.rows[name] == value).to_numpy() for name, value in values.items()], 0)

    def scores(self, axis: str, contrast: Contrast, units: np.ndarray) -> np.ndarray:
        """The contrast within each unit, NaN for a unit that lacks a part of it."""
        if isinstance(contrast, tuple):
            return self.scores(axis, contrast[0], units) - self.scores(axis, contrast[1], units)
        used, size = contrast & (units >= 0), units.max() + 1
        values = self.rows[f"{axis}_deviation"].to_numpy()[used]
        counts = np.bincount(units[used], minlength=size)
        return np.bincount(units[used], values, size) / np.where(counts, counts, np.nan)

    def effect(self, axis: str, contrast: Contrast) -> Effect:
        """The two-sided test of a contrast of radial or tangential deviations."""
        if self.participants is None:
            return Effect(self._test(axis, contrast, np.arange(len(self.rows)))[0], "trials")
        test, paired = self._test(axis, contrast, self.participants)
        across = None
        if self.pairs is not None:
            by_pair = self._test(axis, contrast, self.pairs)[0]
            across = min_f_prime(test.t**2, test.df, by_pair.t**2, by_pair.df)
        return Effect(test, "participants" if paired else "groups", across)

    def _test(self, axis: str, contrast: Contrast, units: np.ndarray) -> tuple[TTest, bool]:
        """The test, and whether it is paired: it is unless the sides are mostly different units."""
        scores = self.scores(axis, contrast, units)
        orders = self.orders if units is self.participants else None
        within = t_test(scores) if orders is None else balanced_t_test(scores, orders)
        if not isinstance(contrast, tuple):
            return within, True
        first, second = (self._test(axis, side, units)[0] for side in contrast)
        if 2 * within.n > min(first.n, second.n):
            return within, True
        return difference(first, second), False


def family(labelled: list[tuple[dict[str, object], Effect]]) -> pd.DataFrame:
    """A row per effect, with its labels, and p corrected for the number of tests on its axis."""
    table = pd.DataFrame([labels | effect.row() for labels, effect in labelled])
    for name in ("p", "p_across_pairs"):
        if name in table:
            corrected = bonferroni(table[name], len(table) // table["axis"].nunique())
            table.insert(list(table).index(name) + 1, f"{name}_bonferroni", corrected)
    return table


def decisive_p(table: pd.DataFrame) -> pd.Series:
    """The corrected p that each row of a `family` is judged by, as in `Effect.p`."""
    return table.filter(like="_bonferroni").max(axis=1)
