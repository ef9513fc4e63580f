"""Two kinds of panel that both learning models draw."""

import numpy as np
from matplotlib.axes import Axes


def band(ax: Axes, x: np.ndarray, by_seed: np.ndarray, label: str, colour: str) -> None:
    """The mean of curves (seeds, len(x)), shaded ±1 SD."""
    mean, sd = by_seed.mean(axis=0), by_seed.std(axis=0, ddof=1)
    ax.fill_between(x, mean - sd, mean + sd, color=colour, alpha=0.2, linewidth=0)
    ax.plot(x, mean, color=colour, label=label)


def gallery(axes: np.ndarray, rows: dict[str, np.ndarray]) -> None:
    """A named row of grey images for each entry. Spare panels stay empty.

    An image runs from black at 0 to white at 1, unless it has negative values: then 0 is mid-grey.
    """
    for ax in axes.flat:
        ax.set(xticks=[], yticks=[], frame_on=False)
    for row, (name, images) in zip(axes, rows.items(), strict=True):
        row[0].set_ylabel(name)
        for ax, image in zip(row, images, strict=False):
            peak = np.abs(image).max()
            low, high = (-peak, peak) if image.min() < 0 else (0, 1)
            ax.imshow(image, cmap="gray", vmin=low, vmax=high)
