"""Each network as two graphs that take one event: the core, and the head that samples."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.models.families import Network
from sideman.models.live import LiveModel
from sideman.models.twin import TwinModel
from sideman.music import features, paper
from sideman.music.events import LONGEST, PITCH_CLASSES

_IMPOSSIBLE = -1e4


class Graph(NamedTuple):
    module: nn.Module
    inputs: dict[str, Tensor]  # an example of each
    outputs: tuple[str, ...]


def _lstm_step(lstm: nn.LSTM, signal: Tensor, recurrent: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Spelt out, since ONNX's own LSTM is slower for one step and would reorder the weights."""
    rows, advanced = recurrent.split(1), []
    for layer, (w_in, w_hidden, b_in, b_hidden) in enumerate(lstm.all_weights):
        hidden, cell = rows[2 * layer : 2 * layer + 2]
        gates = functional.linear(signal, w_in, b_in) + functional.linear(
            hidden, w_hidden, b_hidden
        )
        admit, forget, candidate, emit = gates.split(lstm.hidden_size, 1)
        cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
        signal = emit.sigmoid() * cell.tanh()
        advanced += [signal, cell]
    return signal, advanced


def _draw(logits: Tensor, bias: Tensor, roll: Tensor, coldness: Tensor, floor: Tensor) -> Tensor:
    """A class, by inverting the cumulative weights at `roll`."""
    scores = (logits + bias) * coldness
    scores = scores - scores.amax(1, keepdim=True)
    total = torch.where(scores >= floor, scores.exp(), 0).cumsum(1)
    return (total < roll * total[:, -1:]).long().sum(1, keepdim=True)


class _Step(nn.Module):
    """Holds the network as `network`, so that its weights keep their names in the graph."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network


class _LiveCore(_Step):
    network: LiveModel

    def forward(self, tokens: Tensor, recurrent: Tensor) -> tuple[Tensor, Tensor]:
        embedded = self.network.core_tokens(tokens)
        remembered, advanced = _lstm_step(self.network.lstm, embedded, recurrent)
        return self.network.context(embedded, remembered), torch.cat(advanced)


class _LiveHead(_Step):
    network: LiveModel

    def forward(
        self, context: Tensor, bias: Tensor, dice: Tensor, codes: Tensor, tones: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        pitch_bias, duration_bias = bias.split([PITCH_CLASSES, LONGEST], 1)
        first, second, coldness, floor = dice.split(1, 1)
        pitches, hidden = self.network.pitch(context, codes, tones)
        pitch = _draw(pitches, pitch_bias, first, coldness, floor)
        durations = self.network.duration(hidden, codes, pitch)
        duration = _draw(durations, duration_bias, second, coldness, floor)
        return torch.cat((pitch, duration), 1), pitches, durations


class _TwinCore(_Step):
    network: TwinModel

    def forward(self, tokens: Tensor, recurrent: Tensor) -> tuple[Tensor, Tensor]:
        logits, advanced = [], []
        for twin, own in zip(self.network.twins().values(), recurrent.split(4), strict=True):
            remembered, rows = _lstm_step(twin.lstm, twin.embed(tokens), own)
            logits.append(twin.decoder(remembered))
            advanced += rows
        return torch.cat(logits, 1), torch.cat(advanced)


class _TwinHead(nn.Module):
    def forward(self, context: Tensor, bias: Tensor, dice: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        pitch_bias, duration_bias = bias.split([PITCH_CLASSES, LONGEST], 1)
        first, second, coldness, floor = dice.split(1, 1)
        pitches, durations = context.split([PITCH_CLASSES, len(paper.DURATIONS)], 1)
        slots = torch.tensor([paper.DURATIONS]) - 1
        spread = torch.full_like(duration_bias, _IMPOSSIBLE).scatter(1, slots, durations)
        pitch = _draw(pitches, pitch_bias, first, coldness, floor)
        duration = _draw(spread, duration_bias, second, coldness, floor)
        return torch.cat((pitch, duration), 1), pitches.clone(), durations.clone()


def graphs_of(network: Network) -> dict[str, Graph]:
    core: nn.Module
    head: nn.Module
    if isinstance(network, LiveModel):
        core, head, tokens = _LiveCore(network), _LiveHead(network), len(features.CORE_TOKENS)
        recurrent = torch.zeros(2 * network.lstm.num_layers, network.lstm.hidden_size)
        late = {
            "codes": torch.ones(1, features.HEAD_CODES, dtype=torch.long),
            "tones": torch.zeros(1, features.TONE_ROWS, 12),
        }
    else:
        core, head, tokens = _TwinCore(network), _TwinHead(), len(paper.tokens_after(None))
        recurrent, late = torch.zeros(8, network.twins()["pitch"].lstm.hidden_size), {}
    early = {"tokens": torch.zeros(1, tokens, dtype=torch.long), "recurrent": recurrent}
    context = core.eval()(*early.values())[0].detach()
    steering = {"bias": torch.zeros(1, PITCH_CLASSES + LONGEST), "dice": torch.full((1, 4), -0.5)}
    return {
        "core": Graph(core, early, ("context", "advanced")),
        "head": Graph(
            head.eval(), {"context": context, **steering, **late}, ("choice", "pitch", "duration")
        ),
    }
