"""The fixed split by tune. It comes before transposition, so no tune is on both sides."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Literal

from sideman.corpus.tunes import Tune

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
Selection = Split | Literal["both"]  # `both` is validation and test together

_HELD_OUT_DIGITS: dict[int, Split] = {0: "test", 1: "validation"}  # by the last digit of a hash
_HASH_BYTES = 8
_IGNORED_IN_TITLES = re.compile(r"\(.*?\)|\bthe\b|[\W_]")
# More tunes than this under one title are no versions: a DAW has named each clip after its track.
_MOST_VERSIONS, _MOST_VERSIONS_SHARE = 2, 0.25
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
    hash_of = _title_hasher(tunes)
    training_runs: set[bytes] = set()
    for tune in tunes:
        if _split_by(hash_of(tune)) == "train":
            training_runs |= _interval_runs(tune)
    splits: dict[Split, list[Tune]] = {split: [] for split in SPLITS}
    for tune in tunes:
        split = _split_by(hash_of(tune))
        if split != "train" and _is_version(tune, training_runs):
            split = "train"
        splits[split].append(tune)
    _top_up_validation(splits, hash_of)
    return splits


def _top_up_validation(splits: dict[Split, list[Tune]], hash_of: Callable[[Tune], int]) -> None:
    """Among a few tunes, no title may hash to validation, or all the tunes may be alike."""
    total = sum(map(len, splits.values()))
    wanted = max(min(total // _TOP_UP_ONE_IN, _FEWEST_FOR_VALIDATION), 1)
    candidates = sorted(splits["train"], key=hash_of)
    while len(splits["validation"]) < wanted and len(candidates) > 1:
        tune = candidates.pop()
        splits["train"].remove(tune)
        splits["validation"].append(tune)


def plain_title(title: str) -> str:
    """The same for versions of a tune, such as `The Ash Grove` and `Ash Grove (2)`."""
    return _IGNORED_IN_TITLES.sub("", title.casefold())


def _title_hasher(tunes: list[Tune]) -> Callable[[Tune], int]:
    """A tune's name stands in for a title that is missing, or that tells it from few others."""
    counts = Counter(plain_title(tune.sheet.title) for tune in tunes)
    most = max(_MOST_VERSIONS, _MOST_VERSIONS_SHARE * len(tunes))

    def hash_of(tune: Tune) -> int:
        title = plain_title(tune.sheet.title)
        return _hash(title if title and counts[title] <= most else tune.name)

    return hash_of


def _hash(text: str) -> int:
    data = text.encode(errors="surrogatepass")  # a file's name may not be valid Unicode
    return int.from_bytes(hashlib.sha256(data).digest()[:_HASH_BYTES])


def _split_by(title_hash: int) -> Split:
    return _HELD_OUT_DIGITS.get(title_hash % 10, "train")


def _is_version(tune: Tune, known_runs: set[bytes]) -> bool:
    runs = _interval_runs(tune)
    return len(runs & known_runs) > _SAME_TUNE * len(runs)


def _interval_runs(tune: Tune) -> set[bytes]:
    """Every run of twelve melodic intervals, with each interval as a byte."""
    intervals = bytes((new.pitch - old.pitch) % 256 for old, new in pairwise(tune.sheet.notes))
    starts = range(len(intervals) - _RUN_INTERVALS)
    return {intervals[start : start + _RUN_INTERVALS] for start in starts}
