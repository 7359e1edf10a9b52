"""Dropout that takes one random byte for each value. On a CPU, PyTorch's own is far slower."""

import torch
from torch import Tensor, nn

_BYTE_VALUES = 256


class Dropout(nn.Module):
    """The rate is rounded to the nearest 256th."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        # A value is dropped if its byte is below this.
        self._threshold = min(round(rate * _BYTE_VALUES), _BYTE_VALUES - 1)

    def forward(self, signal: Tensor) -> Tensor:
        if not (self.training and self._threshold):
            return signal
        if signal.is_mps:  # whose random words are not known to have eight random bytes each
            return nn.functional.dropout(signal, self._threshold / _BYTE_VALUES)
        # In place, so that the noughts and ones stay bytes: booleans are slower to convert.
        kept = _random_bytes(signal).ge_(self._threshold).to(signal.dtype)
        gain = _BYTE_VALUES / (_BYTE_VALUES - self._threshold)
        return signal * kept.mul_(gain)


def _random_bytes(like: Tensor) -> Tensor:
    """Bytes in the shape of `like`, drawn eight at a time as 64-bit words."""
    count = like.numel()
    words = torch.empty(count // torch.int64.itemsize + 1, dtype=torch.int64, device=like.device)
    words.random_(torch.iinfo(torch.int64).min, None)
    return words.view(torch.uint8)[:count].view(like.shape)
