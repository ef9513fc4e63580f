"""Which rows are analysed: one study, one source, each trial once, none badly timed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from analysis.trials.columns import DEFAULTS, SOURCES, required
from analysis.trials.copies import with_names_merged, without_copies
from analysis.trials.files import Found, find_rows
from stimuli.errors import UserError

UNNAMED = "unnamed"  # the study of rows that name none
_MANY_BADLY_TIMED = 0.1  # of a participant's trials in a task


@dataclass(frozen=True)
class Trials:
    """The rows to analyse, and an account of everything else in the folder.

    `rows` is sorted by task, participant, session and trial. It has every column that
    `analysis.trials.columns` lists for the tasks asked for, plus `file` and `line`. Defaults are
    filled in, and an optional column without a default is NaN where the files lack it.
    """

    rows: pd.DataFrame
    folder: Path
    study: str
    source: str  # lab, pilot or simulated
    excluded: dict[str, int] = field(default_factory=dict)  # reason: rows
    skipped: dict[str, str] = field(default_factory=dict)  # file: reason
    warnings: list[str] = field(default_factory=list)

    @property
    def tasks(self) -> list[str]:
        """The tasks that have rows."""
        return list(self.rows["task"].unique())

    def of(self, task: str) -> pd.DataFrame:
        """One task's rows."""
        return self.rows[self.rows["task"] == task].reset_index(drop=True)


def read_trials(
    folder: Path | str,
    tasks: Sequence[str],
    study: str | None = None,
    *,
    optional: Sequence[str] = (),
) -> Trials:
    """The trials below `folder` of all `tasks`, and of those `optional` tasks that it also holds.

    Lab data win over pilot data, and those over simulated data. The choice of source and study
    rests on `tasks`, or on `optional` if there are none. Anything that the user must mend,
    such as a bad cell, a missing task or a second study, is a UserError.
    """
    folder = Path(folder)
    found = find_rows(folder, [*tasks, *optional])
    rows = found.rows.fillna({"study": UNNAMED, "source": "lab", "session": 1})
    rows = rows.astype({"session": int, "trial": int})
    deciding = rows[rows["task"].isin(tasks or optional)]
    if deciding.empty:
        raise UserError(_nothing_found(folder, tasks or optional, found))
    study, source = _choose(deciding, study, folder)

    chosen = (rows["study"] == study) & (rows["source"] == source)
    others = rows[~chosen].groupby(["source", "study"]).size()
    excluded = {
        f"{other_source} data of study {other_study}, never pooled with these": int(count)
        for (other_source, other_study), count in others.items()
    }
    rows, name_warnings = with_names_merged(rows[chosen])
    rows = _with_defaults(without_copies(rows))
    excluded["a copy of a row that was counted"] = int(chosen.sum()) - len(rows)
    excluded["a last line that was cut short"] = len(found.torn)
    warnings = [*found.warnings, *name_warnings, *_unfinished(rows)]
    if found.zeros_restored:
        warnings.append(
            "Leading zeros, which spreadsheets drop, were restored from the file names for "
            f"participants {listed(sorted(found.zeros_restored))}."
        )
    if found.torn:
        warnings.append(f"The last line is cut short, and left out, in {listed(found.torn)}.")
    if "timing_ok" in rows:
        warnings += _often_badly_timed(rows, "included" if source == "pilot" else "left out")
        if source != "pilot":  # a pilot may run on any display
            excluded["badly timed"] = int((~rows["timing_ok"]).sum())
            rows = rows[rows["timing_ok"]]

    rows = rows.sort_values(["task", "participant", "session", "trial", "pair"], ignore_index=True)
    excluded = {reason: count for reason, count in excluded.items() if count}
    trials = Trials(rows, folder, study, source, excluded, found.skipped, warnings)
    _check_tasks(trials, tasks)
    return trials


def listed(names: Iterable[object], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    texts = list(map(str, names))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def _choose(rows: pd.DataFrame, study: str | None, folder: Path) -> tuple[str, str]:
    """The one study and source to analyse."""
    present = rows[["study", "source"]].drop_duplicates()
    if study is not None:
        if study not in set(present["study"]):
            raise UserError(
                f"{folder} has no such trials of study {study!r}. "
                f"Give --study one of: {listed(sorted(set(present['study'])))}."
            )
        present = present[present["study"] == study]
    source = min(present["source"], key=SOURCES.index)
    studies = sorted(present.loc[present["source"] == source, "study"])
    if len(studies) > 1:
        raise UserError(
            f"{folder} holds {source} data of {len(studies)} studies, which are never pooled: "
            f"{listed(studies)}. Choose one with --study NAME."
        )
    return studies[0], source


def _with_defaults(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.fillna(DEFAULTS)
    if "weight_a" not in rows:
        return rows
    shown = rows["shown_weight_a"].fillna(rows["weight_a"])
    return rows.assign(shown_weight_a=shown, timing_ok=rows["timing_ok"].astype(bool))


def _unfinished(rows: pd.DataFrame) -> list[str]:
    """A warning about sessions short of their plan or, with no plan, of their task's longest."""
    sessions = (
        rows.assign(done=rows["planned_trial"].fillna(rows["trial"]))
        .groupby(["task", "participant", "session"])
        .agg(done=("done", "nunique"), planned=("planned_trials", "max"))
    )
    usual = sessions.groupby("task")["done"].transform(lambda done: done.mode().max())
    sessions["planned"] = sessions["planned"].fillna(usual)
    short = [
        f"participant {row.participant} ({row.task} session {row.session}: "
        f"{row.done} of {row.planned:.0f} trials)"
        for row in sessions[sessions["done"] < sessions["planned"]].reset_index().itertuples()
    ]
    return [f"Unfinished sessions are included: {listed(short)}."] if short else []


def _often_badly_timed(rows: pd.DataFrame, fate: str) -> list[str]:
    """A warning that names who had many such trials, and might otherwise vanish unnoticed."""
    bad = (~rows["timing_ok"]).groupby([rows["task"], rows["participant"]]).agg(["sum", "size"])
    people = [
        f"participant {participant} ({task}: {count} of {size})"
        for (task, participant), count, size in bad.itertuples()
        if count > _MANY_BADLY_TIMED * size
    ]
    return [f"Many trials were badly timed, and are {fate}: {listed(people)}."] if people else []


def _check_tasks(trials: Trials, tasks: Sequence[str]) -> None:
    absent = [task for task in tasks if task not in trials.tasks]
    if absent or trials.rows.empty:
        left_out = "; ".join(f"{count} rows ({why})" for why, count in trials.excluded.items())
        raise UserError(
            f"{trials.folder} has no usable {' or '.join(absent) or 'task'} trials among the "
            f"{trials.source} data of study {trials.study}. "
            + (f"Left out: {left_out}. " if left_out else "")
            + "Add such trial files, or name another folder or --study."
        )


def _nothing_found(folder: Path, tasks: Sequence[str], found: Found) -> str:
    wanted = "; or ".join(f"{', '.join(required(task))}, with task = {task}" for task in tasks)
    others = sorted({*found.other_tasks, *found.rows["task"]})
    return (
        f"There are no {' or '.join(tasks)} trials in {folder}. Looked in it and its subfolders "
        f"for CSV files with the columns {wanted}."
        + "".join(f" It has {task} trials: try python -m analysis.{task}." for task in others)
        + (
            f" Skipped: {listed(f'{name} ({why})' for name, why in found.skipped.items())}."
            if found.skipped
            else ""
        )
    )
