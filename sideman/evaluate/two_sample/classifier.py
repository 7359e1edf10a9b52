"""Kernel ridge regression, cross-validated so that no title is on both sides of a fold."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve

Table = NDArray[np.float64]  # a row for each passage, and a column for each trait

FOLDS = 10
_SHUFFLES = 5  # of the titles among the folds, to steady the figure
_RIDGE = 0.3  # beside a kernel whose diagonal is about 2
_FURTHEST = 4  # standard deviations; so that one odd passage cannot outweigh the rest


def share_right(
    shares: Table, families: Sequence[str], is_person: NDArray[np.bool_], titles: NDArray[np.intp]
) -> NDArray[np.float64]:
    """For each passage, how often it was judged rightly. `titles` are numbered from 0."""
    kernel = _kernel(_scaled(shares, families))
    targets = np.where(is_person, 1.0, -1.0)
    random = np.random.default_rng(0)
    right = np.zeros(len(targets))
    for _ in range(_SHUFFLES):
        folds = random.permutation(titles.max() + 1)[titles] % FOLDS
        for fold in range(FOLDS):
            judged, taught = folds == fold, folds != fold
            system = kernel[np.ix_(taught, taught)] + _RIDGE * np.eye(taught.sum())
            weights = solve(system, targets[taught], assume_a="pos")
            guesses_person = kernel[np.ix_(judged, taught)] @ weights > 0
            right[judged] += guesses_person == is_person[judged]
    return right / _SHUFFLES


def _scaled(shares: Table, families: Sequence[str]) -> Table:
    """Each family weighs the same, however many traits it has. No label is looked at."""
    roots = np.sqrt(shares)  # so that a rare trait's scatter is like a common one's
    deviations = roots.std(axis=0)
    scores = (roots - roots.mean(axis=0)) / np.where(deviations > 0, deviations, 1)
    _, family_of, sizes = np.unique(families, return_inverse=True, return_counts=True)
    divisors = np.sqrt(sizes[family_of] * len(sizes))
    return np.asarray(scores.clip(-_FURTHEST, _FURTHEST) / divisors)


def _kernel(points: Table) -> Table:
    """The linear term sees a shift in the mean. The Gaussian one also sees too little variety."""
    products = points @ points.T
    lengths = np.diag(products)
    squared_distances = lengths[:, np.newaxis] + lengths - 2 * products
    return products + np.exp(-squared_distances)
