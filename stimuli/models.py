"""Finding the face model that a config names."""

from functools import lru_cache
from pathlib import Path

from stimuli.errors import UserError
from stimuli.morphable import FaceModel
from stimuli.settings import Faces
from stimuli.storage import Arrays, source_digest, stored

PAINTER = "paint/*.py", "mesh.py", "morphable.py", "seeds.py"


def load_model(faces: Faces) -> FaceModel:
    """The model of these settings, never another in its place. Quick when called again."""
    loader = {"builtin": _builtin, "ict": _ict, "bfm": _bfm}[faces.model]
    return loader(faces.path and faces.path.expanduser())


@lru_cache(maxsize=1)
def _builtin(path: Path | None) -> FaceModel:
    if path is not None:
        raise UserError(
            "The builtin model takes no `path`. Remove it, or name ict or bfm as the model."
        )

    def make() -> Arrays:
        from stimuli.builtin.model import build

        return build().arrays()

    return FaceModel.painted(
        stored(f"builtin-{source_digest('builtin/*.py', *PAINTER)[:12]}", make)
    )


@lru_cache(maxsize=1)
def _ict(path: Path | None) -> FaceModel:
    from stimuli.ict.scans import read_scans, scans_name

    def make() -> Arrays:
        from stimuli.ict.model import build

        return build(read_scans(path)).arrays()

    return FaceModel.painted(
        stored(f"{scans_name(path)}-{source_digest('ict/*.py', *PAINTER)[:12]}", make)
    )


@lru_cache(maxsize=1)
def _bfm(path: Path | None) -> FaceModel:
    from stimuli.bfm import read_bfm

    if path is None:
        raise UserError(
            "The bfm model needs `path`: your copy of 01_MorphableModel.mat (2009) or of a "
            "2017 or 2019 .h5 file, which the University of Basel gives out under its licence."
        )
    return read_bfm(path)
