"""Arithmetic on logits, for a player that has only numpy."""

import numpy as np

from sideman.soloist.steering import Floats


def log_odds(logits: Floats) -> Floats:
    """Log-probabilities along the last axis."""
    logits = logits - logits.max(axis=-1, keepdims=True)
    logs: Floats = logits - np.log(np.exp(logits).sum(axis=-1, keepdims=True))
    return logs


def divergence(expected: Floats, found: Floats) -> float:
    """The mean Kullback-Leibler divergence, in nats, of rows of logits."""
    expected, found = log_odds(expected), log_odds(found)
    return float((np.exp(expected) * (expected - found)).sum(axis=-1).mean())


def draw(scores: Floats, coldness: float, floor: float, roll: float) -> int:
    """A class, by inverting the cumulative weights at `roll`, as a recurrent head does."""
    scores = (scores - scores.max()) * coldness
    total = (np.exp(scores) * (scores >= floor)).cumsum()
    return int(total.searchsorted(roll * total[-1], "right").clip(max=len(total) - 1))
