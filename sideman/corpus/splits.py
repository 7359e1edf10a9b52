"""The fixed split by tune. It comes before transposition, so no tune is on both sides."""

import hashlib
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

from sideman.corpus.tunes import Tune

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
Selection = Split | Literal["both"]  # `both` is validation and test together

_HELD_OUT_DIGITS: dict[int, Split] = {0: "test", 1: "validation"}  # by the last digit of a hash
_HASH_BYTES = 8
_IGNORED_IN_TITLES = re.compile(r"\(.*?\)|\bthe\b|[\W_]")
_RUN_INTERVALS = 12
_SAME_TUNE = 0.25  # the share of a tune's runs, beyond which it is a version of a training tune
# Validation is topped up to this many tunes, but to no more than one tune in five.
_FEWEST_FOR_VALIDATION = 3
_TOP_UP_ONE_IN = 5


def split_tunes(tunes: Iterable[Tune]) -> dict[Split, list[Tune]]:
    """About eight tenths, a tenth and a tenth, by a hash of the title.

    A held-out tune that is a training tune under another name joins it in training.
    """
    tunes = list(tunes)
    training_runs: set[bytes] = set()
    for tune in tunes:
        if _split_by_title(tune) == "train":
            training_runs |= _interval_runs(tune)
    splits: dict[Split, list[Tune]] = {split: [] for split in SPLITS}
    for tune in tunes:
        split = _split_by_title(tune)
        if split != "train" and _is_version(tune, training_runs):
            split = "train"
        splits[split].append(tune)
    _top_up_validation(splits, len(tunes))
    return splits


def _top_up_validation(splits: dict[Split, list[Tune]], total: int) -> None:
    """Among a few tunes, no title may hash to validation, or all the tunes may be alike."""
    wanted = max(min(total // _TOP_UP_ONE_IN, _FEWEST_FOR_VALIDATION), 1)
    candidates = sorted(splits["train"], key=_title_hash)
    while len(splits["validation"]) < wanted and len(candidates) > 1:
        tune = candidates.pop()
        splits["train"].remove(tune)
        splits["validation"].append(tune)


def plain_title(title: str) -> str:
    """The same for versions of a tune, such as `The Ash Grove` and `Ash Grove (2)`."""
    return _IGNORED_IN_TITLES.sub("", title.casefold())


def _title_hash(tune: Tune) -> int:
    title = plain_title(tune.sheet.title) or tune.name
    data = title.encode(errors="surrogatepass")  # a file's name may not be valid Unicode
    return int.from_bytes(hashlib.sha256(data).digest()[:_HASH_BYTES])


def _split_by_title(tune: Tune) -> Split:
    return _HELD_OUT_DIGITS.get(_title_hash(tune) % 10, "train")


def _is_version(tune: Tune, known_runs: set[bytes]) -> bool:
    runs = _interval_runs(tune)
    return len(runs & known_runs) > _SAME_TUNE * len(runs)


def _interval_runs(tune: Tune) -> set[bytes]:
    """Every run of twelve melodic intervals, with each interval as a byte."""
    intervals = bytes((new.pitch - old.pitch) % 256 for old, new in pairwise(tune.sheet.notes))
    starts = range(len(intervals) - _RUN_INTERVALS)
    return {intervals[start : start + _RUN_INTERVALS] for start in starts}
