"""One record for each family of network, with all that training and export need to know of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from torch import Tensor

from sideman.corpus.dataset import Dataset
from sideman.errors import SidemanError
from sideman.models import gpt, live_data, twin_data
from sideman.models.gpt import GptModel
from sideman.models.gpt_data import AbcTrainingData
from sideman.models.live import LiveModel
from sideman.models.phrase import data as phrase_data
from sideman.models.phrase.bank import fill_bank
from sideman.models.phrase.graphs import phrase_graphs
from sideman.models.phrase.network import PhraseModel
from sideman.models.phrase.practice import practise
from sideman.models.recipe import Practice, Precision, Recipe, Shape
from sideman.models.recurrent_data import EventTrainingData
from sideman.models.step_graphs import StepGraph, live_graphs, twin_graphs
from sideman.models.training_data import TrainingData
from sideman.models.twin import TwinModel
from sideman.models.windows import Arrays, EventEncoding
from sideman.music.events import Step
from sideman.soloist.phrasing import PhraseSoloist
from sideman.soloist.token_soloists import LiveSoloist, TwinSoloist

Recurrent = PhraseModel | LiveModel | TwinModel
Network = Recurrent | GptModel


@dataclass(frozen=True)
class Family:
    """Where a field takes `Any`, it is given the family's own kind of shape or network."""

    network: Callable[[Any], Network]  # from a shape, with random weights
    training_data: Callable[[Recipe, Sequence[Dataset]], TrainingData]
    vocabulary: Callable[[Any], dict[str, int]]  # from a shape, for the manifest
    # Only a recurrent network has these two. GPT-2 reads text, and its graph is built by hand.
    event_encoding: EventEncoding | None = None
    step_graphs: Callable[[Any], dict[str, StepGraph]] | None = None
    complete_recipe: Callable[[Recipe], Recipe] = lambda recipe: recipe
    load_pretrained: Callable[[Any], None] | None = None  # into a new network
    take_from_data: Callable[[Any, Any], None] | None = None  # into a network, before training
    practise: Callable[[Any, Any, Practice, int, Callable[[int], None]], None] | None = None
    precisions: tuple[Precision, ...] = ("fp32",)
    has_style_defaults: bool = True  # whether its bundles get their style's controls and sampling
    trains_from_bundle: bool = True  # whether its graphs hold the weights as PyTorch has them

    def encode(self, steps: Iterable[Step], style: int) -> Arrays:
        """A melody as a recurrent network scores it."""
        assert self.event_encoding is not None
        return self.event_encoding.for_scoring([list(steps)], style)[0]


FAMILIES = {
    "phrase": Family(
        network=PhraseModel,
        training_data=partial(EventTrainingData, phrase_data.ENCODING),
        vocabulary=lambda shape: PhraseSoloist.vocabulary,
        event_encoding=phrase_data.ENCODING,
        step_graphs=phrase_graphs,
        take_from_data=fill_bank,
        practise=practise,
    ),
    "live": Family(
        network=LiveModel,
        training_data=partial(EventTrainingData, live_data.ENCODING),
        vocabulary=lambda shape: LiveSoloist.vocabulary,
        event_encoding=live_data.ENCODING,
        step_graphs=live_graphs,
    ),
    "twin": Family(
        network=TwinModel,
        training_data=partial(EventTrainingData, twin_data.ENCODING),
        vocabulary=lambda shape: TwinSoloist.vocabulary,
        event_encoding=twin_data.ENCODING,
        step_graphs=twin_graphs,
        has_style_defaults=False,  # the conditioning paper samples its networks unsteered
        trains_from_bundle=False,  # batch norm's statistics are not parameters, and would be lost
    ),
    "gpt2": Family(
        network=GptModel,
        training_data=AbcTrainingData,
        vocabulary=gpt.vocabulary,
        complete_recipe=gpt.complete_recipe,
        load_pretrained=GptModel.load_pretrained,
        precisions=("fp32", "int8"),
    ),
}


def family_of(shape: Shape) -> Family:
    if shape.family not in FAMILIES:
        raise SidemanError("the ear plays no melody: `sideman study follower` trains it")
    return FAMILIES[shape.family]


def build(shape: Shape, weights: dict[str, Tensor] | None = None) -> Network:
    """A network with the given weights, or else with random ones."""
    network = family_of(shape).network(shape)
    if weights is not None:
        try:
            network.load_state_dict(weights)
        except RuntimeError:
            raise SidemanError("the weights do not fit the recipe's network") from None
    return network
