"""The tries of one look-ahead, and the choice among them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.encoding.features import Floats
from sideman.soloist.randomness import draw_inputs, next_rng_state

Integers = NDArray[np.int64]

# The power to which the critic's odds are raised. It is below 1 because a verdict also covers the
# bars before a stretch, and so each bar is judged several times.
_TRUST = 0.5


class Tries(NamedTuple):
    """The arrays are [step, lane], but for the first."""

    rng_states: NDArray[np.uint64]  # that each lane began with
    ticks: Integers
    events: Integers  # as tokens
    verdicts: Floats  # the critic's log odds of a person, before each event
    length: int

    def chosen(self) -> int:
        """The random state of a try, drawn by the odds that a person played it.

        Always to take the best would overshoot, into a line that is tamer than any person's.
        """
        events_inside = (self.ticks[:-1] < self.length).sum(0)
        at_the_end = self.verdicts[events_inside, np.arange(len(self.rng_states))]
        # The largest of these sums is a draw by those odds.
        uniform, _ = draw_inputs(next_rng_state(~self.rng_states))  # unrelated to the notes' draws
        return int(self.rng_states[(_TRUST * at_the_end - np.log(-np.log(uniform))).argmax()])
