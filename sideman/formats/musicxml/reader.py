"""Lead sheets from MusicXML, through music21."""

import io
import warnings
import zipfile
from fractions import Fraction
from xml.etree import ElementTree

from music21 import bar, harmony, instrument, repeat, spanner, stream, tempo
from music21.musicxml.xmlToM21 import MusicXMLImporter

from sideman.errors import SidemanError
from sideman.files import MEGABYTE
from sideman.formats.bars import GRAINS, Sign, WrittenBar, assemble, too_many_bars
from sideman.formats.repeats import unfold
from sideman.music.chord import Chord, mask_of
from sideman.music.meter import COMMON_TIME, QUARTER, Meter
from sideman.music.sheet import MOST_BARS, LeadSheet

LARGEST = 20 * MEGABYTE  # unpacked
_SIGNS: dict[type, Sign] = {
    repeat.Segno: "segno",
    repeat.Coda: "coda",
    repeat.Fine: "fine",
    **dict.fromkeys((repeat.DaCapo, repeat.DaCapoAlFine, repeat.DaCapoAlCoda), "da capo"),
    **dict.fromkeys((repeat.DalSegno, repeat.DalSegnoAlFine, repeat.DalSegnoAlCoda), "dal segno"),
}
_STEPS = {1: 0, 2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 7: 11, 9: 2, 11: 5, 13: 9}
_OLD_KINDS = {"minor-major": "minor-major-seventh", "": "major", "other": "major"}


def read_musicxml(data: bytes) -> LeadSheet:
    """The top line of the first part, at sounding pitch, with the chords of the first that has any."""
    importer = MusicXMLImporter()
    try:
        root = ElementTree.fromstring(_unpacked(data))
        if max((len(part) for part in root.findall("part")), default=0) > MOST_BARS:
            raise too_many_bars()
        if root.tag != "score-partwise" or root.find("part") is None:
            raise SidemanError("it is not a MusicXML score written part by part")
        with warnings.catch_warnings(action="ignore"):
            importer.xmlRootToScore(root, importer.stream)
    except SidemanError:
        raise
    except Exception as error:  # the zip, XML and music21 parsers share no narrower base
        raise SidemanError(
            f"not readable MusicXML ({' '.join(str(error).split())[:200]})"
        ) from None
    parts = list(importer.stream.parts)
    bars = _bars(parts[0])
    charted = next((part for part in parts if part[harmony.ChordSymbol]), parts[0])
    for written, measure in zip(bars, charted.getElementsByClass(stream.Measure), strict=False):
        symbols = measure.flatten().getElementsByClass(harmony.ChordSymbol)
        placed = [
            (_grains(each.offset), _chord(each, _shift(charted), measure)) for each in symbols
        ]
        written.chords = sorted(dict(reversed(placed)).items())  # the first of any alternatives
    marks = (mark.getQuarterBPM() for mark in parts[0][tempo.MetronomeMark])
    title = root.findtext("work/work-title") or root.findtext("movement-title") or ""
    return assemble(
        unfold(bars), title.strip(), next((round(each, 2) for each in marks if each), None)
    )


def _unpacked(data: bytes) -> bytes:
    if not data.startswith(b"PK"):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(info.file_size for info in archive.filelist) > LARGEST:
            raise SidemanError(f"it unpacks to more than {LARGEST // MEGABYTE} MB")
        # Not by container.xml, which is malformed in many files whose title has an apostrophe.
        scores = [name for name in archive.namelist() if name.lower().endswith("xml")]
        return archive.read(
            next(name for name in scores if not name.startswith(("META-INF", "__")))
        )


def _grains(quarters: float | Fraction) -> int:
    return round(quarters * QUARTER * GRAINS)


def _shift(part: stream.Part) -> int:
    """Semitones from written to sounding pitch."""
    first = part[instrument.Instrument].first()
    return round(first.transposition.semitones) if first and first.transposition else 0


def _bars(part: stream.Part) -> list[WrittenBar]:
    shift, meter, bars = _shift(part), COMMON_TIME, []
    brackets = list(part[spanner.RepeatBracket])
    endings = {id(each.getFirst()): frozenset(each.numberRange) for each in brackets}
    closing = {id(each.getLast()) for each in brackets}
    for measure in part.getElementsByClass(stream.Measure):
        if signature := measure.timeSignature:
            meter = Meter.parse(f"{signature.numerator}/{signature.denominator}")
        voice = measure.voices[0] if measure.voices else measure
        sounds = [each for each in voice.notesAndRests if not isinstance(each, harmony.Harmony)]
        length = max((_grains(each.offset + each.quarterLength) for each in sounds), default=0)
        written = WrittenBar(
            meter, length or meter.ticks * GRAINS, endings=endings.get(id(measure), frozenset())
        )
        for sound in sounds:
            if sound.pitches and sound.quarterLength:  # grace notes have no length
                top = max(getattr(sound, "notes", [sound]), key=lambda each: each.pitch.ps)
                tied = top.tie is not None and top.tie.type in ("start", "continue")
                pitch = min(max(top.pitch.midi + shift, 0), 127)
                written.notes.append(
                    (_grains(sound.offset), _grains(sound.quarterLength), pitch, tied)
                )
        left, right = measure.leftBarline, measure.rightBarline
        written.opens_repeat = isinstance(left, bar.Repeat) and left.direction == "start"
        if isinstance(right, bar.Repeat) and right.direction == "end":
            written.passes = right.times or 2
        written.ends_section = id(measure) in closing
        marks = measure[repeat.RepeatExpression]
        written.signs = frozenset(_SIGNS[type(mark)] for mark in marks if type(mark) in _SIGNS)
        bars.append(written)
    return bars


def _chord(symbol: harmony.ChordSymbol, shift: int, measure: stream.Measure) -> Chord | None:
    """Built from the kind and its degrees, since music21's own pitches drop and misplace some."""
    if isinstance(symbol, harmony.NoChord):
        return None
    kind = _OLD_KINDS.get(symbol.chordKind, symbol.chordKind)
    if kind not in harmony.CHORD_TYPES:
        raise SidemanError(f"bar {measure.number}: unknown chord kind {kind!r}")
    steps: dict[int | str, int] = {}
    for figure in str(harmony.CHORD_TYPES[kind][0]).split(","):
        degree = int(figure.lstrip("#-"))
        steps[degree] = _STEPS[degree] + figure.count("#") - figure.count("-")
    for change in symbol.chordStepModifications:
        degree, alter = change.degree, round(change.interval.semitones) if change.interval else 0
        if change.modType == "subtract":
            steps.pop(degree, None)
        elif change.modType == "alter" and degree in steps:
            steps[degree] += alter
        elif degree in _STEPS:  # an added degree is counted as in a dominant chord
            steps[f"{degree} {alter}"] = _STEPS[degree] - (degree == 7) + alter
    root, bass = ((pitch.pitchClass + shift) % 12 for pitch in (symbol.root(), symbol.bass()))
    return Chord(root, mask_of([0, *steps.values()]), bass)
