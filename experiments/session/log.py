"""A session's three files, written so that a crash at any moment loses at most one trial."""

import csv
import io
import json
import os
import platform
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from experiments.display.flips import RECORD, Flips
from experiments.session.design import Row, Session
from experiments.session.history import FORMAT_VERSION, Record, TextRow, remaining, whole_lines
from stimuli.errors import UserError

MIN_FREE_MB = 50  # an hour at 240 Hz writes 13 MB of flips
LIBRARIES = {"facespace", "psychopy", "pyglet", "moderngl", "numpy", "scipy", "pillow"}
# Where a file or a monitor is plugged in may change between runs.
MOVABLE = {"path", "vectors", "screen"}


@contextmanager
def open_log(folder: Path, session: Session, task_order: str | None) -> Iterator["TrialLog"]:
    """The session's log, new or to resume, locked against other processes."""
    locks = folder / ".locks"
    try:
        locks.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        lock = FileLock(locks / f"{session.stem}.lock", blocking=False).acquire()
    except Timeout:
        raise UserError(f"{session.stem} is already running. Close the other one.") from None
    except OSError as error:
        raise UserError(
            f"Cannot write to {folder} ({error.strerror}). Choose another folder with --data."
        ) from None
    with lock:
        yield TrialLog(folder, session, task_order)


class TrialLog:
    """Appends trials to the CSV and the flips file, and keeps the sidecar beside them."""

    def __init__(self, folder: Path, session: Session, task_order: str | None) -> None:
        self.session = session
        stem = _free_stem(folder, session)
        self.csv_path = folder / f"{stem}_data.csv"
        self.sidecar_path = folder / f"{stem}_data.json"
        self.flips_path = folder / f"{stem}_flips.bin"
        self.torn_path = folder / f"{stem}_torn.txt"
        self.rows: list[TextRow] = []
        self._sidecar: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "study": session.study.study,
            "task": session.study.task,
            "participant": session.participant,
            "session": session.number,
            "source": session.source,
            "task_order": task_order,
            "seed": session.study.seed,
            "planned_trials": len(session.task.trials),
            "transfer_curve": "measured" if session.rig.luminance else "sRGB",
            "flips_record": RECORD.descr,
            **session.design(),
            "runs": [],
        }
        self._sidecar["columns"] = list(self._text_rows(1, self._planned_rows(1), None)[0])
        if self.sidecar_path.exists():
            self._resume(Record.read(self.sidecar_path))
        elif self.csv_path.exists():
            raise UserError(
                f"{self.csv_path} exists without its .json file, so it cannot be resumed. "
                "Restore that file, or use a new session number."
            )
        self.check_space()

    @property
    def trials_done(self) -> int:
        return int(self.rows[-1]["trial"]) if self.rows else 0

    def remaining(self) -> list[int]:
        return remaining(len(self.session.task.trials), self.rows)

    def check_space(self) -> None:
        folder = self.csv_path.parent
        if (free_mb := shutil.disk_usage(folder).free / 1e6) < MIN_FREE_MB:
            raise UserError(
                f"{folder} has {free_mb:.0f} MB free, and a session needs {MIN_FREE_MB}. "
                "Free some space, or choose another folder with --data."
            )

    def begin(self, **facts: Any) -> None:
        """Note this run in the sidecar, and clear away what a crash left of an unfinished trial."""
        run = {
            "started": datetime.now(UTC).isoformat(),
            "first_trial": self.trials_done + 1,
            **facts,
            "versions": _versions(),
        }
        self._sidecar["runs"].append(run)
        draft = self.sidecar_path.with_suffix(".part")
        draft.unlink(missing_ok=True)
        _append(draft, (json.dumps(self._sidecar, indent=1) + "\n").encode())
        draft.replace(self.sidecar_path)
        if self.csv_path.exists():
            kept = whole_lines(self.csv_path)[: len(self.rows) + 1] if self.rows else []
            size = sum(map(len, kept))
            if torn := self.csv_path.read_bytes()[size:]:
                _append(self.torn_path, torn + b"\n")
            os.truncate(self.csv_path, size)
        if self.flips_path.exists():
            trials = np.fromfile(self.flips_path, RECORD)["trial"]
            kept_flips = np.count_nonzero((trials >= 1) & (trials <= self.trials_done))
            os.truncate(self.flips_path, int(kept_flips) * RECORD.itemsize)

    def add(self, *trials: tuple[int, list[Row], Flips | None]) -> None:
        """Put trials (planned number, rows, flips) on the disk, with all their rows at once."""
        text = io.StringIO()
        writer = csv.DictWriter(text, self._sidecar["columns"], lineterminator="\n")
        if not self.rows:
            writer.writeheader()
        for planned, rows, flips in trials:
            text_rows = self._text_rows(planned, rows, flips)
            writer.writerows(text_rows)
            self.rows += text_rows
            if flips:  # before the row, so that every row has its flips
                records = flips.records.copy()
                records["trial"] = self.trials_done
                _append(self.flips_path, records.tobytes())
        _append(self.csv_path, text.getvalue().encode())

    def _text_rows(self, planned: int, rows: list[Row], flips: Flips | None) -> list[TextRow]:
        about = self._sidecar
        before = {name: about[name] for name in ("study", "task", "participant", "session")}
        before |= {"trial": self.trials_done + 1, "source": about["source"]}
        if about["task_order"]:
            before["task_order"] = about["task_order"]
        after = {
            "frames": flips and flips.frames,
            "missed_refreshes": flips and flips.missed_refreshes,
            "planned_trial": planned,
            "planned_trials": about["planned_trials"],
        }
        return [{name: _cell(v) for name, v in (before | row | after).items()} for row in rows]

    def _planned_rows(self, planned: int) -> list[Row]:
        task = self.session.task
        return task.scene(task.trials[planned - 1]).rows(None)

    def _resume(self, earlier: Record) -> None:
        rows = earlier.rows
        if rows == []:
            return  # no trial was done, so nothing binds this run
        name = self.csv_path.name
        if rows is None:
            raise UserError(
                f"{name} was changed by another program, so it cannot be resumed. "
                "Restore the original, or use a new session number."
            )
        changed = _differences(earlier.sidecar, json.loads(json.dumps(self._sidecar)))
        if not changed:
            last = [row for row in rows if row["trial"] == rows[-1]["trial"]]
            if len(last) < len(self._planned_rows(int(last[0]["planned_trial"]))):
                rows = rows[: -len(last)]
        if not remaining(earlier["planned_trials"], rows):
            raise UserError(
                f"{name} is finished, and nothing is overwritten. "
                "Use another participant, session number or data folder."
            )
        if changed:
            causes = [key for key in changed if key != "schedule"] or changed
            raise UserError(
                f"{name} was begun with other settings ({', '.join(causes[:6])}). To resume, "
                f"restore them as {earlier.sidecar_path.name} records, or use a new session number."
            )
        self.rows = rows
        self._sidecar |= {"runs": earlier["runs"], "task_order": earlier["task_order"]}


def _free_stem(folder: Path, session: Session) -> str:
    """The plain name, unless a session of another source (say, a pilot) has it already."""
    plain, marked = session.stem, f"{session.stem}_source-{session.source}"
    sidecar = folder / f"{plain}_data.json"
    taken = sidecar.exists() and Record.read(sidecar)["source"] != session.source
    return marked if taken or (folder / f"{marked}_data.json").exists() else plain


def _differences(earlier: dict[str, Any], now: dict[str, Any], prefix: str = "") -> list[str]:
    """The dotted names of the settings that differ."""
    changed = []
    for key in sorted(earlier.keys() - MOVABLE - {"runs", "task_order"}):
        if isinstance(earlier[key], dict) and isinstance(now.get(key), dict):
            changed += _differences(earlier[key], now[key], f"{prefix}{key}.")
        elif earlier[key] != now.get(key):
            changed.append(prefix + key)
    return changed


def _cell(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.12g}"
    return "" if value is None else str(value)


def _append(path: Path, content: bytes) -> None:
    """Add all of `content` to the disk, or none of it."""
    size = path.stat().st_size if path.exists() else 0
    try:
        with path.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        with suppress(OSError):  # else the next run clears it away
            os.truncate(path, size)
        raise UserError(
            f"Cannot write {path} ({error.strerror}). All earlier trials are safe. "
            "Mend that, then run the same command to resume."
        ) from None


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "system": platform.platform()}
    for name in sorted(LIBRARIES):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
