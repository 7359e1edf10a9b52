import random

import numpy as np
import pytest
import torch
from phrase_models import checkpoint_of, tiny_bundle, tiny_network

from sideman.encoding import situation
from sideman.encoding.situation import HALF_BAR_LAGS, MOMENTS
from sideman.export.bundling import export, starting_point
from sideman.export.parity import trial_steps
from sideman.models.loop import tensors_of
from sideman.models.phrase import data, memory
from sideman.music.events import REST, Event, Harmony, Place
from sideman.music.meter import COMMON_TIME, EIGHTH, QUARTER, WHOLE, Meter
from sideman.music.pitch import LOWEST
from sideman.music.symbols import parse_chord

C7 = Harmony(parse_chord("C7"))
STEPS = trial_steps()[:120]


def outlook_after(played, now, meter=COMMON_TIME, heeds_from=0):
    """`played` has the onset, the pitch and the duration of each event."""
    encoder, state = memory.Encoder(memory.Tables()), memory.empty_memory(1)
    events = [situation.NO_EVENT, *((pitch - LOWEST, ticks - 1) for _, pitch, ticks in played)]
    harmony = torch.tensor(situation.harmony_row(C7))[None]
    for event, tick in zip(events, [*(onset for onset, _, _ in played), now], strict=True):
        place = Place(meter, *divmod(tick, meter.ticks), tempo=120)
        row = torch.tensor([situation.place_row(place, 0, tick, heeds_from)]).float()
        state, _ = encoder(state, torch.tensor([event]), harmony, row)
    return state.outlook


def recalled(outlook, bars_ago):
    """The pitch, the ticks that were left of it, and whether it began just then; or None."""
    moment = HALF_BAR_LAGS.index(2 * bars_ago)
    pitch, _, duration, _ = outlook.played.view(-1, MOMENTS)[:, moment].tolist()
    is_sounding, began, is_rest = outlook.flags.view(-1, MOMENTS)[:, moment].tolist()
    assert is_rest == (pitch + LOWEST == REST)
    return (pitch + LOWEST, duration + 1, began) if is_sounding else None


def logits_of(network, steps):
    (arrays,) = data.for_scoring([steps], style=0)
    with torch.no_grad():
        return network.logits(tensors_of({name: rows[None] for name, rows in arrays.items()}))


BAR_WITH_A_GAP = [(0, 60, QUARTER), (QUARTER, REST, QUARTER), (3 * QUARTER, 64, QUARTER)]


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        (0, (60, QUARTER, True)),
        (EIGHTH, (60, EIGHTH, False)),
        (QUARTER - 1, (60, 1, False)),
        (QUARTER, (REST, QUARTER, True)),
        (2 * QUARTER, None),
        (3 * QUARTER, (64, QUARTER, True)),
    ],
)
def test_it_recalls_what_was_left_of_the_event_a_bar_ago(position, expected):
    outlook = outlook_after(BAR_WITH_A_GAP, WHOLE + position)
    assert recalled(outlook, bars_ago=1) == expected
    assert recalled(outlook, bars_ago=2) is None


def test_a_bar_ago_is_by_the_present_meter():
    waltz = Meter(3, 4)
    outlook = outlook_after([(0, 60, QUARTER), (QUARTER, 62, 2 * QUARTER)], waltz.ticks, waltz)
    assert recalled(outlook, bars_ago=1) == (60, QUARTER, True)


@pytest.mark.parametrize(("heeds_from", "expected"), [(0, (60, QUARTER, True)), (1, None)])
def test_nothing_is_recalled_from_before_the_tick_that_it_heeds_from(heeds_from, expected):
    outlook = outlook_after(BAR_WITH_A_GAP, WHOLE, heeds_from=heeds_from)
    assert recalled(outlook, bars_ago=1) == expected


def test_the_memory_goes_round_and_recalls_nothing_that_it_has_written_over():
    def bars_of(meter, count):
        return [(bar * meter.ticks, 30 + bar, meter.ticks) for bar in range(count)]

    outlook = outlook_after(bars_of(COMMON_TIME, 70), 70 * WHOLE)
    assert recalled(outlook, bars_ago=62) == (30 + 8, WHOLE, True)
    long = Meter(6, 4)  # the memory holds 42 of these bars
    outlook = outlook_after(bars_of(long, 70), 70 * long.ticks, long)
    assert recalled(outlook, bars_ago=42) == (30 + 28, long.ticks, True)
    assert recalled(outlook, bars_ago=43) is None


def test_a_gap_does_not_bring_back_what_was_played_a_whole_memory_earlier():
    assert recalled(outlook_after(BAR_WITH_A_GAP, 65 * WHOLE), bars_ago=1) is None


def test_only_the_last_512_events_are_recalled():
    ticks = WHOLE // 16
    played = [(index * ticks, 60 + index % 7, ticks) for index in range(33 * 16)]
    outlook = outlook_after(played, 33 * WHOLE)
    assert recalled(outlook, bars_ago=32) == (60 + 16 % 7, ticks, True)
    assert recalled(outlook, bars_ago=33) is None


def test_agreement_is_with_the_bar_that_is_being_repeated():
    pitches = [60, 62, 64, 65, 67, 69, 71, 72, 60, 62, 64, 65]
    played = [(index * QUARTER, pitch, QUARTER) for index, pitch in enumerate(pitches)]
    agreement = outlook_after(played, 3 * WHOLE).agreement.view(3, -1, MOMENTS)
    one_bar, two_bars = HALF_BAR_LAGS.index(2), HALF_BAR_LAGS.index(4)
    assert agreement[:, memory.PITCH, one_bar].tolist() == [0, 0, 0]
    expected = [1, 1 - (3 / 4) ** 4, 1 - (15 / 16) ** 4]
    assert agreement[:, memory.PITCH, two_bars].tolist() == pytest.approx(expected)


def test_no_score_depends_on_what_is_played_later():
    network, cut = tiny_network(), 80
    changed = [step._replace(event=Event(61, step.event.duration)) for step in STEPS[cut:]]
    before, after = logits_of(network, STEPS), logits_of(network, STEPS[:cut] + changed)
    torch.testing.assert_close(after["pitch"][: cut + 1], before["pitch"][: cut + 1])
    torch.testing.assert_close(after["duration"][:cut], before["duration"][:cut])
    assert not torch.allclose(after["pitch"][cut + 1], before["pitch"][cut + 1])


def test_a_transposed_tune_gets_the_same_scores_once_its_start_is_forgotten():
    """A melody starts from a fixed pitch and root, so only its first events differ."""
    shift, settled = 5, slice(1200, None)

    def moved(chord):
        return chord and chord._replace(root=(chord.root + shift) % 12)

    def transposed(step):
        chord, coming, ticks_left = step.harmony
        pitch, duration = step.event
        return step._replace(
            harmony=Harmony(moved(chord), moved(coming), ticks_left),
            event=Event(pitch if pitch == REST else pitch + shift, duration),
        )

    steps = [step._replace(place=step.place._replace(grid=None)) for step in trial_steps()[:1300]]
    network = tiny_network()
    before, after = logits_of(network, steps), logits_of(network, list(map(transposed, steps)))
    keys = memory.REST_TOKEN
    inner = slice(1, keys - shift - 1)  # a moved pitch stops at the ends of the keyboard
    found = after["pitch"][settled, shift:keys][:, inner]
    torch.testing.assert_close(found, before["pitch"][settled, inner], atol=1e-3, rtol=0)
    found = after["duration"][settled]
    torch.testing.assert_close(found, before["duration"][settled], atol=1e-3, rtol=0)


def test_melodies_are_encoded_side_by_side_as_they_are_alone():
    rng = random.Random(0)
    melodies = [STEPS[rng.randrange(40) : rng.randrange(50, 90)] for _ in range(4)]
    for melody, together in zip(melodies, data.for_scoring(melodies, 0), strict=True):
        (alone,) = data.for_scoring([melody], 0)
        np.testing.assert_equal(together, alone)


def test_a_bundles_graphs_take_new_weights_without_tracing_and_give_them_all_back(
    tmp_path, monkeypatch
):
    parent, network = tiny_bundle(), tiny_network(seed=1)
    monkeypatch.delattr("sideman.export.bundling.trace")
    export(checkpoint_of(network), tmp_path, like=parent)
    found = starting_point(str(tmp_path)).tensors
    torch.testing.assert_close(found, network.state_dict(), atol=0, rtol=0, equal_nan=True)
