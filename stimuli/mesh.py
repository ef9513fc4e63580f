"""Operations on triangle meshes. Vertices lie along the last axis: positions are (3, N)."""

import numpy as np
from scipy import sparse


class Normals:
    """Unit vertex normals for any positions of one mesh."""

    def __init__(self, triangles: np.ndarray, vertices: int) -> None:
        def corner(index: int) -> sparse.csr_array:
            return _picker(triangles[:, index], vertices)

        self._edges = corner(1) - corner(0), corner(2) - corner(0)
        self._around = (corner(0) + corner(1) + corner(2)).T.tocsr()

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        (ax, ay, az), (bx, by, bz) = ([edge @ axis for axis in positions] for edge in self._edges)
        areas = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx
        normals = np.stack([self._around @ axis for axis in areas])
        return normals / np.sqrt((normals**2).sum(axis=0) + 1e-20)


def _picker(indices: np.ndarray, vertices: int) -> sparse.csr_array:
    """The matrix that picks these vertices."""
    count = len(indices)
    return sparse.csr_array(
        (np.ones(count, np.float32), indices, np.arange(count + 1)), shape=(count, vertices)
    )


def grid_triangles(rows: int, columns: int) -> np.ndarray:
    """Triangles over a row-major grid, counter-clockwise if x is the column and y the row."""
    index = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
