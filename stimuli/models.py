"""Finding the face model that a config names."""

from functools import lru_cache
from pathlib import Path

from stimuli import builtin
from stimuli.errors import UserError
from stimuli.morphable import FaceModel
from stimuli.settings import Faces


def load_model(faces: Faces) -> FaceModel:
    """The model of these settings, never another in its place. Quick when called again."""
    return _load(faces.model, faces.path)


@lru_cache(maxsize=2)
def _load(name: str, path: Path | None) -> FaceModel:
    if name != "builtin":
        raise UserError(f"The {name} model is not available yet.")
    return builtin.load()
