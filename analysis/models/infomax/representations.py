"""Eigenfaces, Oja's rule, and infomax ICA in both architectures (Bartlett, section 4).

Images are rows of pixels.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from picard import picard
from sklearn.decomposition import PCA

SAMPLED_PIXELS = 3000  # architecture I's observations; neighbouring pixels add little but time
MAX_ITERATIONS = 1000
OJA_STAGES, OJA_UPDATES = 20, 150  # the rate falls after each stage


@dataclass(frozen=True)
class Eigenfaces:
    """The mean image, and orthonormal axes (components, pixels) with the SD along each."""

    mean: np.ndarray
    axes: np.ndarray
    sd: np.ndarray

    @classmethod
    def of(cls, images: np.ndarray, components: int) -> "Eigenfaces":
        """The leading components. There are fewer if the images do not vary in that many ways."""
        solver = "full" if len(images) <= 1000 else "randomized"
        with np.errstate(invalid="ignore"):  # identical images have no variance to share out
            pca = PCA(min(components, *images.shape), svd_solver=solver, random_state=0).fit(images)
        sd = np.sqrt(pca.explained_variance_)
        real = sd > 1e-5 * np.linalg.norm(pca.mean_)  # the rest is rounding error
        return cls(pca.mean_, pca.components_[real], sd[real])

    def code(self, images: np.ndarray) -> np.ndarray:
        """The images' coordinates (n, components)."""
        return ((images - self.mean) @ self.axes.T).astype(float)


@dataclass(frozen=True)
class Ica:
    """`eigenface coordinates @ recode` is the ICA code."""

    recode: np.ndarray
    converged: bool

    def basis(self, eigenfaces: Eigenfaces) -> np.ndarray:
        """The basis images (components, pixels) that the code weights."""
        return np.linalg.inv(self.recode) @ eigenfaces.axes


def architecture_1(eigenfaces: Eigenfaces, rng: np.random.Generator) -> Ica:
    """Independent basis images: pixels are the observations."""
    count = max(SAMPLED_PIXELS, 30 * len(eigenfaces.axes))
    sample = rng.permutation(eigenfaces.axes, axis=1)[:, :count]
    complete = np.linalg.matrix_rank(sample) == len(sample)  # or it missed a tiny feature
    unmixing, converged = infomax(sample if complete else eigenfaces.axes, rng)
    return Ica(np.linalg.inv(unmixing), converged)


def architecture_2(coordinates: np.ndarray, rng: np.random.Generator) -> Ica:
    """A factorial code: images, as eigenface coordinates (n, components), are the observations."""
    unmixing, converged = infomax(coordinates.T, rng)
    return Ica(unmixing.T, converged)


class Logistic:
    """The source density of Bell and Sejnowski's rule. Picard's default is 1/cosh instead.

    Single precision is ample for our tolerance, and saves a third of the time.
    """

    def log_lik(self, sources: np.ndarray) -> np.ndarray:
        """Minus the log density, which is what Picard means by this name."""
        size = np.abs(sources, dtype=np.float32)
        return (size + 2 * np.log(1 + np.exp(-size))).astype(float)

    def score_and_der(self, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        score = np.tanh(sources.astype(np.float32) / 2)
        return score, (1 - score**2) / 2


def infomax(signals: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, bool]:
    """The matrix W that maximises the entropy of logistic(W·x) (eq. 4), and whether it converged.

    `signals` is (variables, observations). They are not centred, and W is not held to a rotation.
    """
    # On each entry of the relative gradient, whose sampling error is about 0.02. With few entries
    # it must be tighter, or a start near a saddle point would pass for the solution.
    tolerance = np.clip(len(signals) / 16_000, 0.001, 0.005)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # we return that instead
        whitening, unmixing, sources = picard(
            signals.astype(float),
            fun=Logistic(),
            check_fun=False,
            centering=False,
            ortho=False,
            extended=False,
            tol=tolerance,
            max_iter=MAX_ITERATIONS,
            lambda_min=0.1,  # a firmer floor under the Hessian spares most failed steps on faces
            random_state=int(rng.integers(2**32)),
        )
    gradient = Logistic().score_and_der(sources)[0] @ sources.T / sources.shape[1]
    return unmixing @ whitening, np.abs(gradient - np.eye(len(sources))).max() < tolerance


def oja(images: np.ndarray, neurons: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Weights (neurons, pixels) after each stage, as Oja's rule learns from one image at a time.

    Δw = η·y·(x − y·w). Each later neuron learns from what the earlier ones leave of x.
    """
    centred = images - images.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1).max()  # keeps the rule stable at any contrast
    weights = rng.standard_normal((neurons, images.shape[1])).astype(images.dtype)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    so_far = np.tri(neurons, dtype=images.dtype)
    for rate in np.geomspace(0.6, 0.03, OJA_STAGES).tolist():
        for image in centred[rng.integers(len(images), size=OJA_UPDATES)]:
            output = weights @ image
            weights += (rate * output)[:, None] * (image - (so_far * output) @ weights)
        yield weights.copy()
