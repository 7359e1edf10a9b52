"""The layers that the live model and the phrase model share."""

from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.models.dropout import Dropout
from sideman.models.recipe import LiveShape, PhraseShape

_INITIAL_DEVIATION = 0.5  # of a sum of embeddings, however many there are
# Shares of a pitch class, from 0 to 1, go through a logarithm that maps them to about -0.5 to 0.6.
_SHARE_FLOOR, _LEVEL_SCALE, _LEVEL_OFFSET = 0.03, 0.3, 0.6


def add_constants(module: nn.Module, **constants: Tensor) -> None:
    """They become attributes that follow the module to any device, but are not saved with it."""
    for name, constant in constants.items():
        module.register_buffer(name, constant, persistent=False)


def levels_of(shares: Tensor) -> Tensor:
    return torch.log(shares + _SHARE_FLOOR) * _LEVEL_SCALE + _LEVEL_OFFSET


class TokenSum(nn.Module):
    """The sum of one embedding for each token. In training, each token may be left out."""

    offsets: Tensor  # where each token's rows begin in the one table

    def __init__(self, sizes: list[int], width: int, dropout: float = 0) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        table = torch.randn(sum(sizes), width) * _INITIAL_DEVIATION / len(sizes) ** 0.5
        self.weight = nn.Parameter(table)
        add_constants(self, offsets=torch.tensor([0, *accumulate(sizes[:-1])]))

    def forward(self, tokens: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export() and len(self.offsets) == 1:
            return self.weight.index_select(0, tokens.flatten())
        rows = tokens + self.offsets
        if torch.onnx.is_in_onnx_export():
            # A bag would be exported as a loop, and a product with ones runs faster than a sum.
            return self.weight.new_ones(rows.shape[1]) @ functional.embedding(rows, self.weight)
        kept = self.dropout(self.weight.new_ones(rows.shape))
        return functional.embedding_bag(rows, self.weight, mode="sum", per_sample_weights=kept)


class LstmModel(nn.Module):
    """A network whose core adds an LSTM's reading of the past to each event's embedding."""

    dropout: Dropout

    def _add_lstm(self, shape: LiveShape | PhraseShape) -> None:
        width = shape.width
        between_layers = shape.dropout if shape.layers > 1 else 0
        self.lstm = nn.LSTM(width, width, shape.layers, batch_first=True, dropout=between_layers)
        self.project = nn.Linear(width, width)

    def context(self, embedded: Tensor, lstm_output: Tensor) -> Tensor:
        context: Tensor = embedded + self.project(self.dropout(lstm_output))
        return context

    def _contexts(self, embedded: Tensor, sequences: int) -> Tensor:
        """For so many sequences of one length, whose events lie end to end."""
        lstm_output, _ = self.lstm(embedded.unflatten(0, (sequences, -1)))
        return self.context(embedded, lstm_output.flatten(0, 1))
