"""ABC's quoted strings, which may be chords or words."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from sideman.errors import SidemanError
from sideman.music.chord import Chord
from sideman.music.symbols import parse_chord

LONGEST_QUOTE = 200

_SOLFEGE = {"do": "C", "re": "D", "ré": "D", "mi": "E", "fa": "F", "sol": "G", "la": "A", "si": "B"}
_SYLLABLE = re.compile(rf"(?:^(?=[A-Z])|(?<=/))(?i:{'|'.join(_SOLFEGE)})(?![oh])")  # not `Solo`
_LETTER_NAME = re.compile(r"[A-G]|N[./]?C\.?$")
_DIRECTION = re.compile(r"(?i:fine|coda|end|chorus|bridge|break|d\.? ?[cs]\b|da ?capo|dal )")
_JUMP = re.compile(r"(?i)\b(?:d\.[ ]?[cs]\b|da ?capo|dal ?segno|dacoda)|^\W*D[CS]\b")
# What starts with a note's letter, and yet is plainly no mistyped chord.
_WORDS = re.compile(
    r"""H$  # a fermata
    | . (?![\#b♯♭]?(?i:ma[j7]|min?\d|dim|aug|sus|add|alt)) [^\W\d]{2} (?!\w?\d)  # Allegro
    | .*[ ][^\W\d]{3}  # A part
    """,
    re.VERBOSE,
)
# A chord in small letters counts, but not the f of forte.
_COULD_BE_CHORD = re.compile(
    r"""[A-H] | (?!f$)[a-h][\#b]?(?:m|maj|dim|sus)?\d?$
    | [I-Z][\#b]?(?:m|maj|min|dim|aug|sus)?[5679]$  # Vmaj7
    | /[A-Ga-g][\#b]?$  # a bass note alone
    | (?:do|r[eé]|mi|fa|sol|la|si)[\#b]?\ ?(?:m7?|7)$
    """,
    re.VERBOSE,
)
_ESCAPED_ACCIDENTAL = re.compile(r"\\(?=[#b])")  # as in `F\#m`, which older programs need
# The Nottingham collection writes Cd for Cdim, Ca for Caug and D/f+ for D/F#.
_NOTTINGHAM = [
    (re.compile(r"^([A-G][#b]?)d(?=7?(/|$))"), r"\1dim"),
    (re.compile(r"^([A-G][#b]?)a(?=7?(/|$))"), r"\1aug"),
    (re.compile(r"(/[a-g])\+$"), r"\1#"),
]


class Words(Enum):
    """A quoted string that is no chord."""

    PLAIN = auto()
    DOUBTFUL = auto()  # its writer may have meant a chord


def is_jump(text: str) -> bool:
    """Whether an annotation or a decoration says D.C. or D.S."""
    return bool(_JUMP.search(text.lstrip("^_<>@")))


def uses_solfege(quotes: Iterable[str]) -> bool:
    """Whether a tune's chords are Do, Re and Mi. Among letters, `Do` is D diminished."""
    names = {_first_name(text[:LONGEST_QUOTE]) for text in quotes}
    sung = {name for name in names if _is_sung(name)}
    lettered = {name for name in names - sung if is_chord(name)}
    if len(sung) == 1:  # a lone `La` or `Sim` may be a word
        return not lettered and is_chord(*sung)
    return len(sung) > len(lettered) or not all(map(is_chord, sung))


@lru_cache(maxsize=4096)
def read_quote(text: str, solfege: bool) -> Chord | Words | None:
    """The first chord in a quoted string; None is N.C. A mistyped chord is an error."""
    name = _first_name(text)
    if solfege and _is_sung(name):
        return _parsed(_in_letters(name))
    if solfege and len(name) == 1 and is_chord(name):
        return Words.DOUBTFUL  # it is likelier to name a section
    if is_chord(name):
        return _parsed(name)
    if names_several(text):
        return _parsed(name.split()[0])
    if _DIRECTION.match(name):
        return Words.PLAIN
    if re.match("[A-H]", name) and not _WORDS.match(name):
        raise SidemanError(f"unknown chord {name!r}")
    if _COULD_BE_CHORD.match(name) or _is_sung(name):
        return Words.DOUBTFUL
    return Words.PLAIN


@lru_cache(maxsize=4096)
def names_several(text: str) -> bool:
    """Whether a quoted string is two or more chords with spaces between them."""
    name = _first_name(text)
    return bool(name) and not is_chord(name) and all(map(is_chord, name.split()))


@lru_cache(maxsize=4096)
def _first_name(text: str) -> str:
    """Without the alternatives that follow a semicolon or stand in brackets."""
    first = _ESCAPED_ACCIDENTAL.sub("", text.partition(";")[0].strip())
    return re.sub(r"\s*\([A-G].*\)$", "", first)


@lru_cache(maxsize=4096)
def _is_sung(name: str) -> bool:
    return bool(_SYLLABLE.match(name)) and is_chord(_in_letters(name))


def _in_letters(name: str) -> str:
    return _SYLLABLE.sub(lambda syllable: _SOLFEGE.get(syllable[0].lower(), "?"), name)


def _parsed(name: str) -> Chord | None:
    for pattern, usual in _NOTTINGHAM:
        name = pattern.sub(usual, name)
    return parse_chord(name.replace(" ", ""))


@lru_cache(maxsize=4096)
def is_chord(name: str) -> bool:
    if not _LETTER_NAME.match(name):
        return False
    try:
        _parsed(name)
    except SidemanError:
        return False
    return True
