"""The tries of one look-ahead, and the choice among them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.encoding.features import Floats

Integers = NDArray[np.int64]

_TRUST = 1.0  # the power to which the critic's odds are raised


class Tries(NamedTuple):
    """The arrays are [step, lane], but for the first."""

    rng_states: NDArray[np.uint64]  # that each lane began with
    ticks: Integers
    events: Integers  # as tokens
    verdicts: Floats  # the critic's log odds of a person, before each event
    length: int

    def chosen(self) -> int:
        """The random state of a try, drawn in proportion to the odds that a person played it.

        Always to take the best would overshoot, into a line that is tamer than any person's.
        """
        follows_one_inside = self.ticks[:-1] < self.length
        scores = (self.verdicts[1:] * follows_one_inside).sum(0) / follows_one_inside.sum(0)
        chance = np.random.default_rng(self.rng_states[0]).gumbel(size=len(scores))
        return int(self.rng_states[(_TRUST * scores + chance).argmax()])
