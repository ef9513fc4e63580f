"""Finding the trial files below a folder, and telling them from other tables."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import pandas as pd

from analysis.trials.cells import Value
from analysis.trials.columns import COLUMNS, KNOWN, TASK, required
from analysis.trials.sheet import Header, Sheet, find_header, frame, key
from stimuli.errors import UserError

_TEXT_SUFFIXES = (".csv", ".tsv")
_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
_MEASURES = {key(name) for task in COLUMNS for name in required(task)[3:]} - {"pair"}


@dataclass
class Found:
    """All rows of the wanted tasks, each with its `file` and `line`, before any is left out."""

    rows: pd.DataFrame = field(default_factory=pd.DataFrame)
    skipped: dict[str, str] = field(default_factory=dict)  # file: why
    other_tasks: Counter[str] = field(default_factory=Counter)  # task: rows
    torn: list[str] = field(default_factory=list)  # files whose last line was cut short
    zeros_restored: set[str] = field(default_factory=set)  # participants
    warnings: list[str] = field(default_factory=list)


def find_rows(folder: Path, tasks: Collection[str]) -> Found:
    """Read these tasks' rows from every trial file below `folder`, or from that one file."""
    if not folder.exists():
        raise UserError(f"There is no folder {folder}. Name the one that holds the trial files.")
    found = Found()
    columns = list({column.name: column for task in tasks for column in COLUMNS[task]}.values())
    values: dict[str, list[Value]] = {column.name: [] for column in columns}
    files: list[str] = []
    lines: list[int] = []
    for path in _tables_below(folder):
        name = path.name if path == folder else path.relative_to(folder).as_posix()
        for task, sheet in _sheets_by_task(path, name, tasks, found):
            if task not in tasks:
                found.other_tasks[task] += len(sheet.rows)
                continue
            read = sheet.values(COLUMNS[task])
            _restore_zeros(read["participant"], name, found)
            for column, so_far in values.items():
                so_far += read.get(column) or [None] * len(sheet.rows)
            files += [name] * len(sheet.rows)
            lines += sheet.lines
            found.warnings += _near_misses(sheet.header, task)
    found.rows = frame(values, columns).assign(file=pd.array(files, dtype="str"), line=lines)
    found.warnings = list(dict.fromkeys(found.warnings))
    return found


def _tables_below(folder: Path) -> Iterator[Path]:
    if folder.is_file():
        yield folder
        return
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        seen.add(Path(parent).resolve())
        # Hidden names are backups and metadata; "~$" marks Excel's lock files.
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and Path(parent, name).resolve() not in seen
        )
        for name in sorted(names):
            is_table = name.lower().endswith(_TEXT_SUFFIXES + _WORKBOOK_SUFFIXES)
            if is_table and not name.startswith((".", "~$")):
                yield Path(parent, name)


def _raise(error: OSError) -> None:
    raise error  # by default, a folder that cannot be read is passed over in silence


def _sheets_by_task(
    path: Path, name: str, wanted: Collection[str], found: Found
) -> Iterator[tuple[str, Sheet]]:
    """A trial file's rows, task by task. Any other file is noted as skipped."""
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        found.skipped[name] = "a workbook: save it as CSV UTF-8 if it holds trials"
        return
    header = find_header(path, KNOWN)
    if not _is_trial_header(header):
        if re.search(r"_task-(de|ce|pairs)_data\b", path.name) and path.stat().st_size:
            raise UserError(
                f"{path} is named as a trial file, but has no header with task, participant, "
                "trial and the responses. Restore the header row, or move the file away."
            )
        found.skipped[name] = "not a trial file"
        return
    sheet = Sheet.read(path, header)
    if sheet.torn:
        sheet = sheet.where([True] * (len(sheet.rows) - 1))
    if not sheet.rows:
        found.skipped[name] = "no trials yet"
        return
    tasks = sheet.values([TASK])["task"]
    if sheet.torn and tasks[-1] in wanted:
        found.torn.append(name)
    for task in (distinct := dict.fromkeys(tasks)):
        yield str(task), sheet if len(distinct) == 1 else sheet.where([t == task for t in tasks])


@lru_cache(maxsize=64)
def _is_trial_header(header: Header) -> bool:
    """Does it have trials and a measure, or all but one of a task's required columns?

    A faulty trial file must count, so that its fault is reported and its rows are not dropped.
    """

    def lacks(name: str) -> bool:
        return not (
            key(name) in header.keys
            or header.resembling(name, KNOWN, cutoff=0.8)
            or (name == "participant" and any(k.startswith("subj") for k in header.keys))
        )

    if "trial" in header.keys and _MEASURES.intersection(header.keys):
        return True
    return any(sum(map(lacks, required(task))) <= 1 for task in COLUMNS)


@lru_cache(maxsize=64)
def _near_misses(header: Header, task: str) -> list[str]:
    """A misspelt optional column would quietly take its default, so point it out."""
    return [
        f"The column {close!r} was ignored. If it means {column.name}, rename it."
        for column in COLUMNS[task]
        if key(column.name) not in header.keys
        and (close := header.resembling(column.name, KNOWN, cutoff=0.85))
    ]


def _restore_zeros(participants: list[Value], name: str, found: Found) -> None:
    """A spreadsheet saves participant 01 as 1, but leaves `subject-01` in the file's name."""
    named = re.search(r"(?:^|[_/])subject-(0\d+)_[^/]*$", name)
    if named and set(participants) == {str(int(named[1]))}:
        found.zeros_restored.add(named[1])
        participants[:] = [named[1]] * len(participants)
