import random

import pytest

from sideman.corpus.comping import invent
from sideman.corpus.pop909_piano import PATTERN, read_accompaniments
from sideman.corpus.source import Source
from sideman.evaluate.bench.script import unpredictable
from sideman.evaluate.study.follower import score_follower
from sideman.follower.expectation import alike
from sideman.follower.follower import Follower
from sideman.follower.replay import Played, replay
from sideman.music import midi
from sideman.music.chord import QUALITIES, Chord, mask_of
from sideman.music.key import SCALES
from sideman.music.meter import COMMON_TIME
from sideman.music.symbols import parse_chord


def hear(*notes, extra=(), follower=None):
    """The changes heard in (beat, beats, pitches), at 120 BPM."""
    timed = list(extra)
    for beat, length, pitches in notes:
        timed += [(beat, (midi.NOTE_ON, pitch, 80)) for pitch in pitches]
        timed += [(beat + length, (midi.NOTE_OFF, pitch, 0)) for pitch in pitches]
    timed.sort(key=lambda row: row[0])
    playing = [
        Played(message, beat / 2, beat * 24, COMMON_TIME, beat * 24 % 96, 120)
        for beat, message in timed
    ]
    return list(replay(playing, follower))


def symbols(*notes, **options):
    return " ".join(heard.chord.symbol for heard in hear(*notes, **options))


def bars(*voicings):
    """One voicing to a bar."""
    return [(4 * bar, 3.9, pitches) for bar, pitches in enumerate(voicings)]


def chord_at(heard, beat):
    return [each.chord for each in heard if each.known <= 24 * beat][-1]


def test_every_block_chord_is_known_at_once_in_every_inversion():
    for shape in QUALITIES.values():
        for root in range(12 * (shape.bit_count() > 2)):
            tones = Chord(root, shape, root).pitch_classes
            for lowest in tones:
                (heard,) = hear((0, 4, [48 + lowest + (tone - lowest) % 12 for tone in tones]))
                assert (heard.chord.pitch_classes, heard.known) == (tones, 0)
                assert lowest != root or heard.chord.root == root


def test_inversions_and_foreign_basses_are_slash_chords():
    played = [[52, 55, 60], [47, 50, 53, 55], [37, 62, 67, 71], [38, 60, 65, 69]]
    assert symbols(*((4 * n, 4, each) for n, each in enumerate(played))) == "C/E G7/B G/Db Dm7"


@pytest.mark.parametrize("gap", [0.02, 0.05, 0.08])
def test_a_rolled_chord_is_one_change(gap):
    chords = ([48, 52, 55, 59], [50, 53, 57, 60], [43, 53, 59, 62])
    rolled = [
        (4 * n + gap * at, 3.5, [p]) for n, chord in enumerate(chords) for at, p in enumerate(chord)
    ]
    assert symbols(*rolled) == "Cmaj7 Dm7 G7"


def test_overlapping_legato_changes_are_clean():
    assert (
        symbols((0, 4.2, [48, 52, 55]), (4, 4.2, [50, 53, 57]), (8, 4, [47, 50, 55])) == "C Dm G/B"
    )


def test_common_tones_may_be_held():
    assert (
        symbols((0, 12, [60]), (0, 8, [64]), (0, 4, [67]), (4, 8, [69]), (8, 4, [65]))
        == "C Am/C F/C"
    )


def test_the_pedal_does_not_smear_one_chord_into_the_next():
    pedal = [(0, (midi.CONTROL, midi.SUSTAIN, 127))]
    assert symbols((0, 1, [36, 55, 60, 64]), (4, 1, [41, 57, 60, 65]), extra=pedal) == "C F"


def test_stabs_and_all_notes_off_leave_the_chord_standing():
    lifted = [(beat + 0.3, (midi.CONTROL, midi.ALL_NOTES_OFF, 0)) for beat in range(4)]
    assert symbols(*((beat, 0.2, [57, 60, 64]) for beat in range(4)), extra=lifted) == "Am"


def test_a_melody_over_a_held_chord_does_not_move_it():
    tune = [(0.5 * n, 0.5, [pitch]) for n, pitch in enumerate([76, 74, 77, 81, 79, 73, 74, 72])]
    assert symbols((0, 4, [48, 52, 55]), *tune) == "C"


@pytest.mark.parametrize("texture", ["arpeggio", "bass then chord"])
def test_broken_chords_are_right_by_the_second_beat_and_do_not_flicker(texture):
    form, notes = [parse_chord(each) for each in ["C", "Am", "F", "G", "C", "Em", "Dm", "G"]], []
    for bar, chord in enumerate(form):
        root, third, fifth = (48 + chord.root + step for step in (0, chord.third, 7))
        if texture == "arpeggio":
            notes += [
                (4 * bar + n / 2, 0.5, [p]) for n, p in enumerate([root, third, fifth, third] * 2)
            ]
        else:
            figure = [root - 12], [root, third, fifth], [fifth - 24], [root, third, fifth]
            notes += [(4 * bar + n, 0.8, each) for n, each in enumerate(figure)]
    heard = hear(*notes)
    for bar, chord in enumerate(form):
        for tick in (96 * bar + 36, 96 * bar + 60, 96 * bar + 90):
            guess = [each.chord for each in heard if each.known <= tick][-1]
            assert (guess.root, guess.third) == (chord.root, chord.third)


CADENCES = {
    "major, from the third": ([53, 57, 60, 64], [53, 57, 59, 64], [52, 55, 59, 62]),
    "major, from the seventh": ([48, 52, 53, 57], [47, 52, 53, 57], [47, 50, 52, 55]),
    "major, to a sixth": ([53, 57, 60, 64], [53, 57, 59, 64], [52, 55, 57, 62]),
    "major, in shells": ([50, 53, 60], [43, 53, 59], [48, 52, 59]),
    "minor, from the third": ([53, 56, 60, 62], [53, 56, 59, 63], [51, 55, 57, 62]),
    "minor, from the seventh": ([48, 50, 53, 56], [47, 51, 53, 56], [46, 50, 51, 55]),
    "minor, with a sharp nine": ([48, 50, 53, 56], [47, 51, 53, 58], [46, 50, 51, 55]),
}


@pytest.mark.parametrize("name", CADENCES)
@pytest.mark.parametrize("bass", [True, False])
def test_jazz_voicings_of_a_cadence_are_heard_in_every_key(name, bass):
    for key in range(12):
        voicings = [
            [pitch + key for pitch in [root] * bass + hand]
            for root, hand in zip((26, 31, 24), CADENCES[name], strict=True)
        ]
        heard = hear(*((4 * n, 3.9, voicings[n % 3]) for n in range(6)))
        found = [((each.chord.root - key) % 12, each.chord.third) for each in heard]
        wanted = [(2, 3), (7, 4), (0, 4 if "major" in name else 3)] * 2
        # With no bass and nothing before it, the first voicing is another chord in full.
        skip = not bass and "shells" not in name
        assert found[skip:] == wanted[skip:]


@pytest.mark.parametrize(
    "vamp", ["Cmaj7 Fmaj7", "Am7 Dm7", "Cmaj7 Ebmaj7 Abmaj7 Dbmaj7", "Cmaj7 Cm7", "C Am F G"]
)
def test_a_vamp_of_everyday_chords_with_no_bass_is_never_taken_for_rootless_voicings(vamp):
    chords = [parse_chord(symbol) for symbol in vamp.split()] * 8
    voicings = [[55 + (tone - 55) % 12 for tone in chord.pitch_classes] for chord in chords]
    assert [each.chord.tones for each in hear(*bars(*voicings))] == [each.tones for each in chords]


def test_a_shell_with_a_sixth_is_heard_on_its_root():
    heard = hear(*bars([50, 53, 60], [43, 53, 59], [48, 52, 57], [45, 55, 61], [50, 53, 59]))
    assert [(each.chord.root, each.chord.third) for each in heard][2::2] == [(0, 4), (2, 3)]


def test_guide_tones_of_a_cadence_are_heard_once_a_tritone_has_shown_what_they_are():
    heard = hear(*bars(*[[53, 60], [53, 59], [52, 59]] * 2))
    assert [each.chord.symbol for each in heard][-5:] == ["G7", "Cmaj7", "Dm7", "G7", "Cmaj7"]


def test_quartal_voicings_of_a_cadence_are_heard():
    heard = hear(*bars(*[[50, 55, 60, 65, 69], [53, 59, 64, 69], [52, 57, 62, 67]] * 2))
    assert [(each.chord.root, each.chord.third) for each in heard] == [(2, 3), (7, 4), (0, 4)] * 2


@pytest.mark.parametrize("key", range(0, 12, 3))
def test_approach_notes_in_a_walking_bass_do_not_move_the_chord(key):
    form = [
        ("Dm7", [38, 41, 45, 44], [53, 57, 60, 64]),
        ("G7", [43, 41, 38, 37], [53, 57, 59, 64]),
        ("Cmaj7", [36, 40, 43, 46], [52, 55, 59, 62]),
        ("A7", [45, 43, 40, 39], [55, 58, 61, 65]),
    ] * 2
    notes = []
    for bar, (_, line, hand) in enumerate(form):
        notes += [(4 * bar + beat, 0.9, [pitch + key]) for beat, pitch in enumerate(line)]
        notes += [(4 * bar + beat, 1, [pitch + key for pitch in hand]) for beat in (0, 1.5)]
    heard = hear(*notes)
    for beat in range(4 * len(form)):
        meant = parse_chord(form[beat // 4][0])
        assert alike(chord_at(heard, beat + 0.4), meant._replace(root=(meant.root + key) % 12))


def test_a_bass_that_goes_to_the_fifth_under_a_held_voicing_does_not_move_the_chord():
    heard = hear((0, 8, [53, 57, 59, 64]), *((2 * n, 1.9, [(43, 38)[n % 2]]) for n in range(4)))
    assert {(each.chord.root, each.chord.third) for each in heard} == {(7, 4)}


@pytest.mark.parametrize("ending", ["lifted", "legato", "pedalled"])
def test_a_slowly_pressed_triad_gains_no_note_from_the_chord_before(ending):
    draw, notes, chords = random.Random(0), [], []
    for bar in range(60):
        root = draw.randrange(12)
        chords.append(chord := Chord(root, QUALITIES[draw.choice(("", "m"))], root))
        floor, beat = 48 + 12 * (bar % 2), 4 * bar
        for tone in draw.sample(chord.pitch_classes, 3):
            lifted = 4 * bar + (4.2 if ending == "legato" else 3.8)
            notes.append((beat, lifted - beat, [floor + tone]))
            beat += 2 * draw.uniform(0.08, 0.2)
    pedal = [(0, (midi.CONTROL, midi.SUSTAIN, 127))] if ending == "pedalled" else []
    heard = hear(*notes, extra=pedal)
    for bar, chord in enumerate(chords):
        assert chord_at(heard, 4 * bar + 1).tones == chord.tones


def power_chords(*roots):
    return bars(*([root, root + 7] for root in roots))


def test_a_power_chord_has_no_third_until_the_key_gives_it_one():
    assert symbols(*power_chords(40, 43, 45, 40, 48, 45)) == "E5 G A5 Em C Am"


def one_to_a_beat(chords):
    return [(beat, 0.95, chord.voicing()) for beat, chord in enumerate(chords)]


def assert_heard_as_played(heard, chords):
    """A power chord may be given a third, and nothing else."""
    for beat, played in enumerate(chords):
        named = chord_at(heard, beat + 0.25)
        thirds = mask_of((3, 4)) if played.shape == QUALITIES["5"] else 0
        assert (named.root, named.shape & ~thirds) == (played.root, played.shape), beat


def test_chords_of_every_shape_on_their_roots_are_heard_as_played_in_any_order():
    chords = [chord for _, chord in unpredictable(1000, 24, seed=0, qualities=list(QUALITIES))]
    assert_heard_as_played(hear(*one_to_a_beat(chords)), chords)


def test_a_stray_note_does_not_change_what_the_next_chords_are_heard_as():
    chords = [chord for _, chord in unpredictable(400, 24, seed=1, qualities=list(QUALITIES))]
    strays = [(beat + 0.4, 0.2, [60 + beat % 19]) for beat in range(3, len(chords), 7)]
    assert_heard_as_played(hear(*one_to_a_beat(chords), *strays), chords)


def test_legato_power_chords_do_not_run_together():
    legato = [(beat, 4.1, pitches) for beat, _, pitches in power_chords(40, 43, 45, 40)]
    assert symbols(*legato) == "E5 G A5 Em"


def test_guide_tones_may_move_one_at_a_time():
    struck = bars([53, 60], [53, 59], [52, 59])
    led = (12, 7.9, [53]), (12, 3.9, [60]), (16, 8, [59]), (20, 4, [52])
    assert symbols(*struck, *led).endswith("Cmaj7 Dm7 G7 Cmaj7")


@pytest.mark.filterwarnings("error")
def test_any_keys_at_all_give_a_chord_that_has_its_root():
    draw = random.Random(0)
    notes, beat = [], 0
    for _ in range(1500):
        beat += draw.choice((0.01, 0.2, 0.5, 1, 4))
        notes.append((beat, draw.uniform(0.1, 3), draw.sample(range(128), draw.randint(1, 12))))
    heard = hear(*notes)
    assert len(heard) > 100 and all(each.chord.has(each.chord.root) for each in heard)


def test_a_power_chord_takes_its_third_from_a_key_that_is_named():
    follower = Follower()
    follower.scale = SCALES[4]
    assert symbols(*power_chords(40, 42, 45), follower=follower) == "E F#m A"


def test_a_bass_line_on_one_note_has_no_third_and_a_count_in_is_no_chord():
    eighths = [(n / 2, 0.4, [40]) for n in range(16)]
    assert symbols(*eighths) == "E5"
    assert not hear(*eighths[:6])


def test_made_up_accompaniments_that_it_never_trained_on_are_followed():
    assert score_follower(map(invent, range(9000, 9030))).right > 0.83


def test_real_piano_accompaniments_are_followed(corpora):
    songs = read_accompaniments(Source(corpora / "pop909-piano.zip").read(PATTERN), "validation")
    assert score_follower(songs).right >= 0.88
