"""Lines that say something about the tune: `Tempo: 120`, `Capo 2`, `Waltz 3/4`."""

import re
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.formats.chart.source import Span
from sideman.music.meter import Meter, checked_tempo
from sideman.music.scale import SPELLINGS

_CHORD_LIST = (
    "(?:(?:main|basic|guitar|ukulele) )?chords?(?: used| needed| required| list| shapes)?"
    "(?: in th(?:is|e) song)?|acordes|accord[si]|akkorde"
)
# Each field that Sideman uses, and the names that it goes by.
_FIELDS = {
    "title": "title|song(?: title| name)?|tune|name|titel|titre|t[ií]tulo",
    "tempo": "tempo|bpm",
    "meter": "met(?:er|re)|time(?: sig(?:nature|\\.)?)?|takt|compasso?|compás",
    "key": "key(?: signature)?|tom|tono?|tonart|tonalit[éà]|tonalidade?|toonsoort",
    "style": "style",
    "arrangement": "arrangement",
    "capo": "[ck]apo|capotraste|cejilla",
    "transpose": "transpose",
    "form": "form|order|structure|flow|sequence|road ?map",
    "chords": f"{_CHORD_LIST}|uses|you(?: will|['’]ll)? need",
    "tuning": "tuning|afinação|afinación|stimmung",
    "feel": "feel|groove|rhythm",
    "credit": "artist|composer|author|arranger|lyricist|album|year|date|source|copyright|subtitle"
    "|genre|difficulty|duration|notes?|comments?|scales?|ccli|range|recorded in"
    "|(?:original|actual|concert|sounding) key|(?:first|starting) note"
    "|strum(?:ming)?(?: pattern)?|(?:\\w{1,12} (?:(?:and|&) \\w{1,12} )?)?by",
}
_NAME = "|".join(f"(?P<{field}>{names})" for field, names in _FIELDS.items())
_HEADER = re.compile(rf"(?<!\w)(?:{_NAME})\*{{0,2}} ?[:=](?!\|\||\|:)\*{{0,2}}", re.IGNORECASE)
_LIST_WITHOUT_COLON = re.compile(
    rf"[\[*]{{0,2}}(?:{_CHORD_LIST})[\]*]{{0,2}}$|chords (?:used|needed)(?: [-–])? ", re.IGNORECASE
)
_WHOLE_LINE = ("title", "arrangement", "style", "chords")  # when first, no other field follows
_ON_ONE_LINE = ("tempo", "meter", "key", "capo")
_HALF_NOTES = ("\U0001d15e", "\U0001d157\U0001d165")  # the glyph, whole and in two pieces
_BEAT = (
    rf"(?:[♩♪q]|{'|'.join(_HALF_NOTES)})\.?|[13]/[248]"
    r"|(?:dotted[ ])?(?:quarter|crotchet|half|minim|eighth)(?:[ ]note)?"
)
_NUMBER = r"\d{1,3}(?:[.,]\d{1,6})?"
_USUAL_METER = r"(?:[2-79][ ]?/[ ]?4|[2-4]/2|(?:[3-9]|1[0-35])[ ]?/[ ]?8|¾)"
_ORDINAL_FRETS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")
_SPELT_FRETS = ("one", "two", "three", "four", "five", "six", "seven")
_FRET = rf"(?:\d\d?(?:st|nd|rd|th|[ªº°])?|[IVX]{{1,4}}|{'|'.join(_ORDINAL_FRETS + _SPELT_FRETS)})"
_FRET_WORD = "(?:fret|casa|traste|bund)"
_IS = r"(?::|\ [-–])?"  # between a field's name and its value
_NOTE_NAME = "[A-Ga-g][#b♯♭]?"
_MODE = f"(?i:{'|'.join(sorted(SPELLINGS, key=len, reverse=True))})".replace(" ", "[ ]")
_VALUES_BELOW = {
    "tuning": rf"(?:{_NOTE_NAME}[ -]?){{4,7}}",
    "key": rf"{_NOTE_NAME}(?:m| {_MODE})?",
    "capo": rf"(?i)no capo|none|{_FRET}(?: fret)?",
    "tempo": rf"(?i){_NUMBER}(?: ?bpm)?",
}
_FACT = re.compile(
    rf"""(?<![\w/])(?:
      (?P<capo> no\ capo | {_FRET}\ fret\ capo
        | (?<!da\ )(?:{_FIELDS["capo"]})(?:\ ?[-–:=])?\ ?(?:(?:on|at|na|en|im|auf)\ )?(?:the\ |el\ )?
          (?:{_FRET_WORD}\ )?{_FRET}(?:\.?\ {_FRET_WORD})? )
    | (?P<tempo> (?:tempo{_IS}\ )?(?:{_BEAT})\ ?=\ ?{_NUMBER}(?:\ ?bpm)?
        | (?:tempo{_IS}\ )?{_NUMBER}\ ?bpm | (?:tempo|bpm){_IS}\ ?{_NUMBER} )
    | (?P<meter> (?:met(?:er|re)|time(?:\ signature)?){_IS}\ \d\d?/\d\d?
        | (?<!page\ )(?<!part\ )(?:in\ )?{_USUAL_METER}(?:\ time)? | (?:common|cut)\ time )
    | (?:in\ the\ )?key(?:\ of|\ is|{_IS})\ (?P<key> (?-i:[A-G])[\#b♯♭]?(?:m|\ ?(?:{_MODE}|maj|min))? )
    )(?![\w/\#])""",
    re.IGNORECASE | re.VERBOSE,
)
_TEMPO = re.compile(rf"(?:({_BEAT}) ?= ?)?(?<![\d/])(\d+(?:[.,]\d+)?)(?![\d/])", re.IGNORECASE)
_QUARTERS = {"♪": 0.5, "eighth": 0.5, "1/8": 0.5, "3/8": 1.5, "3/4": 3.0}
_QUARTERS |= dict.fromkeys((*_HALF_NOTES, "half", "minim", "1/2"), 2.0)
_DOTTED = 1.5
_METER_NAMES = {"common time": "4/4", "cut time": "2/2", "waltz": "3/4", "𝄴": "4/4", "𝄵": "2/2"}
_ROMAN_FRETS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_PUNCTUATION = " \t,;|-–—•·*"


class Header(NamedTuple):
    field: str  # a key of `_FIELDS`
    value: Span


def headers_in(line: Span) -> list[Header]:
    """The fields of a line such as `Key: G, Tempo: 96`. Empty if it does not start with one."""
    start = len(line.text) - len(line.text.lstrip("*"))
    first = _HEADER.match(line.text, start)
    if not first:
        chord_list = _LIST_WITHOUT_COLON.match(line.text)
        return [Header("chords", line.part(chord_list.end()))] if chord_list else []
    if first.lastgroup == "title":
        return [Header("title", line.part(first.end()))]
    later = [
        match for match in _HEADER.finditer(line.text, first.end()) if match.lastgroup != "title"
    ]
    if first.lastgroup in _WHOLE_LINE:
        later = [match for match in later if match.lastgroup in _ON_ONE_LINE]
    ends = [*(match.start() for match in later), len(line.text)]
    headers = []
    for match, end in zip([first, *later], ends, strict=True):
        value = line.part(match.end(), end)
        if end < len(line.text):
            value = value.part(0, len(value.text.rstrip(_PUNCTUATION)))
        if match.lastgroup == "key" and value.text.startswith("[") and value.text.endswith("]"):
            value = value.part(1, -1)
        headers.append(Header(match.lastgroup or "", value))
    return headers


def facts_in(line: Span) -> tuple[list[Header], str]:
    """What a line of words says of the meter, tempo, key or capo, and the words that are left."""
    facts = [
        Header(match.lastgroup, line.part(*match.span(match.lastgroup)))
        for match in _FACT.finditer(line.text)
        if match.lastgroup
    ]
    if not facts:
        return [], line.text
    left = " ".join(_FACT.sub("", line.text).split())
    return facts, re.sub(r"[(\[][ ,;]{0,9}[)\]]", "", left).strip(_PUNCTUATION)


def capo_in(words: Span) -> list[Header]:
    """A subtitle or a note may say where the capo goes."""
    return [fact for fact in facts_in(words)[0] if fact.field == "capo"]


def is_value_for(header: Header, line: Span) -> bool:
    """Whether the header is empty, and the line below it holds just what it lacks."""
    if header.value.text or line.line != header.value.line + 1 or header.field not in _VALUES_BELOW:
        return False
    return bool(re.fullmatch(_VALUES_BELOW[header.field], line.text))


def tempo_in(text: str) -> float | None:
    """Quarter notes a minute, or None for words alone."""
    match = _TEMPO.search(text)
    if not match:
        return None
    beat = (match[1] or "").lower()
    quarters = next((size for name, size in _QUARTERS.items() if name in beat), 1.0)
    if beat.endswith(".") or "dotted" in beat:
        quarters *= _DOTTED
    return checked_tempo(float(match[2].replace(",", ".")) * quarters)


def meter_in(text: str) -> Meter:
    figures = re.findall(r"(?<![\d+])\d{1,3} ?/ ?\d{1,3}", text.replace("¾", "3/4"))
    return Meter.parse(figures[0] if len(figures) == 1 else _METER_NAMES.get(text.lower(), text))


def fret_in(text: str) -> int:
    words = re.findall(r"\d{1,3}|[a-z]+", text.lower())
    for word in words:
        if word in ("no", "none", "off"):
            return 0
        if word.isdigit() and int(word) <= len(_ROMAN_FRETS):
            return int(word)
        for names in (_ROMAN_FRETS, _ORDINAL_FRETS, _SPELT_FRETS):
            if word in names:
                return names.index(word) + 1
    if not words:
        return 0
    raise SidemanError(f"unknown capo {text[:60]!r}: write it like Capo 2")
