"""The Soloist for each family of model."""

from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sideman.music import paper
from sideman.music.events import PITCH_CLASSES, REST, Harmony, Place, Step
from sideman.music.features import CORE_TOKENS, HEAD_TOKENS, History, Outlook
from sideman.music.meter import WHOLE
from sideman.music.pitch import LOWEST
from sideman.soloist.bundle import Bundle, load_bundle
from sideman.soloist.session import Device
from sideman.soloist.soloist import Soloist
from sideman.soloist.steering import Floats

_RUN = 4  # notes
_REMEMBERED = 384  # notes among which a run counts as heard before: some 64 bars
_SETTLING = 96  # notes over which the share of new runs is averaged
_GAIN = 25.0  # nats against repeating, for each unit by which that share falls short
_LEANS = (-8.0, 0.5)  # nats; the most against repeating, and for it


class _Played(NamedTuple):
    features: Any  # a History, or its Outlook
    pitches: bytes = b""
    shortfall: float = 0.0  # of new runs, against the style's share


class LiveSoloist(Soloist):
    """The live model. Its memory feeds on its own output, so repetition is held to a human rate."""

    vocabulary: ClassVar = CORE_TOKENS | {
        f"head {name}": size for name, size in HEAD_TOKENS.items()
    }
    _silence = _Played(History())

    def _look_ahead(self, history: _Played, place: Place) -> tuple[_Played, list[int]]:
        outlook: Outlook = history.features.look_ahead(place)
        return _Played(outlook, *history[1:]), outlook.core_tokens(self._style)

    def _late_inputs(self, outlook: _Played, harmony: Harmony) -> dict[str, Any]:
        codes, tones = outlook.features.head_inputs(harmony)
        return {"codes": np.array([codes], np.int64), "tones": tones[None]}

    def _remember(self, outlook: _Played, step: Step) -> _Played:
        features, pitches, shortfall = outlook
        freshness = self.manifest.sampling.freshness
        if freshness and step.event.pitch != REST:
            pitches = pitches[1 - _REMEMBERED :] + bytes([step.event.pitch])
            fresh = pitches.find(pitches[-_RUN:], 0, -1) < 0
            shortfall += (freshness - fresh - shortfall) / _SETTLING
        return _Played(features.after(step.harmony.chord, step.event), pitches, shortfall)

    def _keep_fresh(self, outlook: _Played, bias: Floats) -> None:
        _, pitches, shortfall = outlook
        lean = min(max(-_GAIN * shortfall, _LEANS[0]), _LEANS[1])
        if lean and len(pitches) >= _RUN:
            stem, sequels, at = pitches[1 - _RUN :], set(), -1
            while (at := pitches.find(stem, at + 1, -1)) >= 0:
                sequels.add(pitches[at + _RUN - 1])
            for pitch in sequels:
                bias[pitch - LOWEST] += lean


class TwinSoloist(Soloist):
    """The conditioning paper's networks. They never see the chord under the note they choose."""

    vocabulary: ClassVar = {
        "pitch": PITCH_CLASSES,
        "duration": len(paper.DURATIONS),
        "position": WHOLE,
    }
    _silence = None

    def _look_ahead(self, history: Step | None, place: Place) -> tuple[None, list[int]]:
        return None, paper.tokens_after(history)

    def _remember(self, outlook: None, step: Step) -> Step:
        return step


SOLOISTS: dict[str, type[Soloist]] = {"live": LiveSoloist, "twin": TwinSoloist}


def load_soloist(source: str | Path | Bundle, device: Device = "auto") -> Soloist:
    """A warmed-up soloist for a shipped style's name, or a bundle."""
    bundle = source if isinstance(source, Bundle) else load_bundle(source)
    return SOLOISTS[bundle.manifest.family](bundle, device)
