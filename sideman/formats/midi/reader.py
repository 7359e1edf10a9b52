"""Lead sheets from MIDI files: one track is the melody, and the others give the chords."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from sideman.errors import SidemanError
from sideman.follower.replay import replay
from sideman.formats.midi.choice import choose_melody
from sideman.formats.midi.hands import has_two_hands, is_a_tune, melody_keys
from sideman.formats.midi.melody import is_single_line, keys_of, played_notes, with_pedal
from sideman.formats.midi.take import CHORDS, MELODY, PLAYER
from sideman.formats.midi.tracks import Recording, Track, merged, read_recording
from sideman.music import midi
from sideman.music.meter import EIGHTH, QUARTER, Meter
from sideman.music.played_note import PlayedNote
from sideman.music.sheet import Change, LeadSheet, Note, changes_of
from sideman.music.symbols import parse_chord


def read_midi(data: bytes, track: str | None = None) -> LeadSheet:
    """`track` names the melody. If it is the only track, it gives the chords as well."""
    sheet, _ = _read(read_recording(data), track, wants_melody=False)
    return sheet


def read_performance(data: bytes, track: str | None = None) -> tuple[LeadSheet, list[PlayedNote]]:
    """The sheet, and how its notes were played. A lone line is the melody, however low it is."""
    return _read(read_recording(data), track, wants_melody=True)


def _read(
    recording: Recording, track: str | None, wants_melody: bool
) -> tuple[LeadSheet, list[PlayedNote]]:
    if not recording.tracks:
        raise SidemanError("it has no notes")
    melody = _melody(recording, track) or (_lone_line(recording) if wants_melody else None)
    played = _line_of(melody) if melody else []
    notes = tuple(each.note for each in played)
    changes = _changes(recording, melody)
    sheet = LeadSheet(_enough_bars(recording.meters, notes), changes, notes, recording.title)
    # The form starts with the first chord, which may be pushed by up to a beat.
    pickup_bars = sheet.bar_at(changes[0].onset + QUARTER) if changes else 0
    remarks = (*_remarks(recording, melody, is_chosen=not track), *recording.remarks)
    sheet = replace(sheet, pickup_bars=pickup_bars, remarks=remarks)
    return sheet.with_tempos(recording.written_tempos), played


def _melody(recording: Recording, name: str | None) -> Track | None:
    if name:
        return choose_melody(recording.named(name), recording.syllables, required=True)
    if recording.is_take:
        return next(iter(recording.first_of(MELODY, PLAYER)), None)
    for track in recording.pitched:
        if track.is_overdubbed and track.name.endswith(MELODY):
            return track
    line = choose_melody(recording.harmony, recording.syllables, required=False)
    return line or _piano_with_a_tune(recording)


def _piano_with_a_tune(recording: Recording) -> Track | None:
    for track in recording.harmony:
        keys = keys_of(track.playing)
        if has_two_hands(keys) and is_a_tune(melody_keys(keys), keys):
            return track
    return None


def _lone_line(recording: Recording) -> Track | None:
    tracks = recording.harmony
    return tracks[0] if len(tracks) == 1 and is_single_line(keys_of(tracks[0].playing)) else None


def _line_of(track: Track) -> list[PlayedNote]:
    keys = keys_of(track.playing)
    line = melody_keys(keys) if has_two_hands(keys) else keys
    return played_notes(with_pedal(line, track.playing), exact=track.name == MELODY)


def _remarks(recording: Recording, melody: Track | None, is_chosen: bool) -> Iterator[str]:
    if recording.is_take:
        return
    if is_chosen and melody is None:
        yield "no track plays a melody: name one with --track to take its top line"
    elif melody and (is_chosen or sum(each.name == melody.name for each in recording.tracks) > 1):
        yield f"the melody is track {recording.label_of(melody)}"
    if melody and has_two_hands(keys_of(melody.playing)):
        yield "both hands are on the melody's track, so its upper line was picked out"
    drums = [
        recording.label_of(track)
        for track in recording.tracks
        if track.is_drums and track.channel != midi.DRUM_CHANNEL and track is not melody
    ]
    if drums:
        yield f"left out as drums: track {', '.join(drums)}"


def _enough_bars(meters: tuple[Meter, ...], notes: tuple[Note, ...]) -> tuple[Meter, ...]:
    """The last note may have been rounded up past the last bar line."""
    overhang = notes[-1].end - sum(meter.ticks for meter in meters) if notes else 0
    return meters + (meters[-1],) * max(math.ceil(overhang / meters[-1].ticks), 0)


def _changes(recording: Recording, melody: Track | None) -> tuple[Change, ...]:
    blocks = recording.first_of(CHORDS)
    if blocks and (named := _named_changes(blocks[0])) is not None:
        return named
    if recording.is_take:
        return _heard_changes(blocks)
    others = [track for track in recording.harmony if track is not melody]
    if melody and not melody.is_drums:
        keys = keys_of(melody.playing)
        if has_two_hands(keys) or not (others or is_single_line(keys)):
            others.append(melody)
    return _heard_changes(others)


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


def _heard_changes(tracks: list[Track]) -> tuple[Change, ...]:
    """What the live follower hears, each chord moved back to the eighth on which it began."""
    heard = replay(merged(tracks))
    return changes_of((round(each.struck / EIGHTH) * EIGHTH, each.chord) for each in heard)
