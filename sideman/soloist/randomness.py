"""A soloist's random numbers. They come from a state that is a plain number, or an array of them.

The generator is Knuth's MMIX. Its low bits are poor, so only the high ones are used.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

RNG_BITS = 64
_MULTIPLIER = 6364136223846793005
_INCREMENT = 1442695040888963407
_LARGEST = (1 << RNG_BITS) - 1
_UNIFORM_BITS = 20  # few enough for a float32 to hold exactly
_UNIFORM_STEPS = 1 << _UNIFORM_BITS


def first_rng_state(seed: int) -> int:
    return int(np.random.SeedSequence(abs(seed)).generate_state(1, np.uint64)[0])


def next_rng_state(state: Any) -> Any:
    return (state * _MULTIPLIER + _INCREMENT) & _LARGEST


@cache
def _leaps(count: int) -> NDArray[np.uint64]:
    """Where the states 0 and 1 have got to, after each number of steps."""
    states = [np.array([0, 1], np.uint64)]
    while len(states) < count:
        states.append(next_rng_state(states[-1]))
    return np.array(states)


def coming_rng_states(states: NDArray[np.uint64], count: int) -> NDArray[np.uint64]:
    """A row for each of so many events, from these states on. Any number of steps is linear."""
    from_zero, from_one = _leaps(count).T
    coming: NDArray[np.uint64] = np.outer(from_one - from_zero, states) + from_zero[:, None]
    return coming


def spread_rng_states(state: int, count: int) -> NDArray[np.uint64]:
    """This state, and then unrelated ones that follow from it."""
    states = np.random.SeedSequence(state).generate_state(count, np.uint64).astype(np.uint64)
    states[0] = state
    return states


def draw_inputs(state: Any) -> tuple[Any, Any]:
    """A uniform number for an event's pitch, and one for its duration."""
    for_pitch = state >> (RNG_BITS - _UNIFORM_BITS)
    for_duration = (state >> (RNG_BITS - 2 * _UNIFORM_BITS)) % _UNIFORM_STEPS
    # The middle of each step, so that neither number is ever exactly 0.
    return (for_pitch + 0.5) / _UNIFORM_STEPS, (for_duration + 0.5) / _UNIFORM_STEPS
