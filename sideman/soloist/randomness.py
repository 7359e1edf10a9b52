"""A soloist's random numbers. They come from a state that is a plain number, or an array of them.

The generator is Knuth's MMIX. Its low bits are poor, so only the high ones are used.
"""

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
