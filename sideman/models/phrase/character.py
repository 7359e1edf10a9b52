"""A passage's character: a short vector that is learnt from the mean of the model's own inputs.

In training the model is told the character of the passage that it is in. In playing it is told
that of some passage by a person, so that its own passages differ as much as people's do.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.encoding.features import Floats
from sideman.encoding.intent import CHARACTER_WIDTH
from sideman.encoding.situation import MOMENTS, MOMENTS_IN_EIGHT_BARS
from sideman.encoding.tokens import INTERVALS, WIDEST_INTERVAL
from sideman.models.phrase.memory import AGREEMENTS, TOKEN_COLUMN
from sideman.models.windows import Arrays
from sideman.music.events import LONGEST, REST_TOKEN
from sideman.music.meter import SIXTEENTH, WHOLE
from sideman.music.pitch import LOWEST

_LONG_DURATIONS = WHOLE // 2  # ticks; longer events are counted together
_SIXTEENTHS = WHOLE // SIXTEENTH
_LATEST_AGREEMENTS = 3  # those of the last event alone, in pitch, interval and duration
TRAITS = (
    2 * INTERVALS
    + 2 * _LONG_DURATIONS
    + _SIXTEENTHS
    + 12
    + 1
    + AGREEMENTS
    + _LATEST_AGREEMENTS * MOMENTS_IN_EIGHT_BARS
)
# A character is blurred in training, so that it cannot name the very passage that it came from.
_BLUR = 0.2
_GAIN = 3.0  # traits differ little from one passage to another


def _shares(classes: np.ndarray, count: int) -> Floats:
    """Square roots, so that a rare kind of event is not lost beside a common one."""
    counts = np.bincount(classes.clip(0, count - 1), minlength=count)
    return np.sqrt(counts / max(len(classes), 1), dtype=np.float32)


def traits_of(passage: Arrays, centre: int) -> Floats:
    """From a passage's encoded events, and the pitch token that its notes centre on."""
    is_note = passage["pitch"] != REST_TOKEN
    pitches = passage["pitch"][is_note]
    durations = passage["duration"]
    positions = passage["position"][is_note, 0].astype(int)
    chords = passage["harmony"][is_note, 1].astype(int)
    classes = (pitches + LOWEST) % 12
    agreement = passage["agreement"].reshape(-1, AGREEMENTS, MOMENTS).astype(np.float32)
    traits = (
        _shares(passage["tokens"][:, TOKEN_COLUMN["interval"]], INTERVALS),
        _shares(pitches - centre + WIDEST_INTERVAL, INTERVALS),
        _shares(durations[is_note], _LONG_DURATIONS),
        _shares(durations[~is_note] // (LONGEST // _LONG_DURATIONS), _LONG_DURATIONS)
        * np.sqrt(1 - is_note.mean()),
        _shares(positions // SIXTEENTH, _SIXTEENTHS),
        np.sort(_shares(classes, 12)),
        [((chords >> classes) & 1).mean()],
        agreement.max(2).mean(0),
        agreement[:, :_LATEST_AGREEMENTS, :MOMENTS_IN_EIGHT_BARS].mean(0).ravel(),
    )
    return np.concatenate(traits, dtype=np.float32)


class CharacterReader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.read = nn.Linear(TRAITS, CHARACTER_WIDTH, bias=False)
        # The mean of the traits that it was first trained on.
        self.usual = nn.Parameter(torch.zeros(TRAITS), requires_grad=False)

    def forward(self, traits: Tensor) -> Tensor:
        character = functional.tanh(self.read((traits - self.usual) * _GAIN).float())
        if self.training:
            return character + _BLUR * torch.randn_like(character)
        return character
