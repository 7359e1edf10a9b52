from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import torch
from phrase_models import tiny_bundle, tiny_network

from sideman.encoding import situation
from sideman.encoding.intent import INTENT_WIDTHS
from sideman.export.parity import trial_steps
from sideman.models.phrase.memory import Outlook, empty_memory
from sideman.models.phrase.network import Intent
from sideman.music.chord_grid import ChordGrid
from sideman.music.events import LONGEST, Harmony, Place, Step
from sideman.music.meter import COMMON_TIME, Meter
from sideman.music.pitch import LOWEST
from sideman.music.sheet import Change
from sideman.music.styles import STYLES
from sideman.music.symbols import parse_chord
from sideman.soloist.families import load_soloist
from sideman.soloist.planner import intent_of
from sideman.soloist.resolving import resolved
from sideman.soloist.soloist import Question, Stretch

CHORDS = [parse_chord(symbol) for symbol in ("Dm7", "G7", "Cmaj7", "A7")]
FORM_BARS = 12
GRID = ChordGrid((CHORDS[bar % 4],) * 2 for bar in range(FORM_BARS))
LANES = 9


@cache
def tiny_soloist():
    soloist = load_soloist(tiny_bundle(), "cpu")
    soloist.steer_by(soloist.manifest.sampling.model_copy(update={"rollouts": LANES, "trust": 0.1}))
    return soloist


class Song:
    """A chord to a bar. With no chart, the first chord is held and the bars are counted on."""

    def __init__(self, meter, first_bar, has_chart):
        self.meter, self.first_bar, self.has_chart = meter, first_bar, has_chart

    def place(self, tick):
        bars, position = divmod(tick, self.meter.ticks)
        bar = self.first_bar + bars
        if not self.has_chart:
            return Place(self.meter, bar, position, 120)
        return Place(self.meter, bar if bar < 0 else bar % FORM_BARS, position, 120, GRID, 9 - bars)

    def harmony(self, tick):
        if not self.has_chart:
            return Harmony(CHORDS[0])
        _, bar, position, *_ = self.place(tick)
        return Harmony(CHORDS[bar % 4], CHORDS[(bar + 1) % 4], self.meter.ticks - position)

    def stretch(self, tick):
        """To the end of the bar after next. Its changes go on as far as any last note can."""
        bar = self.meter.ticks
        to_bar_line = bar - tick % bar
        onsets = [0, *range(to_bar_line, 5 * bar + LONGEST, bar)] if self.has_chart else [0]
        changes = tuple(Change(onset, self.harmony(tick + onset).chord) for onset in onsets)
        return Stretch(to_bar_line + 2 * bar, changes, self.has_chart)

    def play(self, state, tick, end):
        """The plan and the step of each event before `end`, and of one more."""
        soloist, played = tiny_soloist(), []
        while True:
            plan, harmony = soloist.prepare(state, self.place(tick)), self.harmony(tick)
            event = soloist.choose(plan, harmony, soloist.defaults)
            event = resolved(event, harmony, soloist.defaults)
            played.append((plan, Step(plan.place, harmony, event)))
            if tick >= end:
                return played, tick
            state = soloist.commit(plan, harmony, event)
            tick += event.duration


@torch.no_grad()
def in_pytorch(played):
    """The critic's verdict before each event, and the pitch logits, by the soloist's own plan."""
    soloist, network = tiny_soloist(), tiny_network()
    style = STYLES.index(soloist.manifest.style)
    state, event, harmony = empty_memory(1), situation.NO_EVENT, Harmony(None)
    tokens, outlooks, forms, harmonies, intents = [], [], [], [], []
    for plan, step in played:
        now, bar_plan, _ = plan.outlook.features
        place = situation.place_row(step.place, style, now, bar_plan.heeds_from)
        last = torch.tensor([event]), rows_of([situation.harmony_row(harmony)])
        state, token_row = network.encoder(state, *last, rows_of([place]))
        event, harmony = (step.event.pitch - LOWEST, step.event.duration - 1), step.harmony
        tokens.append(token_row)
        outlooks.append(state.outlook)
        forms.append(situation.form_row(step.place.grid, step.place.bar))
        harmonies.append(situation.harmony_row(harmony))
        intents.append(intent_of(bar_plan.passage, soloist.defaults))
    outlook = Outlook(*map(torch.cat, zip(*outlooks, strict=True)))
    context = network.core(torch.cat(tokens)[None], outlook.agreement)
    intent = Intent(*rows_of(intents).split(INTENT_WIDTHS, 1))
    scene = network.scene(outlook, rows_of(forms), rows_of(harmonies), intent)
    evidence = network.critic.evidence(torch.cat(tokens), context, scene.facts, scene.clues)
    verdicts = network.critic(evidence)
    return verdicts[:, 0].numpy(), network.pitch(context, scene)[0].numpy()


def rows_of(rows):
    return torch.tensor(np.array(rows, np.float32))


SONGS = {
    "a chart": Song(COMMON_TIME, 0, has_chart=True),
    "no chart": Song(COMMON_TIME, 0, has_chart=False),
    "across the form's top": Song(COMMON_TIME, FORM_BARS - 2, has_chart=True),
    "into a new passage": Song(Meter(6, 8), 14, has_chart=False),
    "a waltz": Song(Meter(3, 4), FORM_BARS - 2, has_chart=True),
    "bars shorter than a note": Song(Meter(2, 8), FORM_BARS - 2, has_chart=True),
    "from pickup bars": Song(COMMON_TIME, -2, has_chart=True),
}


@pytest.mark.parametrize("name", SONGS)
def test_each_lane_is_what_is_then_played_from_its_random_state(name):
    soloist, song = tiny_soloist(), SONGS[name]
    (*past, (plan, _)), start = song.play(soloist.begin(3), 0, song.meter.ticks)
    stretch = song.stretch(start)
    tries = soloist.try_out(plan, stretch, soloist.defaults, LANES)
    assert tries.rng_states[0] == plan.state.rng_state
    lines = set()
    for lane, rng_state in enumerate(tries.rng_states.tolist()):
        state = plan.state._replace(rng_state=rng_state)
        played, _ = song.play(state, start, start + stretch.length)
        line = [[step.event.pitch - LOWEST, step.event.duration - 1] for _, step in played[:-1]]
        is_inside = tries.ticks[:, lane] < stretch.length
        assert tries.events[is_inside, lane].tolist() == line
        verdicts, _ = in_pytorch(past + played)
        found = tries.verdicts[: len(played), lane]
        np.testing.assert_allclose(found, verdicts[len(past) :], atol=1e-4)
        lines.add(str(line))
    assert len(lines) == LANES


@pytest.mark.parametrize("name", SONGS)
def test_a_critic_that_is_not_trusted_is_never_loaded_and_the_tries_are_the_same(name):
    bundle, song = tiny_bundle(), SONGS[name]
    soloist = load_soloist(bundle._replace(graphs=bundle.graphs | {"critic": b"no graph"}), "cpu")
    rated, unrated = (
        each.try_out(
            each.prepare(each.begin(3), song.place(0)), song.stretch(0), each.defaults, LANES
        )
        for each in (tiny_soloist(), soloist)
    )
    is_inside = rated.ticks < rated.length
    assert np.array_equal(unrated.ticks < unrated.length, is_inside)
    assert np.array_equal(unrated.events[is_inside], rated.events[is_inside])
    assert not unrated.verdicts.any()
    assert unrated.chosen(trust=0, push=2) == rated.chosen(trust=0, push=2)


def test_the_coldest_choice_is_pytorchs_best_with_the_same_intent():
    soloist, song = tiny_soloist(), SONGS["a chart"]
    played, _ = song.play(soloist.begin(0), 0, 6 * song.meter.ticks)
    cold = soloist.defaults._replace(temperature=0)
    for (plan, step), logits in zip(played, in_pytorch(played)[1], strict=True):
        question = Question(plan, step.harmony, cold)
        scores = logits + soloist._bias(question)[: len(logits)]
        chosen = soloist.choose(*question).pitch - LOWEST
        assert scores[chosen] > scores.max() - 0.32  # the floor, at the lowest temperature


def test_questions_are_answered_side_by_side_as_they_are_alone():
    soloist, song = tiny_soloist(), SONGS["a chart"]
    played, _ = song.play(soloist.begin(1), 0, 4 * song.meter.ticks)
    questions = [Question(plan, step.harmony, soloist.defaults) for plan, step in played]
    assert soloist.choose_all(questions) == [soloist.choose(*question) for question in questions]


def test_a_state_that_is_kept_plays_the_same_however_much_is_played_meanwhile():
    soloist, song = tiny_soloist(), SONGS["a chart"]
    played, start = song.play(soloist.begin(2), 0, 2 * song.meter.ticks)
    state = played[-1][0].state
    del played

    def line():
        return [step for _, step in song.play(state, start, 5 * song.meter.ticks)[0]]

    first = line()
    song.play(soloist.begin(4), 0, 8 * song.meter.ticks)
    assert line() == first


def test_other_threads_can_look_ahead_while_one_goes_on_choosing():
    soloist, song = tiny_soloist(), SONGS["a chart"]
    end = 4 * song.meter.ticks
    played, _ = song.play(soloist.begin(5), 0, end)
    onsets = np.cumsum([0, *(step.event.duration for _, step in played[:-1])]).tolist()

    def best_rng_state(index):
        plan, stretch = played[index][0], song.stretch(onsets[index])
        return soloist.look_ahead(plan, stretch, soloist.defaults).state.rng_state

    expected = [best_rng_state(index) for index in range(8)]
    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(best_rng_state, index) for index in range(8)]
        while not all(future.done() for future in futures):
            again, _ = song.play(soloist.begin(5), 0, end)
            assert [step for _, step in again] == [step for _, step in played]
    assert [future.result() for future in futures] == expected


def test_scoring_a_melody_does_not_disturb_a_line_in_progress():
    soloist, steps = tiny_soloist(), trial_steps()[:40]

    def memory_after(scored):
        state = soloist.hear(soloist.begin(0), steps[:20])
        soloist.event_logits(scored)
        return soloist.hear(state, steps[20:22]).history.memory

    for undisturbed, found in zip(memory_after([]), memory_after([steps[25:]]), strict=True):
        assert np.array_equal(undisturbed, found)
