"""A study's own face vectors, read from a file."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from stimuli.errors import UserError

MAX_FILE_BYTES = 100_000_000  # the published set of 232 pairs takes 1.4 MB
MAX_COEFFICIENT = 1000  # standard deviations; the published pairs stay below 10
LABELS = {"", "name", "pair", "face"}  # CSV columns that hold no coefficient


def read_pairs(path: Path, dimensions: int) -> np.ndarray:
    """Face pairs (n, 2, dimensions), in standard deviations, from a .mat, .npy or .csv file.

    An array is (pairs, 2, dimensions), or (pairs, dimensions, 2) like the published `p`.
    A table has one face a row, and each two rows are a pair.
    """
    readers = {".mat": _read_mat, ".npy": _read_npy, ".csv": _read_csv}
    if not path.is_file():
        raise UserError(f"There is no file of face vectors at {path}. Check the path.")
    if path.suffix.lower() not in readers:
        raise UserError(f"{path}: face vectors must be in a .mat, .npy or .csv file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB for vectors.")
    try:
        values = readers[path.suffix.lower()](path)
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    except (ValueError, EOFError, OSError, csv.Error) as error:
        raise UserError(f"{path} cannot be read as face vectors: {error}") from error
    if values.dtype.kind not in "fiu" or not (np.abs(values) <= MAX_COEFFICIENT).all():
        raise UserError(
            f"{path}: every coefficient must be a number of standard deviations, "
            f"from −{MAX_COEFFICIENT} to {MAX_COEFFICIENT}."
        )
    pairs = _as_pairs(values.astype(float), path)
    if pairs.shape[2] != dimensions:
        raise UserError(
            f"{path} has {pairs.shape[2]} coefficients a face, but the face model has {dimensions} "
            "dimensions. Use the model that they were made for (398 is the Basel model, bfm)."
        )
    return pairs


def _as_pairs(values: np.ndarray, path: Path) -> np.ndarray:
    if values.size and values.ndim == 2 and len(values) % 2 == 0:
        return values.reshape(-1, 2, values.shape[1])
    if values.size and values.ndim == 3 and 2 in values.shape[1:]:
        return values if values.shape[1] == 2 else values.transpose(0, 2, 1)
    raise UserError(
        f"{path} holds numbers of shape {values.shape}, which are not pairs. Give two rows "
        "for each pair, or an array of pairs × 2 × coefficients or pairs × coefficients × 2."
    )


def _read_npy(path: Path) -> np.ndarray:
    return np.array(np.lib.format.open_memmap(path, mode="r"))


def _read_mat(path: Path) -> np.ndarray:
    from stimuli.matlab import read_variables

    variables = read_variables(path)
    if "p" not in variables and len(variables) != 1:
        raise ValueError(f"name the pairs `p`. Its variables are: {', '.join(variables)}.")
    return np.asarray(variables["p"] if "p" in variables else next(iter(variables.values())))


def _read_csv(path: Path) -> np.ndarray:
    lines = path.read_text("utf-8-sig").splitlines()
    rows = {
        line: [cell.strip() for cell in row]
        for line, row in enumerate(csv.reader(lines, delimiter=_delimiter(lines)), 1)
        if sum(bool(cell.strip()) for cell in row) > 1  # not an empty row or a title
    }
    if len(rows) < 2:
        raise ValueError("it has fewer than two rows of coefficients.")
    first_line, first = next(iter(rows.items()))
    width = max(index for index, cell in enumerate(first) if cell) + 1
    for line, row in rows.items():
        if len(row) < width or any(row[width:]):
            raise ValueError(f"line {line} does not have the {width} columns of line {first_line}.")
    columns = [index for index in range(width) if any(row[index] for row in rows.values())]
    if _is_header(first):
        names = [name.lower() for name in rows.pop(first_line)]
        columns = _coefficient_columns({index: names[index] for index in columns})
        if "pair" in names:
            _check_neighbours({line: row[names.index("pair")] for line, row in rows.items()})
    return np.array([_numbers(row, columns, line) for line, row in rows.items()])


def _delimiter(lines: list[str]) -> str:
    """Tabs or semicolons where they part most numbers, which may then have decimal commas."""
    text = "".join(lines[-20:])
    return next((mark for mark in "\t;" if 3 * text.count(mark) > text.count(",")), ",")


def _is_header(row: list[str]) -> bool:
    """Whether the cells are all names, or count from 0 as the columns of a data frame do."""
    cells = [cell for cell in row if cell]
    counts = cells == [str(index) for index in range(len(cells))]
    return counts or not any(re.fullmatch(r"[-+−]?[.,]?\d[-+.,\deE]*", cell) for cell in cells)


def _coefficient_columns(names: dict[int, str]) -> list[int]:
    """The columns named c1, c2 and so on, in that order; failing those, all but the labels."""
    numbered = [index for index, name in names.items() if re.fullmatch(r"c\d+", name)]
    others = [index for index, name in names.items() if name not in LABELS]
    return sorted(numbered, key=lambda index: int(names[index][1:])) or others


def _check_neighbours(pair_by_line: dict[int, str]) -> None:
    lines = list(pair_by_line)
    for one, other in zip(lines[::2], lines[1::2], strict=False):
        if pair_by_line[one] != pair_by_line[other]:
            raise ValueError(
                f"lines {one} and {other} belong to different pairs. Sort the rows by pair."
            )


def _numbers(row: list[str], columns: list[int], line: int) -> list[float]:
    numbers = []
    for index in columns:
        try:
            number = float(row[index].replace(",", ".").replace("−", "-"))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            place = f"line {line}, column {index + 1}"
            raise ValueError(f"{place} holds {row[index][:40]!r}, not a number.")
        numbers.append(number)
    return numbers
