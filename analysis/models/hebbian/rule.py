"""The competitive Hebbian rule of Wallis (2013), run on many pools of neurons at once.

Weights are (..., neurons, inputs). The leading axes hold independent pools: seeds, conditions,
or the patches of an image.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

KAPPA = 0.3
INHIBITORS = 10  # only the most active neurons inhibit the others


@dataclass(frozen=True)
class Rule:
    """The paper's r, α and h. With `excitation`, a pool is a square sheet, row by row.

    The paper gates learning by the rank of the activation γ, which lateral excitation cannot
    change. `rank_output` gates it by the rank of the excited output y instead.
    """

    rate: float
    alpha: float
    excitation: float = 0.0
    rank_output: bool = False


def random_weights(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Positive weight vectors of unit length, along the last axis."""
    weights = rng.random(shape)
    return weights / np.linalg.norm(weights, axis=-1, keepdims=True)


def shuffled_epochs(count: int, epochs: int, rngs: Sequence[np.random.Generator]) -> np.ndarray:
    """For each generator, an order (count × epochs) that shows every example once an epoch."""
    in_order = np.tile(np.arange(count), (epochs, 1))
    return np.stack([rng.permuted(in_order, axis=1).ravel() for rng in rngs])


def adjacency(neurons: int) -> np.ndarray:
    """Which neurons of a square sheet touch, by an edge or a corner: (neurons, neurons)."""
    places = np.stack(np.divmod(np.arange(neurons), round(neurons**0.5)), axis=-1)
    return np.abs(places[:, None] - places).max(axis=-1) == 1


def respond(weights: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """Outputs y (..., examples, neurons) for inputs (..., examples, inputs), without excitation."""
    activation = examples @ weights.mT
    inhibition = _inhibition(activation, _ranks(activation))
    return (activation - inhibition) / _scale(activation, inhibition)


def inhibited(activation: np.ndarray) -> np.ndarray:
    """γ − κ·γ_av: the output before it is scaled to the pool's most active neuron."""
    return activation - _inhibition(activation, _ranks(activation))


def train(weights: np.ndarray, examples: np.ndarray, order: np.ndarray, rule: Rule) -> np.ndarray:
    """The weights after one update per example shown.

    `weights` is (runs, ..., neurons, inputs) and `examples` is (runs, count, ..., inputs).
    Run i is shown `examples[i, order[i]]` in turn.
    """
    neurons, inputs = weights.shape[-2:]
    # NumPy's inner loop follows memory, so the longer of the two axes should lie along it.
    weights = weights.copy() if inputs > neurons else weights.mT.copy().mT
    change = np.empty_like(weights)
    rate_by_rank = (rule.rate * np.linspace(1, 0, neurons) ** rule.alpha).astype(weights.dtype)
    touching = adjacency(neurons)
    neighbour_mean = touching / touching.sum(axis=0)
    runs = np.arange(len(weights))
    for shown in order.T:
        example = examples[runs, shown]
        activation = (weights @ example[..., None])[..., 0]
        ranks = _ranks(activation)
        inhibition = _inhibition(activation, ranks)
        output = activation - inhibition
        if rule.excitation:
            output += rule.excitation * (activation @ neighbour_mean - inhibition)
        output /= _scale(activation, inhibition)
        rate = rate_by_rank[_ranks(output) if rule.rank_output else ranks]
        # ε = μ·y·x + (1 − μ)·w, divided through by 1 − μ, which the normalisation undoes.
        np.einsum("...n,...k->...nk", rate * output / (1 - rate), example, out=change)
        weights += change
        if output.min() < 0:
            np.maximum(weights, 0, out=weights)
        weights /= np.sqrt(np.einsum("...k,...k->...", weights, weights))[..., None]
    return weights


def _ranks(values: np.ndarray) -> np.ndarray:
    """0 for the largest value along the last axis, 1 for the next, and so on. Ties go in order."""
    order = np.argsort(-values, kind="stable").reshape(-1, values.shape[-1])
    ranks = np.empty_like(order)
    ranks[np.arange(len(order))[:, None], order] = np.arange(order.shape[1])
    return ranks.reshape(values.shape)


def _inhibition(activation: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """κ·γ_av, where γ_av is the mean of the ten most active neurons, less the neuron itself."""
    inhibits = (ranks < INHIBITORS).astype(activation.dtype)
    own = activation * inhibits
    others = min(activation.shape[-1], INHIBITORS) - inhibits
    return KAPPA * (own.sum(axis=-1, keepdims=True) - own) / others


def _scale(activation: np.ndarray, inhibition: np.ndarray) -> np.ndarray:
    """γ_max − κ·γ_av. A blank input would make it 0; the floor leaves that pool silent."""
    return np.maximum(activation.max(axis=-1, keepdims=True) - inhibition, 1e-30)
