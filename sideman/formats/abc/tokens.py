"""The symbols in a line of ABC's music code."""

import re
from functools import lru_cache
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.formats.abc.pitches import NOTE

_LENGTH = r"[0-9]{0,3}/{0,6}[0-9]{0,3}"
_INVISIBLE_BAR_LINE = "[|]"
_PASSES = r"[1-9](?:[,-][1-9]){0,8}"
_QUOTE = r'"[^"]*"'
_FIELD = r"\[[A-Za-z]:[^\[\]]*\]"
_DECORATION = r"![^!\s|]*!|\+[^+\s|]*\+"
_WEB_ESCAPE = r"&(?:quot|amp|[lg]t|#[0-9]+);"
_OLD_STOP_NOTES = r"[A-Ga-g,'^=_0-9/]{0,30}"

TIMED_NOTE = re.compile(rf"{NOTE}(?P<length>{_LENGTH})")
QUOTED = re.compile(r'"([^"]*)"')

# The first that matches is taken.
_PATTERNS = {
    "note": TIMED_NOTE.pattern,
    "field": _FIELD,
    "bar": rf"(?::{{0,9}}\[?:{{0,9}}\|[|:\]]*|::+)(?:{_PASSES})?",
    "quote": _QUOTE,
    "ending": rf"\[{_PASSES}",
    "double_stop": rf"\[[^\[\]|]+\]{_LENGTH}|\+{_OLD_STOP_NOTES}[A-G]{_OLD_STOP_NOTES}\+",
    "worded_ending": rf"\[{_QUOTE}",
    "rest": rf"[zx]{_LENGTH}",
    "silent_bars": r"[ZX][0-9]{0,6}",
    "tuplet": r"\([2-9](?::[0-9]?){0,2}",
    "tie": "-",
    "broken_rhythm": ">{1,3}|<{1,3}",
    "decoration": _DECORATION,
    "web_escape": _WEB_ESCAPE,
    "overlay": r"&(?:[^|:]|:(?!:{0,9}\|))*+",
    "ignored": r"[\s()`\\$*.~!yH-Wh-w]|\{[^{}]*\}",
    "loose_repeat": r":[ \t]{0,3}[|\]]|:",
    "stray": r"[0-9/,'=^_+\[\]{}#;?@]",
    "unknown": ".",
}
TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))

# What a word processor makes of the signs that were typed.
_AS_TYPED = str.maketrans("“”„‘’–—\u200b\ufeff", '"""\'\'--  ')
_LETTERS_OR_SYMBOL = re.compile(
    rf"{_QUOTE}|{_FIELD}|{_DECORATION}|{_WEB_ESCAPE}|(?P<letters>[^\W\d_]+)"
)
_FREE_LETTERS = frozenset("hijklmnopqrstw")  # with no meaning unless a tune defines them


def as_typed(line: str) -> str:
    """With straight quotes for curly ones, unless those are inside straight ones."""
    if line.isascii():
        return line
    return re.sub(rf"({_QUOTE})|[^\"]+", lambda run: run[1] or run[0].translate(_AS_TYPED), line)


def words_in(line: str) -> list[re.Match[str]]:
    """Unquoted words, such as `Fine`, whose letters would otherwise be read as notes."""
    if _FREE_LETTERS.isdisjoint(line):
        return []
    runs = [
        run
        for run in _LETTERS_OR_SYMBOL.finditer(line)
        if run["letters"] and run[0][1:].islower() and not _FREE_LETTERS.isdisjoint(run[0])
    ]
    if "|" not in line and _is_word("".join(run[0] for run in runs)):
        return runs
    return [run for run in runs if _is_word(run[0])]


def without(line: str, words: list[re.Match[str]]) -> str:
    starts = [0, *(word.end() for word in words)]
    ends = [*(word.start() for word in words), len(line)]
    return " ".join(line[start:end] for start, end in zip(starts, ends, strict=True))


def _is_word(letters: str) -> bool:
    """Some tunes use one free letter as an ornament, but never a vowel."""
    free = _FREE_LETTERS.intersection(letters)
    return len(free) > 1 or (len(letters) > 2 and bool(free & {"i", "o"}))


@lru_cache(maxsize=1024)
def scaled(length: int, multiplier: str) -> int:
    """`length` times a multiplier such as `3/2`, `/` or `//`."""
    if not multiplier:
        return length
    top, slash, bottom = multiplier.partition("/")
    divisor = int(bottom.lstrip("/") or 2) * 2 ** bottom.count("/") if slash else 1
    if not divisor or not int(top or 1):
        raise SidemanError(f"a note cannot have the length {multiplier!r}")
    return length * int(top or 1) // divisor


class BarLine(NamedTuple):
    passes: int  # through the section that it closes; 0 if it closes no repeat
    ends_section: bool
    opens_repeat: bool
    endings: frozenset[int]  # the passes of an ending that it starts


@lru_cache(maxsize=256)
def bar_line_of(text: str) -> BarLine:
    signs = text.rstrip("0123456789,-")
    numbers = text.removeprefix(signs)
    if ":|" in signs:
        signs = signs.removeprefix(_INVISIBLE_BAR_LINE)
    if "|" not in signs:
        signs = ":|:"
    colons = len(signs) - len(signs.lstrip(":"))
    return BarLine(
        passes=colons + 1 if colons else 0,
        ends_section=len(signs.strip(":")) > 1,
        opens_repeat=":" in signs.lstrip(":"),
        endings=passes_in(numbers) if numbers else frozenset(),
    )


def passes_in(text: str) -> frozenset[int]:
    """The numbers in an ending such as `1,3` or `1-3`."""
    spans = [[int(end) for end in span.split("-")] for span in text.split(",")]
    return frozenset(number for span in spans for number in range(span[0], span[-1] + 1))
