"""Did each participant do the task? Judgements should vary, and rise with distance."""

import numpy as np
import pandas as pd

from analysis.arrangement.correlations import grouped_correlation
from analysis.arrangement.judgements import Judgements

WEAK_R = 0.2  # guessing passes this in 1 of 1,000 sessions of 232 pairs


def session_summary(judgements: Judgements) -> pd.DataFrame:
    """Each session's judgements: their number, mean and SD, and their correlation with distance."""
    rows = judgements.rows.assign(distance=judgements.column("distance"))
    keys = [rows["participant"], rows["session"]]
    table = rows.groupby(keys)["dissimilarity"].agg(n="size", mean="mean", sd="std")
    table["r_distance"] = grouped_correlation(rows[["distance", "dissimilarity"]], keys)
    table["doubtful"] = (table["n"] > 2) & (np.nan_to_num(table["r_distance"]) < WEAK_R)
    return table.reset_index()
