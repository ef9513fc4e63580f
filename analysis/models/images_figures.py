"""Two kinds of panel that both learning models draw."""

import numpy as np
from matplotlib.axes import Axes


def band(ax: Axes, x: np.ndarray, by_seed: np.ndarray, label: str, colour: str) -> None:
    """The mean of curves (seeds, len(x)), shaded ±1 SD."""
    mean, sd = by_seed.mean(axis=0), by_seed.std(axis=0, ddof=1)
    ax.fill_between(x, mean - sd, mean + sd, color=colour, alpha=0.2, linewidth=0)
    ax.plot(x, mean, color=colour, label=label)


def gallery(axes: np.ndarray, rows: dict[str, np.ndarray]) -> None:
    """A named row of grey images for each entry. Spare panels stay empty."""
    for ax in axes.flat:
        ax.set(xticks=[], yticks=[], frame_on=False)
    for row, (name, images) in zip(axes, rows.items(), strict=True):
        row[0].set_ylabel(name)
        for ax, image in zip(row, images, strict=False):
            ax.imshow(image, cmap="gray")
