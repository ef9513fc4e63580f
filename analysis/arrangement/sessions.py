"""Which judgements of two sessions answer the same question."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.arrangement.judgements import Judgements, NeedsMore

MIN_MATCHES = 8  # one trial's worth: fewer give no correlation worth having
COMPARISON = ["sessions", "faces"]


@dataclass(frozen=True)
class Matches:
    """Judgements of one participant in two sessions, side by side."""

    rows: pd.DataFrame
    """sessions (`1-2`), faces (`same` or `different`), participant, geometry, first, second."""
    unmatched: pd.DataFrame
    """The pairs with no match in the other session, and how many judgements that leaves out."""
    did_all_sessions: bool
    """False if too few did them all, so that each comparison has its own participants."""


def match_sessions(judgements: Judgements) -> Matches:
    """Match by pair where two sessions share faces, and by geometry where they share none.

    A geometry that a set holds twice is matched twice. Only the participants who did every
    session are used, unless they are fewer than two. A session whose judgements are all equal
    correlates with nothing, and counts as not done.
    """
    rows = judgements.rows.assign(geometry=judgements.column("geometry"))
    rows = rows[rows.groupby(["person", "session"])["dissimilarity"].transform("nunique") > 1]
    joins = [
        _join(first, second).assign(sessions=f"{s}-{t}", first_session=s, second_session=t)
        for (s, first), (t, second) in combinations(rows.groupby("session"), 2)
    ]
    if not joins:
        raise NeedsMore("two sessions from one participant, with judgements that vary")
    joined = pd.concat(joins, ignore_index=True)
    joined["matched"] = joined["first"].notna() & joined["second"].notna()
    enough = joined.groupby(["sessions", "participant"])["matched"].transform("sum") >= MIN_MATCHES
    if (joined := joined[enough]).empty:
        raise NeedsMore(
            f"two sessions from one participant with {MIN_MATCHES} geometries in common"
        )
    comparisons = joined.groupby("participant")["sessions"].transform("nunique")
    did_all = comparisons == joined["sessions"].nunique()
    use_all = joined["participant"][did_all].nunique() >= 2 or bool(did_all.all())
    joined = joined[did_all | (not use_all)]
    matched = joined.loc[
        joined["matched"], [*COMPARISON, "participant", "geometry", "first", "second"]
    ]
    return Matches(matched, _unmatched(joined[~joined["matched"]], judgements), use_all)


def _join(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """Outer join of two sessions, for the participants who did both."""
    shared = first.merge(second, on=["participant", "item"])["participant"].unique()
    sides = []
    for name, rows, other in (("first", first, second), ("second", second, first)):
        rows = rows[rows["participant"].isin(other["participant"].unique())]
        same = rows["participant"].isin(shared)
        side = {"faces": np.where(same, "same", "different"), "key": rows["item"].where(same, -1)}
        side |= {name: rows["dissimilarity"], f"{name}_item": rows["item"]}
        sides.append(rows[["participant", "geometry"]].assign(**side))
    return sides[0].merge(sides[1], how="outer", on=["participant", "geometry", "faces", "key"])


def _unmatched(rows: pd.DataFrame, judgements: Judgements) -> pd.DataFrame:
    in_first = rows["first"].notna()
    rows = rows.assign(
        session=rows["first_session"].where(in_first, rows["second_session"]),
        item=rows["first_item"].where(in_first, rows["second_item"]).astype(int),
    )
    counts = rows.groupby(["sessions", "session", "item"]).size().reset_index(name="judgements")
    pairs = judgements.pairs.drop(columns=["distance", "geometry"])
    return counts.join(pairs, on="item").drop(columns="item")
