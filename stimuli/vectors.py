"""A study's own face vectors, read from a file."""

import csv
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
    delimiter = next((mark for mark in "\t;" if mark in "".join(lines[-5:])), ",")
    rows = {
        line: [cell.strip() for cell in row]
        for line, row in enumerate(csv.reader(lines, delimiter=delimiter), 1)
        if sum(bool(cell.strip()) for cell in row) > 1  # not an empty row or a title
    }
    if not rows:
        raise ValueError("it has no rows of coefficients.")
    first_line, first = next(iter(rows.items()))
    columns = [index for index, cell in enumerate(first) if cell]
    if not any(re.fullmatch(r"[-+−.,\deE]+", first[index]) for index in columns):
        columns = _coefficient_columns(rows.pop(first_line))
    width = max(index for index, cell in enumerate(first) if cell) + 1
    return np.array([_numbers(row, columns, width, line) for line, row in rows.items()])


def _coefficient_columns(header: list[str]) -> list[int]:
    """Where the coefficients are; in the order of their numbers if all are named like c1, c2."""
    names = {index: name for index, name in enumerate(header) if name.lower() not in LABELS}
    if all(re.fullmatch(r"[cC]\d+", name) for name in names.values()):
        return sorted(names, key=lambda index: int(names[index][1:]))
    return list(names)


def _numbers(row: list[str], columns: list[int], width: int, line: int) -> list[float]:
    if len(row) < width or any(row[width:]):
        raise ValueError(f"line {line} does not have the {width} columns of the first row.")
    numbers = []
    for index in columns:
        try:
            numbers.append(float(row[index].replace(",", ".").replace("−", "-")))
        except ValueError:
            place = f"line {line}, column {index + 1}"
            raise ValueError(f"{place} holds {row[index][:40]!r}, not a number.") from None
    return numbers
