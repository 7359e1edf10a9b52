"""The critic: how much a moment in a melody looks like a person's, and not like the model's own."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.encoding.situation import HALF_BAR_LAGS, MOMENTS_IN_EIGHT_BARS
from sideman.models.dropout import Dropout
from sideman.models.layers import add_constants
from sideman.models.phrase.last_event import LastEventReader
from sideman.models.phrase.memory import AGREEMENTS, TOKENS

_WIDTH = 64
_DROPOUT = 0.1
# So that no kind of evidence is much larger than another.
_CONTEXT_SCALE, _EVENT_SCALE = 0.3, 1.5
# It sees the agreement with these moments one by one: the last eight bars, and the last events.
_NEAR_MOMENTS = (*range(MOMENTS_IN_EIGHT_BARS), *range(len(HALF_BAR_LAGS), len(HALF_BAR_LAGS) + 6))


class Critic(nn.Module):
    """It reads the last event, and what the network has made of those before, so it costs little."""

    near: Tensor

    def __init__(self, context_width: int, facts: int) -> None:
        super().__init__()
        self.last_event = LastEventReader()
        any_event = torch.zeros(1, len(TOKENS), dtype=torch.long)
        event_width = self._event_evidence(any_event).shape[1]
        agreements = AGREEMENTS * (1 + len(_NEAR_MOMENTS))
        self.evidence_width = event_width + context_width + facts + agreements
        self.dropout = Dropout(_DROPOUT)
        self.first = nn.Linear(self.evidence_width, _WIDTH)
        self.second = nn.Linear(_WIDTH, _WIDTH)
        self.verdict = nn.Linear(_WIDTH, 1)
        add_constants(self, near=torch.tensor(_NEAR_MOMENTS))

    def evidence(self, tokens: Tensor, context: Tensor, facts: Tensor, clues: Tensor) -> Tensor:
        agreement = clues[:, :AGREEMENTS].float()
        parts = (
            self._event_evidence(tokens) * _EVENT_SCALE,
            functional.layer_norm(context.float(), context.shape[1:]) * _CONTEXT_SCALE,
            facts.float(),
            agreement.amax(2),
            agreement.index_select(2, self.near).flatten(1),
        )
        return torch.cat(parts, 1).detach()

    def _event_evidence(self, tokens: Tensor) -> Tensor:
        """The last note's leap, length and place: once if it was a chord tone, and again if not."""
        last = self.last_event(tokens)
        traits = (last.interval, last.duration, last.is_on_a_change, last.begins_on, last.ends_on)
        event, is_outside = torch.cat(traits, 1), last.is_note - last.is_chord_tone
        return torch.cat((event * last.is_chord_tone, event * is_outside), 1)

    def forward(self, evidence: Tensor) -> Tensor:
        """The log odds of a person."""
        hidden = self.first(self.dropout(evidence)).relu()
        verdict: Tensor = self.verdict(hidden + self.second(hidden).relu()).float()
        return verdict
