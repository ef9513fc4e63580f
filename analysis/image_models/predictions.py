"""A user's own model: a CSV file with one distance a pair."""

from pathlib import Path

import pandas as pd

from analysis.trials import Column, read_table
from analysis.trials.selection import listed
from stimuli.errors import UserError

_COLUMNS = [
    Column("pair", "text"),
    Column("distance"),
    Column("stimulus_set", "text", required=False),
    Column("model", "text", required=False),
]


def read_predictions(pairs: pd.DataFrame, path: Path) -> tuple[pd.DataFrame, list[str]]:
    """A column a model, with a row for each of `pairs` that all of them predict, and warnings.

    Rows that name no `model` belong to one called after the file.
    """
    if not path.is_file():
        raise UserError(f"{path} is not a file. Give --predictions a CSV of pair and distance.")
    rows = read_table(path, _COLUMNS).fillna({"model": path.stem}).reset_index()
    keys = ["stimulus_set", "pair"] if rows["stimulus_set"].notna().all() else ["pair"]
    matched = rows.merge(pairs[keys].reset_index(names="item"), on=keys)
    if matched.empty:
        raise UserError(
            f"{path} predicts none of the judged pairs, which are {listed(pairs['pair'], most=3)}. "
            f"It has {listed(rows['pair'], most=3) or 'no rows'}. Use the trial files' ids."
        )
    _check_clear(matched, path)
    table = matched.pivot_table(index="item", columns="model", values="distance").dropna()
    notes = {
        f"Left out of the model comparison, as {path.name} does not predict them": pairs[
            "pair"
        ].drop(table.index),
        f"In {path.name}, but judged by nobody": rows["pair"][~rows["line"].isin(matched["line"])],
    }
    return table, [f"{what}: {listed(ids.unique())}." for what, ids in notes.items() if len(ids)]


def _check_clear(matched: pd.DataFrame, path: Path) -> None:
    """Refuse a row that fits two pairs, and a pair that a model gives two distances."""
    for row in matched[matched["line"].duplicated()].head(1).itertuples():
        raise UserError(
            f"{path}, line {row.line}: pair {row.pair} is in more than one stimulus set. "
            "Give every row a stimulus_set."
        )
    distinct = matched.drop_duplicates(["model", "item", "distance"])
    for row in distinct[distinct.duplicated(["model", "item"])].head(1).itertuples():
        raise UserError(
            f"{path}, line {row.line}: pair {row.pair} already has another distance. "
            "Delete one, or tell models apart with a column named model."
        )
