import numpy as np
import pytest
from scipy.io import loadmat

from analysis.arrangement import resampling
from stimuli.geometry import geometry_of


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(resampling, "RESAMPLES", 300)


@pytest.fixture(scope="session")
def published_geometries(shared):
    """The geometries of Jozwik et al.'s (2022) sets A and B."""
    files = {name: shared / f"data/published-pairs/facepair_info_set_{name}.mat" for name in "AB"}
    return {
        name: np.array([geometry_of(pair.T) for pair in loadmat(file)["p"]])
        for name, file in files.items()
    }
