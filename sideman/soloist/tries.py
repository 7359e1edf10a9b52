"""The tries of one look-ahead, and the choice among them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.encoding.features import Floats
from sideman.soloist.randomness import draw_inputs, next_rng_state
from sideman.soloist.steering import REST_INDEX

Integers = NDArray[np.int64]

VERDICT_LIMITS = (-4, 2)  # so that one odd moment does not decide it
_FEW_NOTES = 1  # added to the spread of the tries' counts, so that a small difference stays small


class Tries(NamedTuple):
    """The arrays are [step, lane], but for the first."""

    rng_states: NDArray[np.uint64]  # that each lane began with
    ticks: Integers
    events: Integers  # as tokens
    verdicts: Floats  # the critic's log odds of a person, before each event
    length: int

    def chosen(self, trust: float, push: float) -> int:
        """The random state of a try, which is drawn by its odds.

        Its log odds gain `trust` for each unit by which the critic likes one of its events more than
        usual, and `push` for each standard deviation by which it is busier than the others.
        Always to take the best would overshoot, into a line that is tamer than any person's.
        """
        is_inside = self.ticks[:-1] < self.length
        verdicts = self.verdicts[1:].clip(*VERDICT_LIMITS)
        liking = ((verdicts - verdicts[is_inside].mean()) * is_inside).sum(0)
        notes = (is_inside & (self.events[:-1, :, 0] != REST_INDEX)).sum(0)
        log_odds = trust * liking + push * notes / (notes.std() + _FEW_NOTES)
        uniform, _ = draw_inputs(next_rng_state(~self.rng_states))  # unrelated to the notes' draws
        gumbel_noise = -np.log(-np.log(uniform))
        return int(self.rng_states[(log_odds + gumbel_noise).argmax()])
