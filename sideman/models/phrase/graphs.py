"""The phrase model as it is exported: a core with the encoder in it, and a head.

Each melody has three rows of state: the memory's events, its slots, and all the rest. The names of
the graphs' inputs and outputs are part of the bundle format.
"""

import torch
from torch import Tensor

from sideman.encoding import situation
from sideman.encoding.intent import INTENT_WIDTHS
from sideman.models.phrase import memory
from sideman.models.phrase.memory import OUTLOOK_WIDTHS, Memory, Outlook
from sideman.models.phrase.network import Intent, PhraseModel
from sideman.models.step_graphs import (
    EXAMPLE_ROWS,
    NetworkStep,
    StepGraph,
    lstm_step,
    samplers,
    sampling_inputs,
)


def phrase_graphs(network: PhraseModel) -> dict[str, StepGraph]:
    def rows(width: int) -> Tensor:
        return torch.ones(EXAMPLE_ROWS, width)

    empty = memory.empty_memory(EXAMPLE_ROWS)
    state = rows(sum(_state_widths(network)))
    core_inputs = {
        "event": rows(2).long(),
        "harmony": rows(sum(situation.HARMONY_WIDTHS)),
        "place": rows(sum(situation.PLACE_WIDTHS)),
        "events": empty.events,
        "slots": empty.slots,
        "state": state,
    }
    head_inputs = {
        "state": state,
        **sampling_inputs(),
        "harmony": rows(sum(situation.HARMONY_WIDTHS)),
        "form": rows(sum(situation.FORM_WIDTHS)),
        "intent": rows(sum(INTENT_WIDTHS)),
    }
    core_outputs = ("advanced events", "advanced slots", "advanced state")
    return {
        "core": StepGraph(_Core(network).eval(), core_inputs, core_outputs),
        "head": StepGraph(
            _Head(network).eval(), head_inputs, ("choice", "verdict", "pitch", "duration")
        ),
    }


def _state_widths(network: PhraseModel) -> list[int]:
    """The outlook, the context, and then each layer's hidden and cell values."""
    lstm = network.lstm
    return [*OUTLOOK_WIDTHS, *[lstm.hidden_size] * (1 + 2 * lstm.num_layers)]


def _unpacked(network: PhraseModel, state: Tensor) -> tuple[Outlook, Tensor, list[Tensor]]:
    parts = state.split(_state_widths(network), 1)
    context, *lstm_state = parts[len(OUTLOOK_WIDTHS) :]
    return Outlook(*parts[: len(OUTLOOK_WIDTHS)]), context, lstm_state


class _Core(NetworkStep):
    network: PhraseModel

    def forward(
        self,
        event: Tensor,
        harmony: Tensor,
        place: Tensor,
        events: Tensor,
        slots: Tensor,
        state: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        network = self.network
        outlook, _, lstm_state = _unpacked(network, state)
        after, tokens = network.encoder(Memory(events, slots, outlook), event, harmony, place)
        embedded = network.embed(tokens, after.outlook.agreement)
        lstm_output, lstm_state = lstm_step(network.lstm, embedded, lstm_state)
        context = network.context(embedded, lstm_output)
        return after.events, after.slots, torch.cat((*after.outlook, context, *lstm_state), 1)


class _Head(NetworkStep):
    network: PhraseModel

    def forward(
        self,
        state: Tensor,
        bias: Tensor,
        sampling: Tensor,
        harmony: Tensor,
        form: Tensor,
        intent: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        network = self.network
        pitch_sampler, duration_sampler = samplers(bias, sampling)
        outlook, context, _ = _unpacked(network, state)
        scene = network.scene(outlook, form, harmony, Intent(*intent.split(INTENT_WIDTHS, 1)))
        pitch_logits, hidden = network.pitch(context, scene)
        pitch = pitch_sampler.sample(pitch_logits)
        duration_logits = network.duration(hidden, scene, pitch)
        choice = torch.cat((pitch, duration_sampler.sample(duration_logits)), 1)
        verdict = network.critic(network.critic.evidence(context, scene.facts, scene.clues))
        return choice, verdict, pitch_logits, duration_logits
