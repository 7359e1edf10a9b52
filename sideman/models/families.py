"""What differs between the families of network, as one table."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from sideman.errors import SidemanError
from sideman.models import live_data, twin_data
from sideman.models.gpt import GptModel
from sideman.models.live import LiveModel
from sideman.models.recipe import EarShape, GptShape, LiveShape, Shape
from sideman.models.twin import TwinModel
from sideman.models.windows import Arrays
from sideman.music.events import Step

Recurrent = LiveModel | TwinModel
Network = Recurrent | GptModel


class Family(NamedTuple):
    encode: Callable[[Iterable[Step], int], Arrays]
    transpose: Callable[[Arrays, NDArray[np.int64]], None]
    hide_coming_chord: Callable[[Arrays, NDArray[np.bool_]], None] | None


FAMILIES = {
    "live": Family(live_data.encode, live_data.transpose, live_data.hide_coming_chord),
    "twin": Family(twin_data.encode, twin_data.transpose, None),
}


def build(shape: Shape, weights: dict[str, torch.Tensor] | None = None) -> Network:
    if isinstance(shape, EarShape):
        raise SidemanError("the ear plays no melody: `sideman study follower` trains it")
    network: Network
    if isinstance(shape, GptShape):
        network = GptModel(shape)
    else:
        network = LiveModel(shape) if isinstance(shape, LiveShape) else TwinModel(shape)
    if weights is not None:
        try:
            network.load_state_dict(weights)
        except RuntimeError:
            raise SidemanError("the weights do not fit the recipe's network") from None
    return network
