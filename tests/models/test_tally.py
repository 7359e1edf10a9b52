from dataclasses import replace

import torch
from phrase_models import tiny_network

from sideman.formats.chart import read_chart
from sideman.models.loop import tensors_of
from sideman.models.phrase import data
from sideman.models.phrase.choices import Choices
from sideman.models.phrase.tally import Tally
from sideman.models.windows import batch_of_one
from sideman.music.events import steps_of
from sideman.music.meter import EIGHTH, QUARTER
from sideman.music.sheet import Note

EVENTS = 4000


def notes(on_strong_beats, on_weak_beats, share_on_strong_beats=0.5):
    """Their one choice is a chord tone or not, at these rates. Their one setting is the beat."""
    is_strong = torch.rand(EVENTS, 1) < share_on_strong_beats
    rates = torch.where(is_strong, on_strong_beats, on_weak_beats)
    return Choices((torch.rand(EVENTS, 1) < rates).float(), is_strong.float())


def gains_for_a_chord_tone(play, steps):
    """On a strong beat and on a weak one, where people play them at 0.9 and 0.5."""
    torch.manual_seed(0)
    tally = Tally(notes(0.9, 0.5))
    for _ in range(steps):
        tally.count(play())
    beats = torch.tensor([[1.0], [0.0]])
    inside, outside = (
        tally.rewards(Choices(torch.full((2, 1), each), beats)) for each in (1.0, 0.0)
    )
    return (inside - outside).tolist()


def test_a_choice_that_is_too_rare_is_rewarded_in_that_setting_alone_and_more_as_it_goes_on():
    early, _ = gains_for_a_chord_tone(lambda: notes(0.7, 0.5), steps=10)
    strong, weak = gains_for_a_chord_tone(lambda: notes(0.7, 0.5), steps=40)
    assert strong > 3 * early > 0
    assert abs(weak) < strong / 5


def test_another_rhythm_with_the_same_choices_earns_nothing():
    gains = gains_for_a_chord_tone(lambda: notes(0.9, 0.5, share_on_strong_beats=0.8), steps=40)
    assert max(map(abs, gains)) < 0.15


def test_the_last_event_is_read_from_the_tokens():
    line = [Note(0, QUARTER, 64), Note(QUARTER, EIGHTH, 65), Note(2 * QUARTER, QUARTER, 59)]
    sheet = replace(read_chart("| C G |"), notes=(*line, Note(3 * QUARTER, QUARTER, 60)))
    (tune,) = data.for_scoring([list(steps_of(sheet))], 0)
    last = tiny_network().critic.last_event(tensors_of(batch_of_one(tune))["tokens"][0, 1:])
    assert last.is_note.flatten().tolist() == [1, 1, 0, 1]
    assert last.direction.flatten().tolist()[1:] == [1, 0, -1]
    assert last.is_chord_tone.flatten().tolist() == [1, 0, 0, 1]
    assert last.is_beside_one.tolist() == [[0, 0], [1, 0], [0, 0], [0, 0]]
    assert last.is_on_a_change.flatten().tolist()[1:] == [0, 0, 1]
    assert last.begins_on.sum(1).tolist() == [4, 2, 1, 3]
