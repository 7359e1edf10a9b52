"""The critic: how much a moment in a melody looks like a person's, and not like the model's own."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.encoding.situation import HALF_BAR_LAGS, SHAPE_TOKENS
from sideman.encoding.tokens import BEATS, MASK_BITS, PART_BITS, REST_DEGREE
from sideman.models.dropout import Dropout
from sideman.models.phrase import memory
from sideman.models.phrase.memory import AGREEMENTS, rows_of
from sideman.music.meter import EIGHTH, QUARTER, WHOLE

_WIDTH = 64
_DROPOUT = 0.1
# So that no kind of evidence is much larger than another.
_CONTEXT_SCALE, _EVENT_SCALE = 0.3, 1.5
# It sees the agreement with these moments one by one: the last eight bars, and the last events.
_NEAR_MOMENTS = (*range(10), *range(len(HALF_BAR_LAGS), len(HALF_BAR_LAGS) + 6))
_GRIDS = (WHOLE, WHOLE // 2, QUARTER, EIGHTH)  # that an event may begin or end on
_COLUMN = {name: column for column, name in enumerate(memory.TOKENS)}
_SHAPE_COLUMNS = slice(_COLUMN["chord 0"], _COLUMN["chord 0"] + len(SHAPE_TOKENS))


class _LastEvent(nn.Module):
    """The last event's length, leap and place: once if it was a chord tone, and again if not."""

    interval_kinds: Tensor
    duration_kinds: Tensor
    part_bits: Tensor
    grids: Tensor

    def __init__(self) -> None:
        super().__init__()
        buffers = {
            "interval_kinds": memory.interval_kinds(),
            "duration_kinds": memory.duration_kinds(),
            "part_bits": torch.tensor(MASK_BITS[: 1 << PART_BITS, :PART_BITS]),
            "grids": torch.tensor(_GRIDS),
        }
        for name, buffer in buffers.items():
            self.register_buffer(name, buffer, persistent=False)
        kinds = self.interval_kinds.shape[1] + self.duration_kinds.shape[1]
        self.width = 2 * (kinds + 1 + 2 * len(_GRIDS))

    def forward(self, tokens: Tensor) -> Tensor:
        def token(name: str) -> Tensor:
            return tokens[:, _COLUMN[name], None]

        end = token("beat") % BEATS * QUARTER + token("tick")
        onset = end - (token("duration") + 1)
        traits = (
            rows_of(self.interval_kinds, token("interval")),
            rows_of(self.duration_kinds, token("duration")),
            (token("root motion") > 0).float(),
            (onset % self.grids == 0).float(),
            (end % self.grids == 0).float(),
        )
        chord_tones = self.part_bits[tokens[:, _SHAPE_COLUMNS]].flatten(1)
        is_inside = functional.pad(chord_tones, (0, 1)).gather(1, token("degree"))
        is_outside = (token("degree") != REST_DEGREE).float() - is_inside
        event = torch.cat(traits, 1)
        return torch.cat((event * is_inside, event * is_outside), 1)


class Critic(nn.Module):
    """It reads the last event, and what the network has made of those before, so it costs little."""

    near: Tensor

    def __init__(self, context_width: int, facts: int) -> None:
        super().__init__()
        self.last_event = _LastEvent()
        agreements = AGREEMENTS * (1 + len(_NEAR_MOMENTS))
        self.evidence_width = self.last_event.width + context_width + facts + agreements
        self.dropout = Dropout(_DROPOUT)
        self.first = nn.Linear(self.evidence_width, _WIDTH)
        self.second = nn.Linear(_WIDTH, _WIDTH)
        self.verdict = nn.Linear(_WIDTH, 1)
        self.register_buffer("near", torch.tensor(_NEAR_MOMENTS), persistent=False)

    def evidence(self, tokens: Tensor, context: Tensor, facts: Tensor, clues: Tensor) -> Tensor:
        agreement = clues[:, :AGREEMENTS].float()
        parts = (
            self.last_event(tokens) * _EVENT_SCALE,
            functional.layer_norm(context.float(), context.shape[1:]) * _CONTEXT_SCALE,
            facts.float(),
            agreement.amax(2),
            agreement.index_select(2, self.near).flatten(1),
        )
        return torch.cat(parts, 1).detach()

    def forward(self, evidence: Tensor) -> Tensor:
        """The log odds of a person."""
        hidden = self.first(self.dropout(evidence)).relu()
        verdict: Tensor = self.verdict(hidden + self.second(hidden).relu()).float()
        return verdict
