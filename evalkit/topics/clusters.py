"""Vectors into groups: k-means, with the number of groups chosen by silhouette where none is given."""

import warnings
from math import isqrt

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2

from evalkit.models.local.encoder import Vectors, unit_length

MOST_CHOSEN = 12
"""More than this are no longer slices to take in at a glance."""
_STARTS, _ROUNDS = 10, 25
_MOST_FITTED = 2_000


def group_centres(vectors: Vectors, n: int | None, seed: int) -> Vectors:
    """At most `n`: there may be fewer distinct vectors. A large set is fitted on a sample."""
    random = np.random.default_rng(seed % 2**32)
    fitted = vectors[random.permutation(len(vectors))[: max(_MOST_FITTED, 10 * (n or 0))]]
    distinct = len(np.unique(fitted, axis=0))
    sizes = [n] if n else range(2, min(MOST_CHOSEN, max(2, isqrt(len(fitted)))) + 1)
    tried = [_best_of_starts(fitted, size, random) for size in dict.fromkeys(min(size, distinct) for size in sizes)]
    return max(tried, key=lambda centres: _silhouette(fitted, nearest_centre(fitted, centres)))


def nearest_centre(vectors: Vectors, centres: Vectors) -> NDArray[np.intp]:
    groups: NDArray[np.intp] = (vectors @ centres.T).argmax(axis=1)
    return groups


def _best_of_starts(vectors: Vectors, n: int, random: np.random.Generator) -> Vectors:
    with warnings.catch_warnings():  # A start that leaves a group empty loses to the others.
        warnings.simplefilter("ignore")
        starts = [kmeans2(vectors, n, iter=_ROUNDS, minit="++", seed=random)[0] for _ in range(_STARTS)]
    return max(map(unit_length, starts), key=lambda centres: (vectors @ centres.T).max(axis=1).sum())


def _silhouette(vectors: Vectors, groups: NDArray[np.intp]) -> float:
    """By cosine distance, whose mean over a group needs only that group's sum."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return -1.0
    sums = np.array([vectors[groups == group].sum(axis=0) for group in range(len(sizes))])
    distances, own = sizes - vectors @ sums.T, (np.arange(len(vectors)), groups)
    within = distances[own] / np.maximum(sizes[groups] - 1, 1)
    distances[own] = np.inf
    between = (distances / sizes).min(axis=1)
    scores = (between - within) / np.maximum(np.maximum(within, between), 1e-9)
    return float(np.where(sizes[groups] > 1, scores, 0).mean())
