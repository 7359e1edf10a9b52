"""What differs between the families of network, as one table."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from sideman.errors import SidemanError
from sideman.models import live_data, twin_data
from sideman.models.live import LiveModel
from sideman.models.recipe import LiveShape, TwinShape
from sideman.models.twin import TwinModel
from sideman.models.windows import Arrays
from sideman.music.events import Step

Network = LiveModel | TwinModel


class Family(NamedTuple):
    encode: Callable[[Iterable[Step], int], Arrays]
    transpose: Callable[[Arrays, NDArray[np.int64]], None]
    hide_coming_chord: Callable[[Arrays, NDArray[np.bool_]], None] | None
    parts: dict[str, tuple[str, ...]]  # the prefix of each part that stops by itself; its losses


FAMILIES = {
    "live": Family(
        live_data.encode,
        live_data.transpose,
        live_data.hide_coming_chord,
        {"": ("pitch", "duration")},
    ),
    "twin": Family(
        twin_data.encode,
        twin_data.transpose,
        None,
        {"pitch.": ("pitch",), "duration.": ("duration",)},
    ),
}


def build(shape: LiveShape | TwinShape, weights: dict[str, torch.Tensor] | None = None) -> Network:
    network = LiveModel(shape) if isinstance(shape, LiveShape) else TwinModel(shape)
    if weights is not None:
        try:
            network.load_state_dict(weights)
        except RuntimeError:
            raise SidemanError(f"the weights do not fit a network with {shape}") from None
    return network
