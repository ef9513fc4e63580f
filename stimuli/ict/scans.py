"""Getting ICT-FaceKit's meshes, from their makers or a local copy, into one compact file."""

import hashlib
import json
import re
import shutil
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from stimuli.errors import UserError
from stimuli.storage import Arrays, folder, stored

COMMIT = "da5f95a607f5e6b37755b38d3385d7f2853732e5"
URL = f"https://raw.githubusercontent.com/ICT-VGL/ICT-FaceKit/{COMMIT}/FaceXModel/"
RETRIES = 2
CHECKSUMS = Path(__file__).with_name("checksums.txt")
MESHES = ["generic_neutral_mesh.obj", *(f"identity{index:03}.obj" for index in range(100))]
INDICES = "vertex_indices.json"
VERTICES, QUADS = 26_719, 25_836


def scans_name(path: Path | None) -> str:
    """The cache's name for these scans. A local copy gets a new one whenever its files change."""
    if path is None:
        return f"ict-{COMMIT[:12]}"
    stats = [(_model_folder(path) / name).stat() for name in [*MESHES, INDICES]]
    state = [(stat.st_size, stat.st_mtime_ns) for stat in stats]
    return f"ict-local-{hashlib.sha256(json.dumps(state).encode()).hexdigest()[:12]}"


def read_scans(path: Path | None) -> Arrays:
    """`meshes` (101, 3, N) in mm with the neutral one first, `quads` and 68 `landmarks`."""
    if path is not None:
        return _convert(_model_folder(path))
    downloads = folder() / "downloads" / scans_name(None)
    scans = stored(scans_name(None), lambda: _convert(_download(downloads)))
    shutil.rmtree(downloads, ignore_errors=True)
    return scans


def _model_folder(path: Path) -> Path:
    place = path / "FaceXModel" if (path / "FaceXModel").is_dir() else path
    absent = [name for name in [*MESHES, INDICES] if not (place / name).is_file()]
    if absent:
        raise UserError(
            f"{place} lacks {len(absent)} of ICT-FaceKit's files, such as {absent[0]}. Set `path` "
            "to a copy of github.com/ICT-VGL/ICT-FaceKit, or leave it out to download the files."
        )
    return place


def _download(place: Path) -> Path:
    """Fetch and check every file. Those from an interrupted download are kept."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    files = pooch.create(place, URL, retry_if_failed=RETRIES)
    files.load_registry(CHECKSUMS)
    for name in track(
        files.registry_files, "Downloading ICT-FaceKit (260 MB)", console=Console(stderr=True)
    ):
        try:
            files.fetch(name)
        except (ValueError, OSError) as error:
            cause = (
                "it arrived damaged"
                if type(error) is ValueError
                else f"no network, server or disk space: {type(error).__name__}"
            )
            raise UserError(
                f"Could not download {URL}{name} ({cause}). Try again, or copy "
                "github.com/ICT-VGL/ICT-FaceKit to this computer and give its folder as `path` "
                "in the config's `faces` settings."
            ) from error
    return place


def _convert(place: Path) -> Arrays:
    try:
        indices = json.loads((place / INDICES).read_bytes())
        landmarks = np.array(indices["idx_to_landmark_verts"], np.int32).reshape(68)
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{place / INDICES} is damaged. Copy it again.") from error
    # The skin has only quads. The triangles, which this skips, are in parts that are not drawn.
    quads = re.findall(rb"\nf" + rb" (\d+)\S*" * 4, (place / MESHES[0]).read_bytes())
    if len(quads) != QUADS:
        raise UserError(f"{place / MESHES[0]} does not hold the whole mesh. Copy it again.")
    return {
        "meshes": np.stack([_vertices_mm(place / name) for name in MESHES]),
        "quads": np.array(quads).astype(np.int32) - 1,
        "landmarks": landmarks,
    }


def _vertices_mm(file: Path) -> np.ndarray:
    lines = re.findall(rb"\nv ([^\n]*)", file.read_bytes())
    try:
        return 10 * np.loadtxt(lines or ["0"], np.float32).reshape(VERTICES, 3).T
    except ValueError as error:
        raise UserError(
            f"{file} does not hold the mesh's {VERTICES} vertices. Copy it again."
        ) from error
