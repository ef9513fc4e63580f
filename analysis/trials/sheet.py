"""A CSV file as people save it: any separator, a title above the header, blank rows."""

import csv
import difflib
import re
import statistics
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import compress, islice
from pathlib import Path
from typing import Self

import pandas as pd

from analysis.trials.cells import Column, Value
from stimuli.errors import UserError

MAX_FILE_MB = 100
HEADER_LINES = 50  # how far down the header may be
_SEPARATORS = ",;\t|"
_DTYPES = {"text": "str", "number": "float64", "whole": "float64", "truth": "boolean"}


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """A column name without its case, spaces and punctuation: `Weight A` is `weight_a`."""
    return re.sub(r"[\W_]", "", name.lower())


@dataclass(frozen=True)
class Header:
    """The line of a file that names its columns."""

    line: int
    separator: str
    names: tuple[str, ...]

    @cached_property
    def keys(self) -> list[str]:
        return [key(name) for name in self.names]

    def resembling(self, name: str, known: Collection[str], cutoff: float = 0.7) -> str | None:
        """The heading that may be a misspelling of `name`, among those that are not `known`."""
        known_keys = set(map(key, known))
        strangers = {key(text): text for text in self.names if key(text) not in known_keys}
        close = difflib.get_close_matches(key(name), strangers, n=1, cutoff=cutoff)
        return strangers[close[0]].strip() if close else None


def find_header(path: Path, names: Collection[str]) -> Header:
    """The line near the top, and the separator, that give the most of these column names."""
    wanted = set(map(key, names))
    best, most = Header(1, ",", ()), 0
    for number, line in enumerate(islice(_lines(path, 100_000), HEADER_LINES), start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if (found := len(wanted.intersection(map(key, cells)))) > most:
                best, most = Header(number, separator, tuple(cells)), found
        if most >= min(len(wanted), 6):
            break
    return best


def _lines(path: Path, longest: int) -> Iterator[str]:
    # Bytes that are not UTF-8 matter only in a cell that is used, which then refuses them.
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        while line := file.readline(longest):
            if "\0" in line:
                raise UserError(
                    f"{path} is not UTF-8 text. Save it as CSV UTF-8, or move it away. If a power "
                    "cut left null bytes at its end, delete those in a text editor."
                )
            yield line


@dataclass(frozen=True)
class Sheet:
    """The rows below a header, still as text, each with its line number."""

    path: Path
    header: Header
    rows: list[list[str]]
    lines: list[int]
    torn: bool  # the last row stops short, with no line end, as when a crash cuts a write

    @classmethod
    def read(cls, path: Path, header: Header) -> Self:
        if path.stat().st_size > MAX_FILE_MB * 1e6:
            raise UserError(f"{path} is over the limit of {MAX_FILE_MB} MB. Split it.")
        text = list(_lines(path, -1))
        rows = dict(_rows(path, text, header))
        width, torn = len(header.names), False
        uneven = {line: row for line, row in rows.items() if len(row) != width}
        usual = _usual_width(list(rows.values())[:-1], width) if uneven else width
        for line, row in uneven.items():
            if len(row) < usual and line == len(text) and not text[-1].endswith(("\n", "\r")):
                torn = True
            elif len(row) < usual or "".join(row[width:]).strip():
                raise UserError(
                    f"{path}, line {line}: {len(row)} cells under {width} headings. Give each "
                    f"column one cell, with quotes around any that holds {header.separator!r}."
                )
            row += [""] * (width - len(row))
        return cls(path, header, list(rows.values()), list(rows), torn)

    def where(self, keep: Sequence[bool]) -> Self:
        """The sheet with only these rows."""
        return replace(
            self, rows=list(compress(self.rows, keep)), lines=list(compress(self.lines, keep))
        )

    def values(self, columns: Sequence[Column]) -> dict[str, list[Value]]:
        """Each column's checked values, with None throughout for an absent optional column."""
        self.require(columns)
        cells = {column: self._cells(column.name) for column in columns}
        values = {column.name: self._checked(column, texts) for column, texts in cells.items()}
        self._check_decimal_mark(cells)
        return values

    def require(self, columns: Sequence[Column]) -> None:
        """Refuse a header that lacks a required column, or holds any column twice."""
        counts = Counter(self.header.keys)
        place = f"{self.path}, line {self.header.line}"
        for column in columns:
            if counts[key(column.name)] > 1:
                raise UserError(f"{place}: two columns are named {column.name}. Delete one.")
            if column.required and not counts[key(column.name)]:
                close = self.header.resembling(column.name, [other.name for other in columns])
                remedy = f"Is {close!r} meant? Rename it." if close else "Add it, or rename one."
                raise UserError(f"{place}: there is no column {column.name}. {remedy}")

    @cached_property
    def _columns(self) -> dict[str, tuple[str, ...]]:
        return dict(zip(self.header.keys, zip(*self.rows, strict=False), strict=False))

    def _cells(self, name: str) -> tuple[str, ...]:
        return self._columns.get(key(name), ("",) * len(self.rows))

    def _checked(self, column: Column, texts: tuple[str, ...]) -> list[Value]:
        values: list[Value] = []
        try:
            values.extend(map(_remembering(column), texts))
        except ValueError as error:  # `values` has all that came before the fault
            raise self._fault(column, texts[len(values)], str(error)) from None
        return values

    def _fault(self, column: Column, text: str, complaint: str) -> UserError:
        line = self.lines[self._cells(column.name).index(text)]
        shown = repr(text if len(text) <= 40 else text[:40] + "…") if text.strip() else "the cell"
        return UserError(f"{self.path}, line {line}, column {column.name}: {shown} {complaint}.")

    def _check_decimal_mark(self, cells: dict[Column, tuple[str, ...]]) -> None:
        """Where points and commas both occur, 1,250 or 1.250 could mean either 1.25 or 1250."""
        numbers = {c: texts for c, texts in cells.items() if c.kind in ("number", "whole")}
        everything = "".join("".join(texts) for texts in numbers.values())
        if "," in everything and "." in everything:
            rarer = min(",.", key=everything.count)
            column, text = next((c, t) for c, texts in numbers.items() for t in texts if rarer in t)
            raise self._fault(
                column,
                text,
                "is ambiguous, as this file's numbers hold both points and commas. "
                "Use one decimal mark and no thousands mark",
            )


@lru_cache(maxsize=64)
def _remembering(column: Column) -> Callable[[str], Value]:
    """The column's `value`, made quick: most texts recur all down a column, and in every file."""
    return lru_cache(maxsize=4096)(column.value)


def _rows(path: Path, text: list[str], header: Header) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row below the header that is not blank."""
    reader = csv.reader(
        text[header.line :], delimiter=header.separator, skipinitialspace=True, strict=True
    )
    line, second = header.line + 1, list(header.names[1:2])
    try:
        for row in reader:
            # Files that were joined end to end repeat their header.
            repeated = row[1:2] == second and list(map(key, row)) == header.keys
            if not repeated and "".join(row).strip():
                yield line, row
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}. Check the quotation marks.") from None


def _usual_width(rows: list[list[str]], width: int) -> int:
    """How many columns most rows fill. A row with fewer has lost a cell, which shifts the rest."""
    filled = [max(i for i, cell in enumerate(row, start=1) if cell.strip()) for row in rows]
    return min(statistics.median_low(filled or [width]), width)


def frame(values: dict[str, list[Value]], columns: Sequence[Column]) -> pd.DataFrame:
    """Values as a table: text as str, numbers as floats, truths as nullable booleans."""
    return pd.DataFrame({c.name: pd.array(values[c.name], dtype=_DTYPES[c.kind]) for c in columns})


def read_table(path: Path, columns: Sequence[Column]) -> pd.DataFrame:
    """These columns of any user's CSV file, indexed by line number. Empty cells are missing values.

        read_table(path, [Column("pair", "text"), Column("distance", low=0)])

    A fault is a UserError that names the file, line and column. To learn which other columns a
    file has, see `find_header(path, names).names`.
    """
    header = find_header(path, [column.name for column in columns])
    if not header.names:
        needed = ", ".join(column.name for column in columns if column.required)
        raise UserError(f"{path} has no header. Its first row should name the columns: {needed}.")
    sheet = Sheet.read(path, header)
    if sheet.torn:
        raise UserError(f"{path}, line {sheet.lines[-1]} is cut short. Complete it, or delete it.")
    return frame(sheet.values(columns), columns).set_axis(pd.Index(sheet.lines, name="line"))
