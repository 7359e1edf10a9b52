from random import Random

import numpy as np
import pytest

from sideman.encoding.intent import CHARACTER_WIDTH, CharacterBank, setting_of
from sideman.encoding.situation import form_row
from sideman.music.chord_grid import ChordGrid
from sideman.music.events import Place
from sideman.music.meter import COMMON_TIME, Meter
from sideman.music.symbols import parse_chord

WALTZ, JIG = Meter(3, 4), Meter(6, 8)
VAMP = ChordGrid([(parse_chord("Dm7"),) * 2])
CHANGES = ChordGrid((parse_chord(symbol),) * 2 for symbol in ("C", "E7", "Am", "F", "G7"))
PACE, GROUP = 0, 1  # of a character's numbers


def place(meter=COMMON_TIME, tempo=120, grid=None):
    return Place(meter, 0, 0, tempo, grid)


def bank_of(*groups):
    """Each group is a place and a number of passages, whose paces run from -1 to 1."""
    rows = [
        (pace, number, setting_of(where))
        for number, (where, count) in enumerate(groups)
        for pace in np.linspace(-1, 1, count)
    ]
    paces, numbers, settings = (np.array(column, np.float32) for column in zip(*rows, strict=True))
    characters = np.zeros((len(rows), CHARACTER_WIDTH), np.float32)
    characters[:, PACE], characters[:, GROUP] = paces, numbers
    return CharacterBank(characters, settings, paces)


def draws(bank, where, busyness=0, lift=0):
    return np.array([bank.draw(where, busyness, lift, Random(seed)) for seed in range(40)])


def groups_drawn(bank, where):
    return set(draws(bank, where)[:, GROUP].round())


def test_a_character_is_in_the_places_meter_however_few_there_are_and_whatever_their_tempo():
    bank = bank_of((place(), 200), (place(WALTZ, tempo=300), 3))
    assert groups_drawn(bank, place(WALTZ)) == {1}
    assert groups_drawn(bank, place(tempo=300)) == {0}


def test_in_a_meter_that_the_bank_lacks_any_meter_will_do():
    assert groups_drawn(bank_of((place(), 20), (place(WALTZ), 20)), place(JIG)) == {0, 1}


def test_a_character_is_from_about_the_places_tempo_or_from_any_if_that_is_unknown():
    bank = bank_of((place(tempo=60), 100), (place(tempo=240), 100))
    assert groups_drawn(bank, place(tempo=80)) == {0}
    assert groups_drawn(bank, place(tempo=200)) == {1}
    assert groups_drawn(bank, place(tempo=None)) == {0, 1}


def test_a_vamp_gets_a_character_that_was_played_over_one():
    bank = bank_of((place(grid=CHANGES), 100), (place(grid=VAMP), 100))
    assert groups_drawn(bank, place(grid=VAMP)) == {1}
    assert groups_drawn(bank, place(grid=CHANGES)) == {0}


@pytest.mark.parametrize(
    ("busyness", "lift", "pace"),
    [(0, 0, 0), (1, 0, 3**-0.5), (0, -0.5, -0.5), (9, 0, 1), (9, 0.5, 1.5), (0, -1.5, -1.5)],
)
def test_busyness_keeps_to_peoples_paces_and_a_lift_may_go_beyond_them(busyness, lift, pace):
    paces = draws(bank_of((place(), 80)), place(), busyness, lift)[:, PACE]
    assert paces.mean() == pytest.approx(pace, abs=0.13)
    assert len(set(paces)) > 4


def test_a_bar_that_is_far_off_is_the_same_as_its_bar_of_the_form():
    """A soloist that is laying out plans for such a bar. To count round to it would take days."""
    far_off = 2 + len(CHANGES.bars) * 10**15
    assert form_row(CHANGES, far_off).tolist() == form_row(CHANGES, 2).tolist()
    near, far = (setting_of(place(grid=CHANGES)._replace(bar=bar)) for bar in (2, far_off))
    assert far.tolist() == near.tolist()


def test_a_bank_of_one_always_gives_that_one():
    characters = draws(bank_of((place(), 1)), place(WALTZ, 300, VAMP), busyness=2, lift=1)
    assert characters.tolist() == [[-1] + [0] * (CHARACTER_WIDTH - 1)] * len(characters)
