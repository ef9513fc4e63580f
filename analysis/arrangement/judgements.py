"""Trial rows of the pair task, numbered by participant, face pair and geometry."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.arrangement.geometry import GEOMETRY, canonical, on_levels, tolerances
from stimuli.errors import UserError
from stimuli.geometry import pair_distance

PAIR = ["stimulus_set", "pair"]


class NeedsMore(Exception):
    """These data cannot support one analysis. The message says what it needs."""


@dataclass(frozen=True)
class Judgements:
    """Every judgement of a study, and the face pairs and geometries that they are about."""

    rows: pd.DataFrame
    """participant, session, trial, dissimilarity and identity_line (NaN where there is none),
    with `person` and `item`: positions in `participants` and `pairs`."""
    participants: pd.Index
    pairs: pd.DataFrame
    """stimulus_set, pair, r1 ≤ r2, theta_deg, distance, and `geometry`: its row in `geometries`."""
    geometries: pd.DataFrame
    """The distinct r1, r2, theta_deg and distance, once rounding is allowed for."""

    @classmethod
    def of(cls, trials: pd.DataFrame) -> "Judgements":
        """Index trial rows. Raises UserError if their geometry contradicts itself."""
        trials = trials.assign(**canonical(trials))
        _check_geometry(trials)
        by_pair = trials.groupby(PAIR)
        pairs = by_pair[GEOMETRY].median().reset_index()
        by_geometry = on_levels(pairs).groupby(GEOMETRY)
        person, participants = pd.factorize(trials["participant"], sort=True)
        rows = trials.reindex(
            columns=["participant", "session", "trial", "dissimilarity", "identity_line"]
        ).assign(person=person, item=by_pair.ngroup())
        return cls(
            # In one order, so that the files' names and order cannot change a result.
            rows.sort_values(["person", "session", "item", "trial"], ignore_index=True),
            participants,
            _with_distance(pairs).assign(geometry=by_geometry.ngroup()),
            _with_distance(by_geometry.size().index.to_frame(index=False)),
        )

    def column(self, name: str) -> np.ndarray:
        """A column of `rows` or of `pairs`, with one value for each row."""
        if name in self.rows:
            return self.rows[name].to_numpy()
        return self.pairs[name].to_numpy()[self.column("item")]

    def sums(self, values: np.ndarray | float = 1.0) -> sparse.csr_array:
        """One value a row, summed by participant and pair. By default, the number of rows."""
        return sparse.csr_array(
            (np.ones(len(self.rows)) * values, (self.column("person"), self.column("item"))),
            shape=(len(self.participants), len(self.pairs)),
        )

    def means(self) -> pd.DataFrame:
        """participant, item and that participant's mean dissimilarity for it."""
        return self.rows.groupby(["participant", "item"], as_index=False)["dissimilarity"].mean()

    def pair_means(self) -> np.ndarray:
        """The mean of all judgements of each pair."""
        return self.rows.groupby("item")["dissimilarity"].mean().to_numpy()


def _with_distance(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(distance=pair_distance(*table[GEOMETRY].to_numpy().T))


def _check_geometry(trials: pd.DataFrame) -> None:
    if 1 < trials["theta_deg"].max() < 3.15:
        raise UserError(
            "No theta_deg is above π, so the angles seem to be in radians. Convert them to degrees."
        )
    by_pair = trials.groupby(PAIR)[GEOMETRY]
    spread = by_pair.max() - by_pair.min()
    conflicts = spread.index[(spread > tolerances(trials)).any(axis=1)]
    if len(conflicts):
        stimulus_set, pair = conflicts[0]
        rows = trials[(trials["stimulus_set"] == stimulus_set) & (trials["pair"] == pair)]
        column = (spread.loc[conflicts[0]] / tolerances(trials)).idxmax()
        low, high = (
            f"{row[column]:g} (participant {row['participant']}, session {row['session']}, "
            f"trial {row['trial']})"
            for _, row in rows.sort_values(column).iloc[[0, -1]].iterrows()
        )
        raise UserError(
            f"Pair {pair} of set {stimulus_set} has two geometries: {column} is {low} and {high}. "
            "Correct the row, or give different faces different `pair` or `stimulus_set` values."
        )
