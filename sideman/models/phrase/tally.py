"""A running tally of how the model's choices differ from people's in the same setting.

The critic only ever closes part of a gap, since its rewards fade as the gap does. The tally's
rewards grow for as long as any gap is left. It takes each setting as given, and does not ask how
often the model is in it: that answers to rewards so slowly that it would swing from side to side.
"""

import torch
from torch import Tensor
from torch.nn import functional

from sideman.models.phrase.choices import Choices

_RATE = 0.03  # for each step
_LEAK = 0.08  # so that a gap that cannot be closed does not run away with the rewards
_MOST_REWARD = 5
_RIDGE, _LEAST_VARIANCE = 0.1, 0.01  # so that a rare trait does not count for too much


def _whitening(rows: Tensor) -> Tensor:
    """The matrix that makes the columns uncorrelated, and about equally large."""
    spread = (rows.var(0) + _LEAST_VARIANCE).sqrt()
    correlations = torch.cov((rows / spread).T).double() + _RIDGE * torch.eye(len(spread))
    variances, directions = torch.linalg.eigh(correlations)
    whitening: Tensor = (directions / variances.sqrt()).float() / spread[:, None]
    return whitening


class Tally:
    def __init__(self, peoples: Choices) -> None:
        """From a row for each of people's events, it works out what they choose in any setting."""
        self._usual_setting = peoples.settings.mean(0)
        self._setting_scale = _whitening(peoples.settings)
        settings = self._whitened(peoples.settings).double()
        fit = torch.linalg.pinv(settings.T @ settings, hermitian=True) @ settings.T
        self._usual_choice = (fit @ peoples.made.double()).float()
        self._surprise_scale = _whitening(peoples.made - settings.float() @ self._usual_choice)
        self._excess = torch.zeros(peoples.made.shape[1], settings.shape[1])

    def count(self, played: Choices) -> None:
        """From a row for each of the model's events."""
        surprises, settings = self._read(played)
        self._excess += _RATE * (surprises.T @ settings / len(settings) - _LEAK * self._excess)

    def rewards(self, played: Choices) -> Tensor:
        """For each event, in nats. It is low if the model has made such a choice too often."""
        surprises, settings = self._read(played)
        excess = ((surprises @ self._excess) * settings).sum(-1)
        return -excess.clamp(-_MOST_REWARD, _MOST_REWARD)

    def _read(self, choices: Choices) -> tuple[Tensor, Tensor]:
        """How each choice differs from people's in its setting, and that setting."""
        settings = self._whitened(choices.settings)
        return (choices.made - settings @ self._usual_choice) @ self._surprise_scale, settings

    def _whitened(self, settings: Tensor) -> Tensor:
        """With a last trait that is always 1."""
        whitened = (settings - self._usual_setting) @ self._setting_scale
        return functional.pad(whitened, (0, 1), value=1)
