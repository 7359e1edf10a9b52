"""The live model: a recurrent core that runs ahead of time, and a head that takes the chord late.

The layers' names are the keys of stored weights, so they cannot change.
"""

from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.encoding import features
from sideman.encoding.features import TONE_ROWS
from sideman.encoding.memory import HINTS
from sideman.encoding.tokens import DEGREES, INTERVALS, degree_class, interval_class
from sideman.models.dropout import Dropout
from sideman.models.layers import LstmModel, TokenSum, add_constants, levels_of
from sideman.models.losses import event_losses
from sideman.models.recipe import LiveShape
from sideman.music.events import LONGEST, PITCH_TOKENS, REST
from sideman.music.pitch import LOWEST

_PITCHES = range(LOWEST, REST + 1)
# Logits have one spare class at their end, which absent hints point to. It is then dropped.
_CANDIDATES = (*_PITCHES, REST)


class HeadCodes(NamedTuple):
    """The head's integer inputs, split into their parts."""

    tokens: Tensor
    intervals: Tensor  # the interval class of each candidate pitch, from the last pitch
    degrees: Tensor  # the degree class of each candidate pitch, from the chord's root
    position: Tensor  # ticks into the bar
    bar_ticks: Tensor
    hint_pitches: Tensor
    hint_durations: Tensor


class LiveModel(LstmModel):
    """Apart from `core`, each method takes and gives one row for each event."""

    parts: ClassVar = {"": ("pitch", "duration")}
    intervals: Tensor  # [last pitch, candidate pitch]
    degrees: Tensor  # [root, candidate pitch]
    durations: Tensor  # each candidate duration, in ticks

    def __init__(self, shape: LiveShape) -> None:
        super().__init__()
        self.dropout = Dropout(shape.dropout)
        self.head_dropout = Dropout(shape.head_dropout)
        self._add_core(shape)
        self._add_pitch_head(shape.width)
        self._add_duration_head(shape.width)
        self._add_lookup_tables()

    def _add_core(self, shape: LiveShape) -> None:
        width = shape.width
        self.core_tokens = TokenSum(list(features.CORE_TOKENS.values()), width, shape.token_dropout)
        self._add_lstm(shape)

    def _add_pitch_head(self, width: int) -> None:
        self.head_tokens = TokenSum(list(features.HEAD_TOKENS.values()), width)
        self.head_tones = nn.Linear(TONE_ROWS * 12, width, bias=False)
        self.head_layer = nn.Linear(width, width)
        self._pitch_terms = [PITCH_TOKENS + 1, INTERVALS, DEGREES, len(HINTS), TONE_ROWS]
        self.pitch_out = nn.Linear(width, sum(self._pitch_terms))

    def _add_duration_head(self, width: int) -> None:
        followed_or_not = [2 for _ in HINTS]
        self.chosen_tokens = TokenSum([INTERVALS, DEGREES, *followed_or_not], width)
        self.duration_layer = nn.Linear(width, width)
        duration_hints = len(HINTS) + 1  # the extra one ends the note on the next chord
        self._duration_terms = [LONGEST + 1, LONGEST, duration_hints]
        self.duration_out = nn.Linear(width, sum(self._duration_terms))

    def _add_lookup_tables(self) -> None:
        intervals = [[interval_class(pitch, last) for pitch in _CANDIDATES] for last in _PITCHES]
        degrees = [[degree_class(pitch, root) for pitch in _CANDIDATES] for root in range(12)]
        add_constants(
            self,
            intervals=torch.tensor(intervals),
            degrees=torch.tensor(degrees),
            durations=torch.arange(1, LONGEST + 2),  # with the spare class
        )

    def core(self, tokens: Tensor) -> Tensor:
        """Each event's context, from tokens shaped [sequence, event, token]."""
        embedded = self.dropout(self.core_tokens(tokens.flatten(0, 1)))
        return self._contexts(embedded, len(tokens))

    def pitch(self, context: Tensor, codes: HeadCodes, tones: Tensor) -> tuple[Tensor, Tensor]:
        """The pitch logits, and the hidden layer that `duration` goes on from."""
        levels = levels_of(tones)
        embedded = self.head_tokens(codes.tokens)
        mixed = context + embedded + self.head_tones(levels.flatten(1))
        hidden = mixed + self.head_layer(self.head_dropout(mixed.relu()))
        terms = self.pitch_out(self.head_dropout(hidden.relu())).float()
        absolute, interval, degree, hint_gates, tone_gates = terms.split(self._pitch_terms, 1)
        from_tones = (tone_gates[:, :, None] * levels).sum(1)
        degree = degree + functional.pad(from_tones, (0, 1))  # a rest has no pitch class
        logits = absolute + interval.gather(1, codes.intervals) + degree.gather(1, codes.degrees)
        return _with_hints(logits, codes.hint_pitches, hint_gates), hidden

    def duration(self, hidden: Tensor, codes: HeadCodes, pitch: Tensor) -> Tensor:
        """The duration logits, given a column that holds each event's pitch token."""
        followed_hints = (codes.hint_pitches == pitch).long()
        interval = codes.intervals.gather(1, pitch)
        degree = codes.degrees.gather(1, pitch)
        mixed = hidden + self.chosen_tokens(torch.cat((interval, degree, followed_hints), 1))
        hidden = mixed + self.duration_layer(self.head_dropout(mixed.relu()))
        terms = self.duration_out(self.head_dropout(hidden.relu())).float()
        length, ending, hint_gates = terms.split(self._duration_terms, 1)
        # Scoring where in the bar a note would end is what keeps the line on the grid.
        ends = ((codes.position + self.durations) % codes.bar_ticks).clamp(max=LONGEST - 1)
        logits = length + ending.gather(1, ends)
        return _with_hints(logits, codes.hint_durations, hint_gates)

    def unpack(self, codes: Tensor) -> HeadCodes:
        tokens, last_pitch, root, *others = codes.split(features.CODE_WIDTHS, 1)
        intervals = self.intervals.index_select(0, last_pitch.flatten())
        degrees = self.degrees.index_select(0, root.flatten())
        return HeadCodes(tokens, intervals, degrees, *others)

    def logits(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        codes = self.unpack(batch["codes"].flatten(0, 1))
        tones = batch["tones"].flatten(0, 1)
        pitch, hidden = self.pitch(self.core(batch["tokens"]), codes, tones)
        duration = self.duration(hidden, codes, batch["pitch"].reshape(-1, 1))
        return {"pitch": pitch, "duration": duration}

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        return event_losses(self.logits(batch), batch)


def _with_hints(logits: Tensor, hints: Tensor, gates: Tensor) -> Tensor:
    """Add each hint's gate to the class that it names, and drop the spare class."""
    return logits.scatter_add(1, hints, gates)[:, :-1]
