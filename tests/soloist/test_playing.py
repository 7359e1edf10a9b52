"""How the shipped styles play, through `sideman.solo`."""

from collections import Counter
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from helpers import soloist

import sideman
from sideman.formats.midi.melody import keys_of
from sideman.formats.midi.tracks import read_recording
from sideman.music.events import Harmony, Place
from sideman.music.habits import habits_of
from sideman.music.meter import COMMON_TIME, EIGHTH, FASTEST, WHOLE
from sideman.music.styles import SHIPPED_STYLES
from sideman.music.symbols import parse_chord
from sideman.soloist.soloist import Soloist

CHARTS = {
    "jazz": "Cm7 | F7 | Bbmaj7 | Ebmaj7 | Am7b5 | D7 | Gm7 | G7",
    "folk": "G | C | G | D | Em | C | Am D | G",
    "abc": "G | C | G | D | Em | C | Am D | G",
    "pop": "C | G | Am | F | Dm | Em | F | G",
}
BARS = 64  # in a solo
each_style = pytest.mark.parametrize("style", SHIPPED_STYLES)
one_try = pytest.mark.usefixtures("one_try")


def solo(style, chart=None, **options):
    return sideman.solo(
        chart or CHARTS[style], **{"style": style, "seed": 0, "choruses": 8, **options}
    )


def pitches(sheet):
    return [note.pitch for note in sheet.notes]


def note_count(sheet):
    return len(sheet.notes)


def keys(made):
    return keys_of(read_recording(made.midi).named("melody")[0].playing)


def rising(values):
    return all(low < high for low, high in pairwise(values))


@cache
def four_solos(style, **options):
    return [solo(style, seed=seed, **options).sheet for seed in range(4)]


def averaged(measure, style, **options):
    return np.mean([measure(sheet) for sheet in four_solos(style, **options)])


@each_style
def test_a_plan_can_be_asked_twice_and_dropped_without_trace(style):
    player, place = soloist(style), Place(COMMON_TIME, 0, 0, 120)
    state, first, second = player.begin(7), Harmony(parse_chord("C7")), Harmony(parse_chord("F#m"))
    plan = player.prepare(state, place)
    event = player.choose(plan, first, player.defaults)
    player.prepare(player.commit(plan, second, player.choose(plan, second, player.defaults)), place)
    assert player.choose(player.prepare(state, place), first, player.defaults) == event


@each_style
def test_a_seed_fixes_the_solo(style):
    assert solo(style).midi == solo(style).midi != solo(style, seed=1).midi


@each_style
def test_takes_made_side_by_side_are_the_solos_of_their_seeds(style, monkeypatch):
    monkeypatch.setattr(Soloist, "lanes", 3)
    takes = sideman.takes(CHARTS[style], 4, style=style, seed=5)
    alone = [solo(style, seed=seed, choruses=1) for seed in range(5, 9)]
    assert [(each.midi, each.sheet) for each in takes] == [
        (each.midi, each.sheet) for each in alone
    ]


@each_style
def test_with_no_tension_only_chord_tones_ever_sound(style):
    sheet = solo(style, "C7 F#m7 | Ebmaj7 / Bdim A | Ab | D7alt G", tension=0, choruses=16).sheet
    assert all(
        sheet.chord_at(tick).has(note.pitch)
        for note in sheet.notes
        for tick in range(note.onset, note.end)
    )


@each_style
@one_try
def test_straight_is_exactly_on_the_grid(style):
    assert all(key.down.tick % 1 == key.up % 1 == 0 for key in keys(solo(style, feel="straight")))


@each_style
@one_try
def test_more_tension_gives_fewer_chord_tones(style):
    def share_outside_the_chord(sheet):
        return 1 - habits_of(sheet)["chord tones"]

    tensions = (0, 0.2, 0.5, 1)
    assert rising([averaged(share_outside_the_chord, style, tension=each) for each in tensions])


@each_style
@one_try
def test_more_density_gives_more_notes(style):
    densities = (0, 0.3, 0.5, 0.7, 1)
    assert rising([averaged(note_count, style, choruses=4, density=each) for each in densities])


@pytest.mark.parametrize("style", ["jazz", "folk", "pop"])
def test_with_look_ahead_intensity_moves_the_pace_and_the_register_together(style):
    def pace_and_height(intensity):
        takes = sideman.takes(CHARTS[style], 6, style=style, seed=0, intensity=intensity)
        played = [pitch for take in takes for pitch in pitches(take.sheet)]
        return len(played), np.mean(played)

    (few, low), (many, high) = pace_and_height(0.1), pace_and_height(0.9)
    assert 1.2 * few < many and low + 3 < high


@each_style
@one_try
def test_more_temperature_gives_more_varied_steps(style):
    def variety(sheet):
        steps = {(new.pitch - old.pitch, old.duration) for old, new in pairwise(sheet.notes)}
        return len(steps) / len(sheet.notes)

    assert rising([averaged(variety, style, choruses=4, temperature=t) for t in (0.5, 1, 1.8)])


@each_style
@one_try
def test_the_range_is_kept_and_a_wider_one_is_used(style):
    spans = []
    for low, high in ((64, 69), (36, 50), (55, 90)):
        played = pitches(solo(style, range=f"{low}-{high}").sheet)
        assert low <= min(played) and max(played) <= high
        spans.append(max(played) - min(played))
    assert rising(spans)


@each_style
@one_try
def test_more_swing_delays_the_offbeats(style):
    def lateness(swing):
        made = solo(style, swing=swing, choruses=4)
        played, written = keys(made), made.sheet.notes
        return np.mean(
            [key.down.tick - note.onset for key, note in zip(played, written, strict=True)]
        )

    assert lateness(0) == 0 and rising([lateness(swing) for swing in (0, 0.3, 0.6, 1)])


def test_jazz_swings_less_when_it_is_fast_and_its_notes_are_tongued_and_weighted():
    feel, played = soloist("jazz").manifest.feel, keys(solo("jazz"))
    assert 0.5 < feel.offbeat(300, 0.5) < feel.offbeat(160, 0.5) < 0.7
    assert all(old.up < new.down.tick for old, new in pairwise(played))
    assert len({key.down.message[2] for key in played}) > 15


@each_style
@one_try
def test_at_the_fastest_tempo_it_plays_on_at_a_rate_that_people_can(style):
    seconds = BARS * 4 * 60 / FASTEST
    assert 2 < averaged(note_count, style, tempo=FASTEST) / seconds < 11


@each_style
@pytest.mark.parametrize("density", [0.5, 1])
@one_try
def test_at_300_bpm_few_notes_are_shorter_than_an_eighth(style, density):
    """From 240 BPM up, a fifth of the Weimar soloists' notes are."""

    def share_of_quick_notes(sheet):
        return np.mean([note.duration < EIGHTH for note in sheet.notes])

    most = 0.35 if style == "jazz" else 0.05
    assert averaged(share_of_quick_notes, style, tempo=300, density=density) < most


@pytest.mark.parametrize(
    ("style", "least", "most"),
    [("jazz", 0.25, 0.8), ("pop", 0.35, 0.8), ("folk", 0.85, 1.15), ("abc", 0.85, 1.15)],
)
@one_try
def test_at_300_bpm_lines_of_sixteenths_thin_and_lines_of_eighths_do_not(style, least, most):
    slow = averaged(note_count, style, tempo=50, density=0.5)
    fast = averaged(note_count, style, tempo=300, density=0.5)
    assert least < fast / slow < most


@pytest.mark.parametrize(("style", "most"), [("folk", 0.02), ("pop", 0.005), ("abc", 0)])
def test_over_plain_triads_folk_and_pop_seldom_leave_the_key(style, most):
    """Over the chords of one key, 1 in 200 of Nottingham's notes does, and hardly any of POP909's."""
    played = [
        pitch
        for seed in range(4)
        for pitch in pitches(solo(style, "E | A | B | C#m | F#m | E | A B | E", seed=seed).sheet)
    ]
    assert np.mean([pitch % 12 not in {4, 6, 8, 9, 11, 1, 3} for pitch in played]) <= most


@each_style
@pytest.mark.parametrize("meter", ["4/4", "3/4", "6/8", "2/4"])
@one_try
def test_it_keeps_the_bar_in_each_meter(style, meter):
    sheets = [solo(style, meter=meter, seed=seed, tempo=140).sheet for seed in range(3)]
    bar, beat = sheets[0].meters[0].ticks, sheets[0].meters[0].beat
    places = Counter(note.onset % beat for sheet in sheets for note in sheet.notes)
    assert places[0] > 0.25 * places.total()
    on_the_grid = [place for place in places if place % 6 == 0 or place % 8 == 0]
    least = 0.85 if style == "jazz" else 0.93  # at this tempo, the Weimar soloists have 0.91
    assert sum(places[place] for place in on_the_grid) > least * places.total()
    assert all(sheet.length == BARS * bar for sheet in sheets)


@pytest.mark.parametrize("style", ["jazz", "folk", "pop"])
def test_a_solo_opens_on_its_chord(style):
    sheets = [take.sheet for take in sideman.takes("C | F", 40, style=style, choruses=1, seed=0)]
    assert np.mean([sheet.notes[0].pitch % 12 in (0, 4, 7) for sheet in sheets]) >= 0.9


def test_pop_breathes_at_the_ends_of_a_charts_four_bar_lines():
    takes = sideman.takes(CHARTS["pop"], 30, style="pop", choruses=2, intensity=0.5, seed=0)
    notes = (note for take in takes for note in take.sheet.excerpt(0, 12).notes)
    first, _, third, last = np.bincount([note.onset // WHOLE % 4 for note in notes])
    assert last < 0.8 * min(first, third)


@each_style
def test_a_long_vamp_neither_locks_nor_falls_silent(style):
    sheet = solo(style, "Dm7" if style == "jazz" else "Am", choruses=400).sheet
    playings = soloist(style).manifest.sampling.playings or 1  # a tune comes back by design
    bars = [sheet.excerpt(bar, 1).notes for bar in range(400 - BARS * playings, 400)]
    assert len(set(bars)) > 24
    assert max(new.onset - old.end for old, new in pairwise(sheet.notes)) <= 144
    runs = [habits_of(sheet, 400 - BARS * back)["distinct runs"] for back in (1, 2, 3)]
    most_repetitive_tune = 0.13  # of those that are held out of Nottingham
    assert np.mean(runs) > (0.22 if playings == 1 else most_repetitive_tune)
