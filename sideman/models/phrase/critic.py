"""The critic: how much a moment in a melody looks like a person's, and not like the model's own."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.encoding.situation import HALF_BAR_LAGS
from sideman.models.dropout import Dropout
from sideman.models.phrase.memory import AGREEMENTS

_WIDTH = 64
_DROPOUT = 0.2
_CONTEXT_SCALE = 0.3  # so that it is no larger than the other evidence
# It sees the agreement with these moments one by one: the last eight bars, and the last events.
_NEAR_MOMENTS = (*range(10), *range(len(HALF_BAR_LAGS), len(HALF_BAR_LAGS) + 6))


class Critic(nn.Module):
    """It reads what the network itself has made of the raw events, so it costs next to nothing."""

    near: Tensor

    def __init__(self, context_width: int, facts: int) -> None:
        super().__init__()
        self.evidence_width = context_width + facts + AGREEMENTS * (1 + len(_NEAR_MOMENTS))
        self.dropout = Dropout(_DROPOUT)
        self.first = nn.Linear(self.evidence_width, _WIDTH)
        self.second = nn.Linear(_WIDTH, _WIDTH)
        self.verdict = nn.Linear(_WIDTH, 1)
        self.register_buffer("near", torch.tensor(_NEAR_MOMENTS), persistent=False)

    def evidence(self, context: Tensor, facts: Tensor, clues: Tensor) -> Tensor:
        agreement = clues[:, :AGREEMENTS].float()
        parts = (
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
