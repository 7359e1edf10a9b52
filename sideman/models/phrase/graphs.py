"""The phrase model as it is exported: a core with the encoder in it, a head and a critic.

The core does all that needs no chord. It carries a melody's memory from one event to the next as
`events`, `slots` and `state`, and leaves `cues` and `indices` for the head. The names of the
graphs' inputs and outputs are part of the bundle format.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from sideman.encoding import situation
from sideman.encoding.intent import INTENT_WIDTHS
from sideman.models.phrase import memory
from sideman.models.phrase.memory import OUTLOOK_WIDTHS, Memory, Outlook
from sideman.models.phrase.network import FACTS, Cues, Indices, Intent, PhraseModel
from sideman.models.step_graphs import (
    EXAMPLE_ROWS,
    NetworkStep,
    StepGraph,
    lstm_step,
    samplers,
    sampling_inputs,
)

# The outlook's fields that the encoder goes on from. The widest come first, since whatever follows
# the sixth part of a split is copied twice.
_CARRIED = ("agreement", "played", "profile", "onsets", "heard", "last_pitch", "last_root")
_WIDTH_OF = dict(zip(Outlook._fields, OUTLOOK_WIDTHS, strict=True))


def phrase_graphs(network: PhraseModel) -> dict[str, StepGraph]:
    core, head, critic = _Core(network).eval(), _Head(network).eval(), _Critic(network).eval()
    empty = memory.empty_memory(EXAMPLE_ROWS)
    core_inputs = {
        "event": _rows([2]).long(),
        "last harmony": _rows(situation.HARMONY_WIDTHS),
        "place": _rows(situation.PLACE_WIDTHS),
        "form": _rows(situation.FORM_WIDTHS),
        "events": empty.events,
        "slots": empty.slots,
        "state": _rows(core.state_widths),
    }
    core_outputs = (
        "advanced events",
        "advanced slots",
        "advanced state",
        "cues",
        "indices",
        "tokens",
    )
    head_inputs = {
        "cues": _rows(head.cue_widths),
        "indices": _rows(head.index_widths).long(),
        **sampling_inputs(),
        "harmony": _rows(situation.HARMONY_WIDTHS),
        "intent": _rows(INTENT_WIDTHS),
    }
    critic_inputs = {
        "tokens": _rows([len(memory.TOKENS)]).long(),
        "cues": _rows(head.cue_widths),
        "facts": _rows([FACTS]),
    }
    return {
        "core": StepGraph(core, core_inputs, core_outputs),
        "head": StepGraph(head, head_inputs, ("choice", "facts", "pitch", "duration")),
        "critic": StepGraph(critic, critic_inputs, ("verdict",)),
    }


def _rows(widths: Sequence[int]) -> Tensor:
    return torch.ones(EXAMPLE_ROWS, sum(widths))


class _PhraseStep(NetworkStep):
    network: PhraseModel

    def __init__(self, network: PhraseModel) -> None:
        super().__init__(network)
        width, layers = network.lstm.hidden_size, network.lstm.num_layers
        outlook = Outlook(*(_rows([each]) for each in OUTLOOK_WIDTHS))
        cues, indices = network.cues(outlook, _rows(situation.FORM_WIDTHS))
        # Each layer's hidden and cell values come before the outlook, and the context before the cues.
        self.state_widths = [width] * (2 * layers) + [_WIDTH_OF[name] for name in _CARRIED]
        self.cue_widths = [width, *(part.shape[1] for part in cues)]
        self.index_widths = [part.shape[1] for part in indices]


class _Core(_PhraseStep):
    def forward(
        self,
        event: Tensor,
        harmony: Tensor,
        place: Tensor,
        form: Tensor,
        events: Tensor,
        slots: Tensor,
        state: Tensor,
    ) -> tuple[Tensor, ...]:
        network = self.network
        parts = state.split(self.state_widths, 1)
        lstm_state, carried = parts[: -len(_CARRIED)], parts[-len(_CARRIED) :]
        fields = dict(zip(_CARRIED, carried, strict=True))
        before = Outlook(*map(fields.get, Outlook._fields))  # type: ignore[arg-type]
        after, tokens = network.encoder(Memory(events, slots, before), event, harmony, place)
        embedded = network.embed(tokens, after.outlook.agreement)
        lstm_output, lstm_state = lstm_step(network.lstm, embedded, lstm_state)
        context = network.context(embedded, lstm_output)
        cues, indices = network.cues(after.outlook, form)
        state = torch.cat((*lstm_state, *(getattr(after.outlook, name) for name in _CARRIED)), 1)
        for_the_head = torch.cat((context, *cues), 1), torch.cat(indices, 1)
        return after.events, after.slots, state, *for_the_head, tokens


class _Head(_PhraseStep):
    def forward(
        self,
        cues: Tensor,
        indices: Tensor,
        bias: Tensor,
        sampling: Tensor,
        harmony: Tensor,
        intent: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        network = self.network
        pitch_sampler, duration_sampler = samplers(bias, sampling)
        context, *parts = cues.split(self.cue_widths, 1)
        scene = network.scene_from(
            Cues(*parts),
            Indices(*indices.split(self.index_widths, 1)),
            harmony,
            Intent(*intent.split(INTENT_WIDTHS, 1)),
        )
        pitch_logits, hidden = network.pitch(context, scene)
        pitch = pitch_sampler.sample(pitch_logits)
        duration_logits = network.duration(hidden, scene, pitch)
        choice = torch.cat((pitch, duration_sampler.sample(duration_logits)), 1)
        return choice, scene.facts, pitch_logits, duration_logits


class _Critic(_PhraseStep):
    def forward(self, tokens: Tensor, cues: Tensor, facts: Tensor) -> Tensor:
        critic = self.network.critic
        context, *parts = cues.split(self.cue_widths, 1)
        clues = Cues(*parts).clues.unflatten(1, (-1, situation.MOMENTS))
        verdict: Tensor = critic(critic.evidence(tokens, context, facts, clues))
        return verdict
