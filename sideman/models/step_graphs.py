"""A recurrent network as it is exported: a core and a head that each take one event at a time.

Each melody has one row of state: what the head needs, then each layer's hidden and cell values.
The names of the graphs' inputs and outputs are part of the bundle format.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.encoding import features, paper
from sideman.models import twin
from sideman.models.live import LiveModel
from sideman.models.twin import TwinModel
from sideman.music.events import LONGEST, PITCH_TOKENS

_IMPOSSIBLE = -1e4  # a logit
_TWIN_LOGITS = list(twin.CLASSES.values())
EXAMPLE_ROWS = 3  # the exporter would take a 1 for a fixed size
# The head's `dice` are a uniform draw for the pitch and one for the duration, the inverse
# temperature, and the score below the best at which a choice is dropped.
_DICE = 4
_DROP = 1e9  # scales a score's shortfall from the floor, so that its class gets no weight

# A row in parts. Each is a tensor of its own in the graph, which spares splitting and joining it.
Parts = tuple[Tensor, ...]


class StepGraph(NamedTuple):
    module: nn.Module
    inputs: dict[str, Tensor | Parts]  # an example of each
    outputs: tuple[str, ...]


def live_graphs(network: LiveModel) -> dict[str, StepGraph]:
    context_width = network.lstm.hidden_size
    chord_inputs = {
        "codes": torch.ones(EXAMPLE_ROWS, features.HEAD_CODES, dtype=torch.long),
        "tones": torch.zeros(EXAMPLE_ROWS, features.TONE_ROWS, 12),
    }
    return _graphs(
        core=_LiveCore(network),
        head=_LiveHead(network),
        token_count=len(features.CORE_TOKENS),
        state_width=context_width + _state_width(network.lstm),
        chord_inputs=chord_inputs,
    )


def twin_graphs(network: TwinModel) -> dict[str, StepGraph]:
    lstm_widths = [_state_width(each.lstm) for each in network.twins().values()]
    return _graphs(
        core=_TwinCore(network),
        head=_TwinHead(),
        token_count=len(paper.tokens_after(None)),
        state_width=sum(_TWIN_LOGITS) + sum(lstm_widths),
        chord_inputs={},
    )


def sampling_inputs() -> dict[str, Parts]:
    return {
        "bias": (torch.zeros(EXAMPLE_ROWS, PITCH_TOKENS), torch.zeros(EXAMPLE_ROWS, LONGEST)),
        "dice": torch.zeros(EXAMPLE_ROWS, _DICE).split(1, 1),
    }


def _graphs(
    core: nn.Module,
    head: nn.Module,
    token_count: int,
    state_width: int,
    chord_inputs: dict[str, Tensor],
) -> dict[str, StepGraph]:
    state = torch.zeros(EXAMPLE_ROWS, state_width)
    core_inputs: dict[str, Tensor | Parts] = {
        "tokens": torch.zeros(EXAMPLE_ROWS, token_count, dtype=torch.long),
        "state": state,
    }
    head_inputs: dict[str, Tensor | Parts] = {
        "state": state,
        **sampling_inputs(),
        **chord_inputs,
    }
    return {
        "core": StepGraph(core.eval(), core_inputs, ("advanced",)),
        "head": StepGraph(head.eval(), head_inputs, ("choice", "pitch", "duration")),
    }


class NetworkStep(nn.Module):
    """Holds the network as `network`, which gives its weights known names in the graph."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network


class _LiveCore(NetworkStep):
    network: LiveModel

    def forward(self, tokens: Tensor, state: Tensor) -> Tensor:
        lstm = self.network.lstm
        embedded = self.network.core_tokens(tokens)
        _old_context, *lstm_state = state.split(lstm.hidden_size, 1)
        lstm_output, new_state = lstm_step(lstm, embedded, lstm_state)
        return torch.cat([self.network.context(embedded, lstm_output), *new_state], 1)


class _LiveHead(NetworkStep):
    network: LiveModel

    def forward(
        self, state: Tensor, bias: Parts, dice: Parts, codes: Tensor, tones: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        pitch_sampler, duration_sampler = samplers(bias, dice)
        context = state[:, : self.network.lstm.hidden_size]
        head_codes = self.network.unpack(codes)
        pitch_logits, hidden = self.network.pitch(context, head_codes, tones)
        pitch = pitch_sampler.sample(pitch_logits)
        duration_logits = self.network.duration(hidden, head_codes, pitch)
        duration = duration_sampler.sample(duration_logits)
        return torch.cat((pitch, duration), 1), pitch_logits, duration_logits


class _TwinCore(NetworkStep):
    network: TwinModel

    def forward(self, tokens: Tensor, state: Tensor) -> Tensor:
        twins = self.network.twins().values()
        lstm_states = state[:, sum(_TWIN_LOGITS) :].chunk(len(twins), 1)
        logits = []
        new_states = []
        for each, lstm_state in zip(twins, lstm_states, strict=True):
            embedded = each.embed(tokens)
            blocks = lstm_state.chunk(2 * each.lstm.num_layers, 1)
            lstm_output, new_state = lstm_step(each.lstm, embedded, blocks)
            logits.append(each.decoder(lstm_output))
            new_states += new_state
        return torch.cat(logits + new_states, 1)


class _TwinHead(nn.Module):
    """The core has worked out the logits already, so this only samples from them."""

    def forward(self, state: Tensor, bias: Parts, dice: Parts) -> tuple[Tensor, Tensor, Tensor]:
        pitch_sampler, duration_sampler = samplers(bias, dice)
        pitch_logits, duration_logits = state[:, : sum(_TWIN_LOGITS)].split(_TWIN_LOGITS, 1)
        # The soloist chooses among all lengths in ticks, of which the paper has only a few.
        columns = (torch.tensor([paper.DURATIONS]) - 1).expand_as(duration_logits)
        impossible = torch.full_like(duration_sampler.bias, _IMPOSSIBLE)
        logits_by_ticks = impossible.scatter(1, columns, duration_logits)
        pitch = pitch_sampler.sample(pitch_logits)
        duration = duration_sampler.sample(logits_by_ticks)
        return torch.cat((pitch, duration), 1), pitch_logits.clone(), duration_logits.clone()


class _Sampler(NamedTuple):
    bias: Tensor
    uniform: Tensor  # a random number from 0 to 1
    inverse_temperature: Tensor
    log_floor: Tensor

    def sample(self, logits: Tensor) -> Tensor:
        """The first class at which the cumulative probability reaches `uniform`."""
        scores = (logits + self.bias) * self.inverse_temperature
        above_floor = scores - (scores.amax(1, keepdim=True) + self.log_floor)
        cumulative = functional.leaky_relu(above_floor, _DROP).softmax(1).cumsum(1)
        # All that reach the mark are cut down to it, and `argmax` takes the first of equals.
        return cumulative.minimum(self.uniform).argmax(1, keepdim=True)


def samplers(bias: Parts, dice: Parts) -> tuple[_Sampler, _Sampler]:
    """A sampler for the pitch, and one for the duration."""
    pitch_bias, duration_bias = bias
    pitch_uniform, duration_uniform, inverse_temperature, log_floor = dice
    return (
        _Sampler(pitch_bias, pitch_uniform, inverse_temperature, log_floor),
        _Sampler(duration_bias, duration_uniform, inverse_temperature, log_floor),
    )


def _state_width(lstm: nn.LSTM) -> int:
    """Each layer has its hidden values and its cell values."""
    return 2 * lstm.num_layers * lstm.hidden_size


def lstm_step(
    lstm: nn.LSTM, signal: Tensor, state: Sequence[Tensor]
) -> tuple[Tensor, list[Tensor]]:
    """The last layer's output, and the new state.

    It is spelt out because ONNX's own LSTM is slower for one step, and would reorder the weights.
    """
    new_state = []
    for layer, weights in enumerate(lstm.all_weights):
        input_weight, hidden_weight, input_bias, hidden_bias = weights
        hidden, cell = state[2 * layer : 2 * layer + 2]
        from_input = functional.linear(signal, input_weight, input_bias)
        from_hidden = functional.linear(hidden, hidden_weight, hidden_bias)
        gates = from_input + from_hidden
        input_gate, forget_gate, candidate, output_gate = gates.split(lstm.hidden_size, 1)
        cell = forget_gate.sigmoid() * cell + input_gate.sigmoid() * candidate.tanh()
        signal = output_gate.sigmoid() * cell.tanh()
        new_state += [signal, cell]
    return signal, new_state
