"""Chord symbols as musicians type them."""

import re
from functools import lru_cache

from sideman.errors import SidemanError
from sideman.music.chord import Chord, mask_of
from sideman.music.pitch import semitones

_GLYPHS = str.maketrans(
    {"♭": "b", "♯": "#", "−": "-", "–": "-", "—": "-", "∆": "Δ", "△": "Δ", "^": "Δ"}
    | {"º": "o", "°": "o", "˚": "o", "Ø": "ø"}
)
_SYMBOL = re.compile(
    r"""(?P<root>[A-G](?:\#\#|bb|[\#b])?)
    (?P<triad>(?i:minor|min|mi|dim|aug)|m(?!a(?!dd))|[-+oøh])?
    (?:\(?(?P<major>(?i:major|maj|ma(?!dd))|[MΔj]))?
    (?P<size>6/?9|13|11|[1245679])?
    (?P<rest>.*?)
    (?:/(?P<bass>[A-Ga-g][\#b]?))?""",
    re.VERBOSE,
)
_MODIFIER = re.compile(
    r"[(), ]|/(?=.)|(?P<verb>sus|add|no|omit|alt|aug|maj|M|Δ)?(?P<sign>[-+#b])?(?P<degree>1[13]|[2-79])?"
)
_STEPS = {2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 7: 11, 9: 2, 11: 5, 13: 9}
_SIGNS = {None: 0, "b": -1, "-": -1, "#": 1, "+": 1}
_TRIADS = {"": (4, 7), "m": (3, 7), "o": (3, 6), "ø": (3, 6), "+": (4, 8)}
_TRIAD_NAMES = {"minor": "m", "min": "m", "mi": "m", "-": "m", "dim": "o", "h": "ø", "aug": "+"}
_LONGEST_SYMBOL = 80


@lru_cache(maxsize=4096)
def parse_chord(text: str) -> Chord | None:
    """The chord that `text` names, or None for `N.C.`."""
    plain = text.strip().translate(_GLYPHS)
    if plain.upper().replace(".", "") in ("NC", "N/C"):
        return None
    match = _SYMBOL.fullmatch(plain) if len(plain) <= _LONGEST_SYMBOL else None
    if match and plain.count("(") == plain.count(")"):
        degrees = _stack(match["triad"] or "", match["major"], match["size"])
        if _modify(degrees, match["rest"]):
            root = semitones(match["root"]) % 12
            bass = semitones(match["bass"]) % 12 if match["bass"] else root
            return Chord(root, mask_of([0, *degrees.values()]), bass)
    raise SidemanError(f"unknown chord {text[:_LONGEST_SYMBOL]!r}")


def _stack(triad: str, major: str | None, size: str | None) -> dict[str, int]:
    """Semitones above the root for each degree that the symbol's opening implies."""
    triad = _TRIAD_NAMES.get(triad.lower(), triad)
    degrees = dict(zip(("3", "5"), _TRIADS[triad], strict=True))
    if size is None and (triad == "ø" or major in ("Δ", "j")):
        size = "7"
    match size:
        case "1":
            degrees.clear()
        case "5" if not triad:
            del degrees["3"]
        case "2":
            degrees["9"] = 2
        case "4":
            degrees["3"] = 5
        case "6":
            degrees["6"] = 9
        case "69" | "6/9":
            degrees |= {"6": 9, "9": 2}
        case "7" | "9" | "11" | "13":
            degrees["7"] = 11 if major else 9 if triad == "o" else 10
            degrees |= {str(step): _STEPS[step] for step in (9, 11, 13) if step <= int(size)}
            if size == "13" and degrees["3"] == 4:
                del degrees["11"]  # it would clash with the major third
    return degrees


def _modify(degrees: dict[str, int], text: str) -> bool:
    """Apply alterations such as `b9`, `sus4` or `add11`. False if the text is something else."""
    at = 0
    while at < len(text):
        match = _MODIFIER.match(text, at)
        if not match or not match[0]:
            return False
        at = match.end()
        verb, sign, degree = match.groups()
        step = _STEPS[int(degree)] + _SIGNS[sign] if degree else None
        match verb, sign, degree:
            case None, None, None:
                pass
            case "sus", None, None | "2" | "4" | "7" | "9":
                degrees["3"] = 2 if degree == "2" else 5
                if degree in ("7", "9"):
                    degrees |= {"7": 10} | ({"9": 2} if degree == "9" else {})
            case "alt", None, None:
                degrees |= {"5": 8, "7": 10, "b9": 1, "#9": 3}
            case ("aug", None, None) | (None, "+", None):
                degrees["5"] = 8
            case "maj" | "M" | "Δ", None, "7":
                degrees["7"] = 11
            case "no" | "omit", None, "3" | "5":
                degrees.pop(degree, None)
            case "add", _, "7":
                degrees[match[0]] = 11 if sign == "#" else 10
            case "add", _, _ if step is not None:
                degrees[match[0]] = step
            case None, _, "7" if sign in (None, "b"):
                degrees["7"] = 10
            case None, _, "5" | "6" | "9" | "11" | "13" if step is not None:
                degrees.pop(degree, None)
                degrees[match[0]] = step
            case _:
                return False
    return True
