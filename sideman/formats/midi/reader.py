"""Lead sheets from MIDI files: one track is the melody, and the others give the chords."""

import re
from collections import defaultdict
from statistics import fmean

from sideman.errors import SidemanError
from sideman.follower.replay import replay
from sideman.formats.midi.melody import keys_of, top_line, transcribe
from sideman.formats.midi.take import PLAYER
from sideman.formats.midi.tracks import Track, merged, read_recording
from sideman.music import midi
from sideman.music.chord import Chord
from sideman.music.meter import EIGHTH
from sideman.music.sheet import Change, LeadSheet, changes_of
from sideman.music.symbols import parse_chord

_MELODY_NAME = re.compile(r"melod|lead|vocal|voice|solo|tune", re.IGNORECASE)
_SINGLE = 0.8  # share of a track's notes that must begin alone for it to be a line
_BASS = 52  # a line whose mean pitch is lower is the bass


def read_midi(data: bytes, track: str | None = None) -> LeadSheet:
    """`track` names the melody. If it is the only track, it gives the chords as well."""
    recording = read_recording(data)
    pitched = [each for each in recording.tracks if each.channel != midi.DRUM_CHANNEL]
    if not recording.tracks:
        raise SidemanError("it has no notes")
    melody = _melody(recording.named(track), True) if track else _melody(pitched, False)
    others = [each for each in pitched if each is not melody]
    own = melody is not None and melody.name == "melody"
    if {each.name for each in pitched} == {"melody", "chords", PLAYER}:  # two lines, trading bars
        others = [each for each in others if each.name == "chords"]
    notes = transcribe(keys_of(melody.playing), exact=own) if melody else ()
    if not others and melody and _singleness(melody) < 1 and not own:
        others = [melody]
    named = _named_changes(others[0]) if len(others) == 1 else None
    sheet = LeadSheet(recording.meters, _heard(others) if named is None else named, notes)
    late = max(notes[-1].end - sheet.length, 0) if notes else 0  # rounded up past the last bar
    meters = recording.meters + recording.meters[-1:] * -(-late // recording.meters[-1].ticks)
    pickup_bars = sheet.bar_at(sheet.changes[0].onset + EIGHTH * 2) if sheet.changes else 0
    return LeadSheet(meters, sheet.changes, notes, recording.title, recording.tempo, pickup_bars)


def _singleness(track: Track) -> float:
    keys = keys_of(track.playing)
    return len(top_line(keys)) / len(keys)


def _melody(tracks: list[Track], required: bool) -> Track | None:
    """The track named like one; or else, of those that play single notes, the high and busy one."""

    def rank(track: Track) -> float:
        keys = keys_of(track.playing)
        line = top_line(keys)
        height = fmean(key.pitch for key in line)
        overlapped = fmean(
            a.up > b.down.tick + EIGHTH / 2 for a, b in zip(line, line[1:] or line, strict=False)
        )
        is_line = len(line) / len(keys) >= _SINGLE and height >= _BASS
        busiest = max(len(each.playing) for each in tracks)
        score = min(height, 72) + 20 * len(track.playing) / busiest - 40 * overlapped
        return 2000 * bool(_MELODY_NAME.search(track.name)) + 1000 * is_line + score

    best = max(tracks, key=rank, default=None)
    return best if best and (required or rank(best) > 500) else None


def _named_changes(track: Track) -> tuple[Change, ...] | None:
    """Sideman writes each chord's name beside it. They count while the notes are as it wrote them."""
    blocks = defaultdict(list)
    for key in keys_of(track.playing):
        blocks[key.down.tick].append(key.pitch)
    try:
        chords = {tick: parse_chord(text) for tick, text in track.texts}
    except SidemanError:
        return None
    written = {tick: sorted(chord.voicing()) for tick, chord in chords.items() if chord}
    if written != {tick: sorted(block) for tick, block in blocks.items()}:
        return None
    return changes_of((round(tick), chord) for tick, chord in chords.items())


def _heard(tracks: list[Track]) -> tuple[Change, ...]:
    """What the live follower hears, each chord moved back to the eighth on which it began."""
    chords: list[tuple[int, Chord | None]] = [
        (round(heard.struck / EIGHTH) * EIGHTH, heard.chord) for heard in replay(merged(tracks))
    ]
    return changes_of(chords)
