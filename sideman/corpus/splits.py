"""The fixed split by tune. It comes before transposition, so no tune is on both sides."""

import hashlib
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

from sideman.corpus.tunes import Tune

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
_RUN = 12  # intervals
_FEWEST_HELD_OUT = 3
_SAME_TUNE = 0.25  # share of runs


def split_tunes(tunes: Iterable[Tune]) -> dict[Split, list[Tune]]:
    """About eight tenths, a tenth and a tenth, by a hash of the title.

    A held-out tune that is a training tune under another name joins it in training.
    """
    drawn = [(_drawn(tune), tune, _runs(tune)) for tune in tunes]
    known = set().union(*(runs for split, _, runs in drawn if split == "train"))
    splits: dict[Split, list[Tune]] = {split: [] for split in SPLITS}
    for split, tune, runs in drawn:
        splits["train" if len(runs & known) > _SAME_TUNE * len(runs) else split].append(tune)
    training = sorted(splits["train"], key=_lot)
    wanted = min(len(drawn) // 5, _FEWEST_HELD_OUT) or int(len(drawn) > 1)
    # A few tunes may draw no lot for validation, or all be alike.
    while len(splits["validation"]) < wanted and len(training) > 1:
        splits["validation"].append(tune := training.pop())
        splits["train"].remove(tune)
    return splits


def _lot(tune: Tune) -> int:
    title = re.sub(r"\(.*?\)|\bthe\b|[\W_]", "", tune.sheet.title.casefold()) or tune.name
    return int.from_bytes(hashlib.sha256(title.encode()).digest()[:8])


def _drawn(tune: Tune) -> Split:
    tenth = _lot(tune) % 10
    return "test" if tenth == 0 else "validation" if tenth == 1 else "train"


def _runs(tune: Tune) -> set[bytes]:
    steps = bytes((new.pitch - old.pitch) % 256 for old, new in pairwise(tune.sheet.notes))
    return {steps[start : start + _RUN] for start in range(len(steps) - _RUN)}
