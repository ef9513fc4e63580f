"""Recognising people in new images by their nearest neighbour (Bartlett, section 4)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from analysis.models.images import People, from_rgb
from analysis.trials.selection import listed
from stimuli.errors import UserError
from stimuli.models import load_model
from stimuli.render import render_faces
from stimuli.seeds import stream
from stimuli.settings import Faces

IMAGE_PX = 128  # larger images are scaled down to this
METRICS = ("euclidean", "cosine")
PEOPLE, VIEWS_EACH, VIEWS = 50, 10, 25
RENDERED_PX = (80, 96)


@dataclass(frozen=True)
class Split:
    """Images as rows of pixels, each one's person, and which of them are for training."""

    images: np.ndarray
    person: np.ndarray
    training: np.ndarray
    shape: tuple[int, int]
    warnings: list[str]


def rendered_people(faces: Faces) -> People:
    """50 random faces, each in its own 10 of 25 random poses and lights."""
    rng = stream("infomax", "people")
    coefficients = rng.standard_normal((PEOPLE, load_model(faces).dimensions))
    views = np.stack([rng.choice(VIEWS, VIEWS_EACH, replace=False) for _ in range(PEOPLE)])
    pixels = np.empty((PEOPLE, VIEWS_EACH, *RENDERED_PX[::-1]), np.float32)
    for view in np.unique(views):
        changed = {
            "yaw_deg": rng.uniform(-15, 15),
            "pitch_deg": rng.uniform(-8, 8),
            "light_azimuth_deg": rng.uniform(-45, 45),
            "light_elevation_deg": rng.uniform(0, 40),
        }
        who, which = np.nonzero(views == view)
        images = render_faces(faces.model_copy(update=changed), coefficients[who], RENDERED_PX)
        pixels[who, which] = from_rgb(images, IMAGE_PX)
    person = np.repeat(np.arange(PEOPLE), VIEWS_EACH)
    names = [str(number + 1) for number in range(PEOPLE)]
    return People(pixels.reshape(-1, *pixels.shape[2:]), person, names, [])


def split(people: People, train: int | None) -> Split:
    """Train on each person's first `train` images: by default, half of the median number."""
    counts = np.bincount(people.person)
    train = train or max(1, int(np.median(counts)) // 2)
    if counts.max() <= train:
        raise UserError(
            f"Training on each person's first {train} leaves no image to test, as nobody has more "
            f"than {counts.max()}. Add images, or lower --train."
        )
    untested = [name for name, count in zip(people.names, counts, strict=True) if count <= train]
    warnings = [f"Learnt, but with no image left to test: {listed(untested)}."] if untested else []
    training = np.concatenate([np.arange(count) < train for count in counts])
    count, height, width = people.pixels.shape
    return Split(
        people.pixels.reshape(count, -1),
        people.person,
        training,
        (height, width),
        [*people.warnings, *warnings],
    )


def distances(code: np.ndarray, training: np.ndarray, metric: str) -> np.ndarray:
    """(test images, training images). A code of all zeros is at right angles to every other."""
    return np.nan_to_num(cdist(code[~training], code[training], metric), nan=1)


def discriminability(code: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Each component's variance between people over its variance within them."""
    means = pd.DataFrame(code).groupby(person).transform("mean").to_numpy()
    return means.var(axis=0) / np.maximum((code - means).var(axis=0), 1e-30)


def most_discriminating(code: np.ndarray, data: Split) -> np.ndarray:
    """The better half of the components, as judged on the training images alone."""
    ratio = discriminability(code[data.training], data.person[data.training])
    return code[:, np.argsort(-ratio)[: (len(ratio) + 1) // 2]]


def recognise(codes: dict[str, np.ndarray], data: Split, seed: int) -> pd.DataFrame:
    """For each representation, metric and tested person: images `tested` and `correct`.

    `codes` holds (images, components) by name. Each also gets a `-selected` form if people have
    several training images. `ica-combined` sums the cosines of `ica-1` and `ica-2`.
    """
    known, truth = data.person[data.training], data.person[~data.training]
    variants = {"": codes}
    if len(known) > len(set(known)):
        variants["-selected"] = {name: most_discriminating(c, data) for name, c in codes.items()}
    tables = []
    for suffix, variant in variants.items():
        found = {
            (name, metric, code.shape[1]): distances(code, data.training, metric)
            for name, code in variant.items()
            for metric in METRICS
        }
        size = variant["ica-1"].shape[1]
        first, second = (found[name, "cosine", size] for name in ("ica-1", "ica-2"))
        found["ica-combined", "cosine", 2 * size] = first + second
        for (name, metric, components), distance in found.items():
            correct = pd.Series(known[distance.argmin(axis=1)] == truth).groupby(truth)
            tables.append(
                correct.agg(tested="size", correct="sum")
                .reset_index(names="person")
                .assign(representation=name + suffix, metric=metric, components=components)
            )
    return pd.concat(tables, ignore_index=True).assign(seed=seed)


def accuracy_table(scores: pd.DataFrame) -> pd.DataFrame:
    """The share of test images recognised: its mean over seeds as `accuracy`, and its `sd`."""
    keys = ["representation", "metric", "components"]
    totals = scores.groupby([*keys, "seed"], sort=False)[["correct", "tested"]].sum()
    by_row = totals.assign(share=totals["correct"] / totals["tested"]).groupby(keys, sort=False)
    return by_row.agg(
        accuracy=("share", "mean"), sd=("share", "std"), test_images=("tested", "first")
    ).reset_index()
