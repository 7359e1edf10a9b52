"""Dropout that takes one random byte for each value. On a CPU, PyTorch's own is far slower."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """The rate is rounded to a 256th."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self._dropped = min(round(rate * 256), 255)

    def forward(self, signal: Tensor) -> Tensor:
        if not (self.training and self._dropped):
            return signal
        words = torch.empty(signal.numel() // 8 + 1, dtype=torch.int64, device=signal.device)
        draws = words.random_(-(1 << 63), None).view(torch.uint8)[: signal.numel()]
        kept = draws.view(signal.shape).to(signal.dtype).sub_(self._dropped - 1).clamp_(0, 1)
        return signal * kept.mul_(256 / (256 - self._dropped))
