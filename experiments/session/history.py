"""Reading back the sessions in a data folder: how far each got, and how well it was timed."""

import csv
import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from stimuli.errors import UserError

FORMAT_VERSION = 1
SIDECAR_KEYS = {"format_version", "study", "task", "participant", "session", "source", "runs"}

TextRow = dict[str, str]


def remaining(planned_trials: int, rows: list[TextRow]) -> list[int]:
    """The planned trials (from 1) still to run: the rest in order, then one repeat of each lab
    trial that was badly timed."""
    trials = {row["trial"]: row for row in rows}.values()
    attempts = Counter(int(row["planned_trial"]) for row in trials)
    spoilt = [int(row["planned_trial"]) for row in trials if row["source"] == "lab" and bad(row)]
    fresh = [number for number in range(1, planned_trials + 1) if number not in attempts]
    return fresh + [number for number in spoilt if attempts[number] == 1]


def bad(row: TextRow) -> bool:
    return row.get("timing_ok", "").lower() == "false"


def whole_lines(csv_path: Path) -> list[bytes]:
    """The lines of a trial file, without a last one that a crash cut short."""
    lines = csv_path.read_bytes().splitlines(keepends=True) if csv_path.exists() else []
    return [line for line in lines if line.endswith((b"\n", b"\r"))]


@dataclass(frozen=True)
class Record:
    """A session on disk, known by its sidecar."""

    sidecar_path: Path
    sidecar: dict[str, Any]

    @classmethod
    def read(cls, sidecar_path: Path) -> "Record":
        try:
            sidecar = json.loads(sidecar_path.read_bytes())
        except ValueError:
            sidecar = None
        if not isinstance(sidecar, dict) or not set(sidecar) >= SIDECAR_KEYS:
            raise UserError(f"{sidecar_path} is damaged. Restore it, or use a new session number.")
        if sidecar["format_version"] > FORMAT_VERSION:
            raise UserError(f"{sidecar_path} is from a newer facespace. Update this one.")
        return cls(sidecar_path, sidecar)

    def __getitem__(self, key: str) -> Any:
        return self.sidecar[key]

    @property
    def csv_path(self) -> Path:
        return self.sidecar_path.with_suffix(".csv")

    @cached_property
    def rows(self) -> list[TextRow] | None:
        """The trial rows, or None if another program has changed them."""
        lines = (line.decode(errors="replace") for line in whole_lines(self.csv_path))
        reader = csv.DictReader(lines, restval="")
        rows = list(reader)
        intact = list(reader.fieldnames or self["columns"]) == self["columns"] and all(
            row["participant"] == self["participant"]
            and all(row[name].isdigit() for name in ("trial", "planned_trial"))
            and (row["frames"] + row["missed_refreshes"] + "0").isdigit()
            for row in rows
        )
        return rows if intact else None

    @property
    def finished(self) -> bool:
        """An edited session counts as finished, since it cannot be resumed."""
        return self.rows is None or not remaining(self["planned_trials"], self.rows)

    def progress(self) -> str:
        if self.rows is None:
            return "edited elsewhere"
        done = len({row["planned_trial"] for row in self.rows})
        return f"{done}/{self['planned_trials']} {'finished' if self.finished else 'unfinished'}"

    def timing(self) -> str:
        """The timing quality, in words."""
        trials = {row["trial"]: row for row in self.rows or [] if row["frames"]}.values()
        if not trials:
            return "not measured"
        missed = sum(int(row["missed_refreshes"]) for row in trials)
        refreshes = missed + sum(int(row["frames"]) for row in trials)
        words = f"{missed:,} of {refreshes:,} refreshes missed ({missed / refreshes:.2%})"
        if "timing_ok" in self["columns"]:
            words += f"; {sum(map(bad, trials))} of {len(trials)} trials badly timed"
        return words


def read_history(folder: Path) -> list[Record]:
    """Every session below `folder`, oldest first. Unreadable sidecars are passed over."""
    records = []
    for path in sorted(folder.rglob("study-*_data.json")):
        try:
            records.append(Record.read(path))
        except UserError:
            continue  # another session's damaged file must not keep a participant waiting
    return sorted(records, key=lambda record: record["runs"][0]["started"])
