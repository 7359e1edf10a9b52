"""The values of ABC's information fields, and of its quoted chord names."""

import re
from functools import lru_cache

from sideman.errors import SidemanError
from sideman.formats.bars import GRAINS, too_many_bars
from sideman.formats.notation import FIFTHS, altered_by
from sideman.music.chord import Chord
from sideman.music.meter import WHOLE, Meter
from sideman.music.sheet import MOST_BARS
from sideman.music.symbols import parse_chord

WHOLE_NOTE = WHOLE * GRAINS
ACCIDENTALS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
_MODES = {"": 0, "maj": 0, "ion": 0, "lyd": 1, "mix": -1, "dor": -2, "phr": -4, "loc": -5}
_MODES |= {"m": -3, "min": -3, "aeo": -3}
_CLEF = re.compile(r"\b[a-z]+=\S+|\b(treble|bass|alto|tenor|perc)\S*")
_DIRECTION = re.compile(
    r"[^A-H]|.* [a-z]{3}|(?i:fine|coda|end|chorus|bridge|break|d\.? ?[cs]\b|da ?capo|dal )"
)


def parse_key(text: str, current: dict[str, int]) -> dict[str, int]:
    """The signature, as semitones to add to each letter. A field with only a clef keeps it."""
    value = _CLEF.sub("", text).strip()
    if not value:
        return current
    if value.lower() == "none" or value in ("HP", "Hp"):
        return {} if value.lower() == "none" else {"F": 1, "C": 1}
    match = re.fullmatch(r"([A-G])([#b]?)\s*([A-Za-z]*)((?:\s*[_^=]{1,2}[A-Ga-g])*)", value)
    mode = match[3].lower()[:3] if match else ""
    if not match or (mode not in _MODES and mode != "exp"):
        raise SidemanError(f"unknown key {text!r}")
    signature = {}
    if mode != "exp":
        sharps = FIFTHS.index(match[1]) - 1 + {"": 0, "#": 7, "b": -7}[match[2]] + _MODES[mode]
        signature = altered_by(sharps)
    for sign, letter in re.findall(r"(\^\^|__|[_^=])([A-Ga-g])", match[4]):
        signature[letter.upper()] = ACCIDENTALS[sign]
    return signature


def parse_meter(text: str) -> Meter | None:
    if text.lower() in ("", "none"):
        return None
    if additive := re.fullmatch(r"\(?(\d\d?(?:\+\d\d?)+)\)?(/\d+)", text):
        text = f"{sum(map(int, additive[1].split('+')))}{additive[2]}"
    return Meter.parse(text)


def parse_unit(text: str) -> int:
    """The unit note length, in grains."""
    match = re.fullmatch(r"1(?:\s*/\s*(1|2|4|8|16|32|64|128))?", text)
    if not match:
        raise SidemanError(f"unknown note length {text!r}: write it like 1/8")
    return WHOLE_NOTE // int(match[1] or 1)


def parse_tempo(text: str) -> float | None:
    """Quarter notes a minute; None for words alone, or a number with no note value."""
    match = re.search(r"((?:\d{1,2}/[1-9]\d?\s*){1,4})=\s*(\d{1,3})", text)
    if not match:
        return None
    beat = sum(int(top) / int(bottom) for top, bottom in re.findall(r"(\d+)/(\d+)", match[1]))
    return beat * 4 * int(match[2]) or None


def parse_part_order(text: str) -> str:
    """`A(BC)2` as `ABCBC`. Empty if the field holds something else, such as a remark."""
    plain = re.sub(r"[ .]", "", text)
    if not re.fullmatch(r"[A-Z()\d]+", plain):
        return ""
    groups: list[list[str]] = [[]]
    size = 0
    for token in re.findall(r"\d{1,6}|.", plain):
        if token == "(":
            groups.append([])
        elif token == ")" and len(groups) > 1:
            closed = "".join(groups.pop())
            groups[-1].append(closed)
        elif token.isalpha():
            groups[-1].append(token)
            size += 1
        elif token.isdigit() and groups[-1]:
            size += len(groups[-1][-1]) * (int(token) - 1)
            if size > MOST_BARS:
                raise too_many_bars()
            groups[-1][-1] *= int(token)
        else:
            raise SidemanError(f"unknown part order {text!r}")
    return "".join("".join(group) for group in groups)


@lru_cache(maxsize=4096)
def quoted_chords(text: str) -> tuple[Chord | None, ...]:
    """The chord in a quoted string; nothing for an annotation or a bracketed alternative."""
    name = re.sub(r"\s*\([A-G].*\)$", "", text.partition(";")[0].strip())
    # The Nottingham collection writes Cd for Cdim, Ca for Caug and D/f+ for D/F#.
    name = re.sub(r"^([A-G][#b]?)d(?=7?(/|$))", r"\1dim", name)
    name = re.sub(r"^([A-G][#b]?)a(?=7?(/|$))", r"\1aug", name)
    name = re.sub(r"(/[a-g])\+$", r"\1#", name)
    try:
        return (parse_chord(name.replace(" ", "")),)
    except SidemanError:
        if not name or _DIRECTION.match(name):
            return ()
        raise
