"""Training the phrase model on its own playing, against a critic that learns to spot it.

A model that has only ever continued people's melodies strays once it has to continue its own. Here
it plays, the critic learns to tell its moments from people's, and each choice is made more or less
likely by how human the moments after it looked, to the critic and to the tally. It goes on learning
people's tunes meanwhile, which holds it to them. The weights that are kept are an average over the
run, since the model and its judges chase each other.
"""

import copy
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.models.devices import has_bf16
from sideman.models.loop import tensors_of
from sideman.models.optimiser import Optimiser
from sideman.models.phrase import data as phrase_data
from sideman.models.phrase.choices import LEAD_IN, Choices, choices_in
from sideman.models.phrase.critic import Critic
from sideman.models.phrase.network import FACTS, PhraseModel, Scene
from sideman.models.phrase.practice_room import Played, PracticeRoom, losses_of
from sideman.models.phrase.tally import Tally
from sideman.models.recipe import Practice
from sideman.models.recurrent_data import EventTrainingData
from sideman.models.windows import Arrays, cut, event_count
from sideman.music.styles import STYLES
from sideman.soloist.tries import VERDICT_LIMITS

_LANES, _EVENTS = 128, 24  # that the model plays for each step
_PEOPLES_WINDOWS, _WINDOW = 32, 64  # for the critic, in each step
_SETTLING = 8  # events at a window's start, in which the LSTM is still finding its place

_CRITIC_RATE, _CRITIC_DECAY = 3e-3, 0.5
_VALUE_WIDTH = 64
_WEIGHT_DECAY = 0.05
_CLIP = 1.0
# Shares of the run in which only the critic learns: to begin with, and on the weights that are kept.
_CRITIC_FIRST, _CRITIC_LAST = 0.05, 0.15
_AVERAGED = 3  # the average leans to the last third or so of the steps

_DISCOUNT = 0.9  # for each event between a choice and a verdict
_TRACE = 0.8  # how far an advantage rests on later verdicts, and not on their estimate


def _advantages(rewards: Tensor, values: Tensor) -> Tensor:
    """Generalised advantage estimation. Both are given before each event, so the last has none."""
    surprises = rewards[:, 1:] + _DISCOUNT * values[:, 1:] - values[:, :-1]
    advantages = torch.zeros_like(rewards)
    for event in reversed(range(surprises.shape[1])):
        advantages[:, event] = surprises[:, event] + _DISCOUNT * _TRACE * advantages[:, event + 1]
    return advantages


def _has_intent(windows: Arrays, lead_in: int) -> Tensor:
    """For each of people's moments, after the first few of its window."""
    has_intent = windows["has_intent"][..., 0] > 0
    has_intent[:, :lead_in] = False
    return torch.from_numpy(has_intent)


class _Session:
    def __init__(
        self, network: PhraseModel, data: EventTrainingData, settings: Practice, seed: int
    ) -> None:
        self.network, self._data, self._settings = network, data, settings
        tunes, self._stream = data.own_sets[0]
        self._room = PracticeRoom(network, tunes.training, STYLES.index(tunes.style), _LANES, seed)
        self._random = np.random.default_rng(seed)
        self._uses_bf16 = has_bf16(torch.device("cpu"))
        self._value = nn.Sequential(
            nn.Linear(network.critic.evidence_width, _VALUE_WIDTH),
            nn.ReLU(),
            nn.Linear(_VALUE_WIDTH, 1),
        )
        judges = [*network.critic.parameters(), *self._value.parameters()]
        self._critics_optimiser = Optimiser(judges, _CRITIC_DECAY, amsgrad=False)
        # The characters stay as they are, since the room has drawn up its bank from them.
        network.characters.requires_grad_(False)
        self.players_weights = [
            weight for name, weight in network.named_parameters() if not name.startswith("critic.")
        ]
        self._optimiser = Optimiser(self.players_weights, _WEIGHT_DECAY, amsgrad=False)
        self._tallies = [Tally(choices) for choices in self._peoples_choices()]

    def step(self, learning_rate: float, critics_rate: float) -> None:
        """With a `learning_rate` of 0, only the critic learns."""
        with self._mixed_precision():
            played = self._room.play(_EVENTS)
        if not played.is_judged[:, LEAD_IN:-1].any():  # as when every tune is a few notes long
            return
        from_the_tally = self._tally_rewards(played, is_counted=learning_rate > 0)
        with self._mixed_precision():
            advantages, loss = self._judge(played, from_the_tally)
            if learning_rate:
                loss += self._players_loss(played, advantages)
        loss.backward()
        self._critics_optimiser.step(critics_rate)
        if learning_rate:
            nn.utils.clip_grad_norm_(self.players_weights, _CLIP)
            self._optimiser.step(learning_rate)

    def _mixed_precision(self) -> torch.autocast:
        return torch.autocast("cpu", torch.bfloat16, enabled=self._uses_bf16, cache_enabled=False)

    def _choices(self, tokens: Tensor, scene: Scene) -> tuple[Choices, ...]:
        return choices_in(self.network.critic.last_event(tokens.flatten(0, 1)), tokens, scene)

    def _tally_rewards(self, played: Played, is_counted: bool) -> Tensor:
        counts = played.is_judged.clone()
        counts[:, :LEAD_IN] = False
        rewards = torch.zeros(counts.shape)
        kinds = self._choices(played.tokens, played.scene)
        for tally, choices in zip(self._tallies, kinds, strict=True):
            if is_counted:
                tally.count(choices.only(counts))
            rewards += tally.rewards(choices)
        return rewards * counts

    def _judge(self, played: Played, from_the_tally: Tensor) -> tuple[Tensor, Tensor]:
        """Each choice's advantage, and the loss of the critic and of its estimate of what follows."""
        critic, counts = self.network.critic, played.is_judged
        peoples = self._peoples_evidence()
        with torch.no_grad():
            verdicts = critic.eval()(played.evidence)[..., 0].clamp(*VERDICT_LIMITS)
        rewards = verdicts + from_the_tally
        values = self._value(played.evidence)[..., 0].float() / (1 - _DISCOUNT) ** 0.5
        advantages = _advantages(rewards - rewards[counts].mean(), values.detach())
        errors = values - (values.detach() + advantages)
        critic.train()
        loss = functional.softplus(critic(played.evidence[counts])).mean()
        loss += functional.softplus(-critic(peoples)).mean()
        return advantages, loss + (1 - _DISCOUNT) * errors[counts].square().mean()

    @torch.no_grad()
    def _peoples_choices(self) -> list[Choices]:
        """From all of the training tunes, once through. An interlude counts as a long breath."""
        starts = np.arange(0, event_count(self._stream), _WINDOW - LEAD_IN)
        found = []
        for first in range(0, len(starts), _PEOPLES_WINDOWS):
            windows = cut(self._stream, starts[first : first + _PEOPLES_WINDOWS], _WINDOW)
            batch = tensors_of(windows)
            _, scene = self.network.eval().read(batch)
            counts = _has_intent(windows, LEAD_IN)
            found.append([kind.only(counts) for kind in self._choices(batch["tokens"], scene)])
        return [Choices.joined(parts) for parts in zip(*found, strict=True)]

    @torch.no_grad()
    def _peoples_evidence(self) -> Tensor:
        """Not of the moments that end an interlude, since the model makes no rest so long."""
        starts = self._random.integers(event_count(self._stream), size=_PEOPLES_WINDOWS)
        windows = cut(self._stream, starts, _WINDOW)
        phrase_data.hide_chart(windows, self._random)
        windows["scale"][:] = 0
        batch = tensors_of(windows)
        context, scene = self.network.eval().read(batch)
        tokens = batch["tokens"].flatten(0, 1)
        evidence = self.network.critic.evidence(tokens, context, scene.facts, scene.clues)
        gaps = torch.from_numpy(windows["follows_a_gap"])
        counts = _has_intent(windows, _SETTLING) & ~(gaps | gaps.roll(1, 1))
        return evidence[counts.flatten()]

    def _players_loss(self, played: Played, advantages: Tensor) -> Tensor:
        counts = played.is_judged.clone()
        counts[:, -1] = False
        own = losses_of(self.network.eval(), played)[counts]
        gains = advantages[counts] - advantages[counts].mean()
        peoples = self.network.train()(tensors_of(self._data.batch(self._random)))
        likelihood = torch.stack([losses.mean() for losses in peoples.values()]).sum()
        return self._settings.weight * (own * gains).mean() + likelihood


def practise(
    network: PhraseModel,
    data: EventTrainingData,
    settings: Practice,
    seed: int,
    progress: Callable[[int], None],
) -> None:
    """Change the network's weights and its critic, on the CPU. `progress` is told the events so far."""
    torch.manual_seed(seed)
    network.critic = Critic(network.lstm.hidden_size, FACTS)  # any other judged other weights
    session = _Session(network, data, settings, seed)
    steps = max(settings.events // (_LANES * _EVENTS), 1)
    learning = range(round(steps * _CRITIC_FIRST), round(steps * (1 - _CRITIC_LAST)))
    averages = copy.deepcopy(session.players_weights)
    for step in range(steps):
        critics_rate = _CRITIC_RATE * min((steps - step) / (steps * _CRITIC_LAST), 1)
        session.step(settings.learning_rate if step in learning else 0, critics_rate)
        if step in learning:
            share = min(_AVERAGED / (step - learning.start + 1), 1)
            for average, weight in zip(averages, session.players_weights, strict=True):
                average.data.lerp_(weight.data, share)
                if step == learning[-1]:
                    weight.data.copy_(average)
        progress((step + 1) * _LANES * _EVENTS)
