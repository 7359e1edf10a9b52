from itertools import combinations, pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sideman.music.chord import QUALITIES, Chord, classes_of
from sideman.music.events import REST, Harmony
from sideman.music.meter import COMMON_TIME, Meter
from sideman.music.pitch import HIGHEST, LOWEST
from sideman.music.scale import parse_scale
from sideman.music.symbols import parse_chord
from sideman.soloist.controls import Controls
from sideman.soloist.motifs.chord_scale import chord_scale
from sideman.soloist.motifs.fitting import Setting, fitted_pitch
from sideman.soloist.motifs.motif import Motif, MotifNote
from sideman.soloist.motifs.quote import Quote
from sideman.soloist.motifs.variations import VARIATIONS, inverted, moved

METERS = [Meter.parse(text) for text in ("4/4", "3/4", "2/2", "6/8", "12/8", "7/8", "5/4")]
chords = st.builds(
    lambda root, shape: Chord(root, shape, root),
    st.integers(0, 11),
    st.sampled_from(list(QUALITIES.values())),
)


@st.composite
def motifs(draw, lowest=LOWEST, highest=HIGHEST):
    chord, tick, notes = draw(chords), draw(st.sampled_from((0, 12, 24, 84))), []
    for _ in range(draw(st.integers(1, 14))):
        duration = draw(st.sampled_from((6, 8, 12, 12, 24, 60)))
        notes.append(MotifNote(tick, duration, draw(st.integers(lowest, highest)), chord))
        tick += duration + draw(st.sampled_from((0, 0, 12)))
    return Motif.of(notes, draw(st.sampled_from(METERS)))


def eighths(symbol, *pitches):
    chord = parse_chord(symbol)
    notes = [MotifNote(12 * index, 12, pitch, chord) for index, pitch in enumerate(pitches)]
    return Motif.of([*notes[:-1], notes[-1]._replace(duration=24)], COMMON_TIME)


def played(motif, chord, tonic=0, **controls):
    quote, setting = Quote(motif, motif.start), Setting.of(chord, tonic, Controls(**controls))
    return [quote.event_at(note.onset, Harmony(chord), setting).pitch for note in motif.notes]


@pytest.mark.parametrize(
    ("motif", "symbol", "expected"),
    [
        (eighths("C", 60, 64, 67, 64), "F", [65, 69, 72, 69]),
        (eighths("C", 60, 62, 64, 67), "Dm", [62, 64, 65, 69]),
        (eighths("Cmaj7", 64, 62, 60, 59), "Am7", [60, 59, 57, 55]),
        (eighths("C", 64, 63, 64, 67), "F", [69, 68, 69, 72]),
    ],
    ids=["arpeggio", "scale", "falling line", "chromatic neighbour"],
)
def test_a_figure_keeps_its_degrees_on_another_chord(motif, symbol, expected):
    assert played(motif, parse_chord(symbol)) == expected


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("Dm7", [0, 2, 4, 5, 7, 9, 11]),
        ("E7", [0, 2, 4, 5, 8, 9, 11]),
        ("D7", [0, 2, 4, 6, 7, 9, 11]),
        ("Fm", [0, 2, 4, 5, 7, 8, 11]),
        ("F#m7b5", [0, 2, 4, 6, 7, 9, 11]),
    ],
)
def test_a_chord_changes_only_its_own_degrees_of_c_major(symbol, expected):
    assert classes_of(chord_scale(parse_chord(symbol), 0)) == expected


@given(motifs(), st.integers(0, 11))
def test_over_its_own_chord_a_motif_is_note_for_note(motif, tonic):
    assert played(motif, motif.notes[0].chord, tonic) == [note.pitch for note in motif.notes]


@given(
    motifs(),
    chords | st.none(),
    st.sampled_from((0, 0.5)),
    st.sampled_from((0, parse_scale("F# dorian").tones, parse_scale("A blues").tones)),
    st.integers(40, 80),
    st.integers(0, 24),
)
def test_every_note_obeys_the_range_the_key_and_tension_0(motif, chord, tension, scale, low, span):
    controls = {"tension": tension, "scale": scale, "low": low, "high": low + span}
    mask = Controls(**controls).playable(chord.tones if chord else 0)
    allowed = {pitch for pitch in range(low, low + span + 1) if mask >> pitch % 12 & 1}
    assert set(played(motif, chord, **controls)) <= (allowed or {REST})


def test_figures_keep_their_contour_and_hold_no_clash_on_any_chord():
    draw, changed, pairs = Random(0), 0, 0
    for _ in range(200):
        motif = eighths("C", *draw.choices((60, 62, 64, 65, 67, 69, 72), k=5), 64)
        root, shape = draw.randrange(12), QUALITIES[draw.choice(("", "m", "7", "m7", "maj7"))]
        chord = Chord(root, shape, root)
        pitches = played(motif, chord, tonic=draw.randrange(12))
        assert not chord.clashes(pitches[-1])
        for (old, new), (other_old, other_new) in combinations(
            zip((note.pitch for note in motif.notes), pitches, strict=True), 2
        ):
            pairs += 1
            assert (old - other_old) * (new - other_new) >= 0
            changed += (old == other_old) != (new == other_new)
    assert changed < pairs / 100


def test_a_line_goes_on_the_same_way_through_a_change_of_chord():
    motif = eighths("C", 60, 62, 64, 65, 67, 69, 71, 72)
    for root in range(12):
        first, second = parse_chord("C"), Chord(root, QUALITIES["7"], root)
        quote, pitches = Quote(motif, 0), []
        for onset, *_ in motif.notes:
            harmony = Harmony(first, second, 48 - onset) if onset < 48 else Harmony(second)
            setting = Setting.of(harmony.chord, 0, Controls())
            pitches.append(quote.event_at(onset, harmony, setting).pitch)
        assert pitches == sorted(set(pitches))


def test_one_note_moves_to_the_new_chords_third():
    assert fitted_pitch(64, parse_chord("C"), parse_chord("Cm"), Controls()) == 63


def assert_is_a_line(motif):
    notes = motif.notes
    assert 0 <= motif.start < motif.meter.ticks
    assert all(note.duration > 0 and LOWEST <= note.pitch <= HIGHEST for note in notes)
    assert all(note.end <= following.onset for note, following in pairwise(notes))


@given(motifs(), st.sampled_from([*VARIATIONS.values(), moved, inverted]), st.integers(0, 9))
def test_any_variation_of_any_motif_is_a_playable_line(motif, variation, seed):
    assert_is_a_line(variation(motif, Random(seed)))


@given(motifs(), st.sampled_from(METERS))
def test_any_motif_goes_into_any_meter(motif, meter):
    assert_is_a_line(motif.in_meter(meter))
    assert motif.in_meter(meter).meter == meter


def test_eighths_become_long_and_short_in_a_jig_and_a_pickup_stays_one():
    motif = eighths("C", 60, 62, 64, 65)
    assert [note.onset for note in motif.in_meter(Meter(6, 8)).notes] == [0, 24, 36, 60]
    pickup = motif.with_notes([note.later(72) for note in motif.notes])
    assert [note.onset for note in pickup.in_meter(Meter(3, 4)).notes] == [48, 60, 72, 84]


def test_each_kind_of_variation_does_what_its_name_says():
    motif = eighths("C", 60, 64, 67, 69, 67, 64)
    pitches = [note.pitch for note in motif.notes]
    varied = {kind: vary(motif, Random(1)).notes for kind, vary in VARIATIONS.items()}
    heard = {kind: [note.pitch for note in notes] for kind, notes in varied.items()}
    assert heard["displacement"] == pitches and varied["displacement"][0].onset in (12, 24)
    assert heard["sequence"][:6] == pitches and varied["sequence"][6].onset == 96
    assert all(
        0 < abs(new - old) <= 4 for old, new in zip(pitches, heard["sequence"][6:], strict=True)
    )
    assert heard["fragment"][:6] == [60, 64, 67, 60, 64, 67] and len(heard["fragment"]) == 9
    on_eighths = [note.pitch for note in varied["ornament"] if not note.onset % 12]
    assert on_eighths == pitches and len(heard["ornament"]) == 8
    assert heard["ending"] == [60, 64, 67, 69, 71, 72]
