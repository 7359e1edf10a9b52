"""Gathering a style's passages from its training tunes, and keeping them with the weights."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sideman.encoding.features import Floats
from sideman.encoding.intent import SETTING_WIDTH, setting_of
from sideman.models.phrase.character import TRAITS
from sideman.models.phrase.passages import passages_of
from sideman.models.recurrent_data import EventTrainingData
from sideman.models.windows import Arrays
from sideman.music.events import REST, Step, steps_of
from sideman.music.meter import QUARTER

_SHAPES = {"traits": (TRAITS,), "settings": (SETTING_WIDTH,), "paces": ()}
_MOST_PASSAGES = 1500


def _entries(steps: Sequence[Step], traits: Floats) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each passage's number of bars, and its entry in the bank."""
    for passage in passages_of(steps):
        played = steps[passage.events]
        notes = sum(step.event.pitch != REST for step in played)
        quarters = sum(step.event.duration for step in played) / QUARTER
        entry = {
            "traits": traits[passage.events.start],
            "settings": setting_of(played[-1].place._replace(bar=passage.first_bar)),
            "paces": math.log(notes / quarters),
        }
        yield passage.bars, entry


def _gather(data: EventTrainingData) -> Arrays:
    """A passage that is much shorter than is usual says too little, and is left out."""
    found: list[tuple[int, dict[str, Any]]] = []
    for tunes, stream in data.own_sets:
        start = 0
        for sheet in tunes.training:
            steps = list(steps_of(sheet))
            found += _entries(steps, stream["traits"][start:])
            start += len(steps)
    shortest = np.median([bars for bars, _ in found]) / 2
    entries = [entry for bars, entry in found if bars >= shortest]
    kept = np.unique(np.linspace(0, len(entries) - 1, _MOST_PASSAGES).round().astype(int))
    return {
        name: np.array([entries[index][name] for index in kept], np.float16) for name in _SHAPES
    }


def fill_bank(network: Any, data: EventTrainingData) -> None:
    """Give a phrase model the passages of its own style, in place of those that it had."""
    network.passages.replace(_gather(data))
    usual = network.characters.usual
    if not usual.any():
        usual.copy_(network.passages.traits.float().mean(0))


class StoredPassages(nn.Module):
    """Buffers that take the size of whatever is loaded into them. At first there is one passage."""

    traits: Tensor
    settings: Tensor
    paces: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name, shape in _SHAPES.items():
            self.register_buffer(name, torch.zeros(1, *shape, dtype=torch.half))
        self.register_load_state_dict_pre_hook(_make_room)  # type: ignore[no-untyped-call]

    def replace(self, arrays: Arrays) -> None:
        self.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})


def _make_room(module: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    for name, shape in _SHAPES.items():
        if (stored := state.get(prefix + name)) is not None:
            module.register_buffer(name, module.get_buffer(name).new_zeros(len(stored), *shape))
