"""The event that was just played, as the critic and the tally see it. It is read from the tokens."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from sideman.encoding.situation import SHAPE_TOKENS
from sideman.encoding.tokens import BEATS, MASK_BITS, PART_BITS, REST_DEGREE, WIDEST_INTERVAL
from sideman.models.layers import add_constants
from sideman.models.phrase import memory
from sideman.models.phrase.memory import TOKEN_COLUMN, rows_of
from sideman.music.meter import EIGHTH, QUARTER, WHOLE

_GRIDS = (WHOLE, WHOLE // 2, QUARTER, EIGHTH)  # that an event may begin or end on
_SHAPE_COLUMNS = slice(TOKEN_COLUMN["chord 0"], TOKEN_COLUMN["chord 0"] + len(SHAPE_TOKENS))


class LastEvent(NamedTuple):
    """Each has a row for each event. All but `direction` are 0 or 1."""

    is_note: Tensor
    interval: Tensor  # its kind
    direction: Tensor  # -1, 0 or 1
    duration: Tensor  # its kind
    is_on_a_change: Tensor
    begins_on: Tensor  # each grid
    ends_on: Tensor
    is_chord_tone: Tensor
    is_beside_one: Tensor  # and is none itself: a semitone above one, and a semitone below


class LastEventReader(nn.Module):
    interval_kinds: Tensor
    duration_kinds: Tensor
    part_bits: Tensor
    grids: Tensor
    neighbours: Tensor

    def __init__(self) -> None:
        super().__init__()
        add_constants(
            self,
            interval_kinds=memory.interval_kinds(),
            duration_kinds=memory.duration_kinds(),
            part_bits=torch.tensor(MASK_BITS[: 1 << PART_BITS, :PART_BITS]),
            grids=torch.tensor(_GRIDS),
            neighbours=torch.tensor([-1, 1]),
        )

    def forward(self, tokens: Tensor) -> LastEvent:
        def token(name: str) -> Tensor:
            return tokens[:, TOKEN_COLUMN[name], None]

        end = token("beat") % BEATS * QUARTER + token("tick")
        onset = end - (token("duration") + 1)
        degree = token("degree")
        is_note = (degree != REST_DEGREE).float()
        chord_tones = self.part_bits[tokens[:, _SHAPE_COLUMNS]].flatten(1)
        is_chord_tone = chord_tones.gather(1, degree % 12) * is_note
        is_beside_one = chord_tones.gather(1, (degree + self.neighbours) % 12)
        return LastEvent(
            is_note=is_note,
            interval=rows_of(self.interval_kinds, token("interval")),
            direction=(token("interval") - WIDEST_INTERVAL).sign() * is_note,
            duration=rows_of(self.duration_kinds, token("duration")),
            is_on_a_change=(token("root motion") > 0).float(),
            begins_on=(onset % self.grids == 0).float(),
            ends_on=(end % self.grids == 0).float(),
            is_chord_tone=is_chord_tone,
            is_beside_one=is_beside_one * (is_note - is_chord_tone),
        )
