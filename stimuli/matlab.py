"""Reading MATLAB files."""

from pathlib import Path

import numpy as np
from scipy.io import loadmat

from stimuli.errors import UserError


def read_variables(path: Path) -> dict[str, np.ndarray]:
    """The variables of a .mat file, by name."""
    try:
        variables = loadmat(path, appendmat=False)
    except Exception as error:  # SciPy raises half a dozen kinds on a damaged file
        raise UserError(
            f"{path} is not a readable MATLAB file ({error}). Check that it is complete, "
            "and that it was saved as version 7 or earlier (save -v7)."
        ) from error
    return {name: value for name, value in variables.items() if not name.startswith("__")}
