"""The Soloist for each family of model."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from sideman.music import paper
from sideman.music.events import PITCH_CLASSES, Harmony, Place, Step
from sideman.music.features import CORE_TOKENS, HEAD_TOKENS, History, Outlook
from sideman.music.meter import WHOLE
from sideman.soloist.bundle import Bundle, load_bundle
from sideman.soloist.session import Device
from sideman.soloist.soloist import Soloist


class LiveSoloist(Soloist):
    vocabulary: ClassVar = CORE_TOKENS | {
        f"head {name}": size for name, size in HEAD_TOKENS.items()
    }
    _silence = History()

    def _look_ahead(self, history: History, place: Place) -> tuple[Outlook, list[int]]:
        outlook = history.look_ahead(place)
        return outlook, outlook.core_tokens(self._style)

    def _late_inputs(self, outlook: Outlook, harmony: Harmony) -> dict[str, Any]:
        codes, tones = outlook.head_inputs(harmony)
        return {"codes": np.array([codes], np.int64), "tones": tones[None]}

    def _remember(self, outlook: Outlook, step: Step) -> History:
        return outlook.after(step.harmony.chord, step.event)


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
