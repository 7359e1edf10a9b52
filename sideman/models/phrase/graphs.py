"""The phrase model as it is exported: a core with the encoder in it, a head and a critic.

The core does all that needs no chord. It carries a melody's memory from one event to the next as
`events`, `slots`, `state` and `counts`, and leaves `cues` and `indices` for the head. The names of
the graphs' inputs and outputs are part of the bundle format.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from sideman.encoding import situation
from sideman.encoding.intent import INTENT_WIDTHS
from sideman.encoding.situation import MOMENTS
from sideman.models.phrase import memory
from sideman.models.phrase.memory import EventParts, HarmonyParts, Memory, Outlook, PlaceParts
from sideman.models.phrase.network import FACTS, Cues, FormParts, Indices, Intent, PhraseModel
from sideman.models.step_graphs import (
    EXAMPLE_ROWS,
    NetworkStep,
    Parts,
    StepGraph,
    lstm_step,
    samplers,
    sampling_inputs,
)

# The outlook's fields that the encoder goes on from. The LSTM's values follow the first two.
_STATE = ("agreement", "profile")
_COUNTS = ("played", "heard", "onset", "earlier_onsets", "last_pitch", "last_root")
_BY_MOMENT = ("agreement", "played")  # they are carried in the shape that they are worked on
_CORE_OUTPUTS = (
    *(f"next {name}" for name in ("events", "slots", "state", "counts")),
    *("cues", "indices", "tokens"),
)


def phrase_graphs(network: PhraseModel) -> dict[str, StepGraph]:
    core, head, critic = _Core(network).eval(), _Head(network).eval(), _Critic(network).eval()
    empty = memory.empty_memory(EXAMPLE_ROWS)
    harmony = HarmonyParts.of(_rows(situation.HARMONY_WIDTHS))
    lstm_state = [_rows([network.lstm.hidden_size]) for _ in range(2 * network.lstm.num_layers)]
    state, counts = _carried(empty.outlook, lstm_state)
    core_inputs: dict[str, Tensor | Parts] = {
        "event": EventParts.of(_rows([2]).long()),
        "last harmony": harmony,
        "place": PlaceParts.of(_rows(situation.PLACE_WIDTHS)),
        "form": FormParts.of(_rows(situation.FORM_WIDTHS)),
        "events": empty.events,
        "slots": empty.slots,
        "state": state,
        "counts": counts,
    }
    with torch.no_grad():
        *_, cues, indices, tokens = core(*core_inputs.values())
    head_inputs = {
        "cues": cues,
        "indices": indices,
        **sampling_inputs(),
        "harmony": harmony,
        "intent": _rows(INTENT_WIDTHS).split(INTENT_WIDTHS, 1),
    }
    critic_inputs = {"tokens": tokens, "cues": cues, "facts": _rows([FACTS])}
    return {
        "core": StepGraph(core, core_inputs, _CORE_OUTPUTS),
        "head": StepGraph(head, head_inputs, ("choice", "facts", "pitch", "duration")),
        "critic": StepGraph(critic, critic_inputs, ("verdict",)),
    }


def _rows(widths: Sequence[int]) -> Tensor:
    return torch.ones(EXAMPLE_ROWS, sum(widths))


def _carried(outlook: Outlook, lstm_state: Sequence[Tensor]) -> tuple[Parts, Parts]:
    """The `state` and the `counts`."""
    fields = outlook._asdict()
    fields |= {name: fields[name].unflatten(1, (-1, MOMENTS)) for name in _BY_MOMENT}
    state = (*(fields[name] for name in _STATE), *lstm_state)
    return state, tuple(fields[name] for name in _COUNTS)


class _Core(NetworkStep):
    network: PhraseModel

    def forward(
        self,
        event: Parts,
        harmony: Parts,
        place: Parts,
        form: Parts,
        events: Tensor,
        slots: Tensor,
        state: Parts,
        counts: Parts,
    ) -> tuple[Tensor | Parts, ...]:
        network = self.network
        measures, lstm_state = state[: len(_STATE)], state[len(_STATE) :]
        fields = {
            name: part.flatten(1)
            for name, part in zip(_STATE + _COUNTS, measures + counts, strict=True)
        }
        before = Outlook(*map(fields.get, Outlook._fields))  # type: ignore[arg-type]
        after, tokens = network.encoder.step(
            Memory(events, slots, before),
            EventParts(*event),
            HarmonyParts(*harmony),
            PlaceParts(*place),
        )
        embedded = network.embed(tokens, after.outlook.agreement)
        lstm_output, next_lstm_state = lstm_step(network.lstm, embedded, lstm_state)
        cues, indices = network.cues(after.outlook, FormParts(*form))
        with_context = (network.context(embedded, lstm_output), *cues)
        carried = _carried(after.outlook, next_lstm_state)
        return after.events, after.slots, *carried, with_context, tuple(indices), tokens


class _Head(NetworkStep):
    network: PhraseModel

    def forward(
        self, cues: Parts, indices: Parts, bias: Parts, dice: Parts, harmony: Parts, intent: Parts
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        network = self.network
        pitch_sampler, duration_sampler = samplers(bias, dice)
        context, *others = cues
        scene = network.scene_from(
            Cues(*others), Indices(*indices), HarmonyParts(*harmony), Intent(*intent)
        )
        pitch_logits, hidden = network.pitch(context, scene)
        pitch = pitch_sampler.sample(pitch_logits)
        duration_logits = network.duration(hidden, scene, pitch)
        choice = torch.cat((pitch, duration_sampler.sample(duration_logits)), 1)
        return choice, scene.facts, pitch_logits, duration_logits


class _Critic(NetworkStep):
    network: PhraseModel

    def forward(self, tokens: Tensor, cues: Parts, facts: Tensor) -> Tensor:
        critic = self.network.critic
        context, *others = cues
        clues = Cues(*others).clues.unflatten(1, (-1, MOMENTS))
        verdict: Tensor = critic(critic.evidence(tokens, context, facts, clues))
        return verdict
