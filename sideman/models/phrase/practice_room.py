"""The phrase model playing over its training tunes' chords, many tunes side by side."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sideman.encoding import situation
from sideman.encoding.features import Floats
from sideman.encoding.intent import INTENT_WIDTHS, PASSAGE_BARS, CharacterBank, intent_row
from sideman.models.phrase import memory
from sideman.models.phrase.data import NO_CHART
from sideman.models.phrase.lines import in_its_line
from sideman.models.phrase.memory import AGREEMENTS
from sideman.models.phrase.network import Intent, PhraseModel, Scene
from sideman.music.events import LONGEST, PITCH_TOKENS, REST_TOKEN, harmony_in, place_in
from sideman.music.pitch import LOWEST
from sideman.music.sheet import LeadSheet

_MOST_BARS = 128  # of each tune
_CENTRE = 71 - LOWEST
_REACH = 19  # semitones either side of the centre
_BANNED = -1e4
# Events that are not judged. People open with a rest and a pickup, but a soloist has to come in.
_OPENING = 8


class Played(NamedTuple):
    """Each tensor is [lane, event], but for the scene's, which have a row for each event."""

    first_state: tuple[Tensor, Tensor]  # of the LSTM
    tokens: Tensor
    scene: Scene
    bias: Tensor  # on the pitches
    events: Tensor
    evidence: Tensor  # for the critic, before each event
    is_judged: Tensor


class _Situation(NamedTuple):
    place: Floats
    harmony: Floats
    form: Floats
    passage: int


def _draw(logits: Tensor) -> Tensor:
    cumulative = logits.softmax(1).cumsum(1)
    return (cumulative < torch.rand(len(logits), 1) * cumulative[:, -1:]).sum(1, keepdim=True)


class PracticeRoom:
    """Each lane goes on from one call to the next, and takes another tune when its own ends."""

    def __init__(
        self, network: PhraseModel, sheets: Sequence[LeadSheet], style: int, lanes: int, seed: int
    ) -> None:
        self._network, self._style, self._random = network, style, Random(seed)
        self._bank = CharacterBank(**network.bank_arrays())
        self._sheets = [
            sheet.excerpt(sheet.bar_at(sheet.notes[0].onset), _MOST_BARS) for sheet in sheets
        ]
        self._situation = cache(self._situation_at)
        self._entry = cache(self._after_any_interlude)
        self._form = cache(situation.form_row)
        self._tunes, self._ticks, self._ends, self._passages = np.zeros((4, lanes), int)
        self._has_no_chart = np.zeros(lanes, bool)
        self._intents = np.zeros((lanes, sum(INTENT_WIDTHS)), np.float32)
        self._memory = memory.empty_memory(lanes)
        lstm = network.lstm
        hidden, cell = torch.zeros(2, lstm.num_layers, lanes, lstm.hidden_size)
        self._state = hidden, cell
        self._events = torch.zeros(lanes, 2, dtype=torch.long)
        self._harmony = torch.zeros(lanes, sum(situation.HARMONY_WIDTHS))
        self._range = torch.full((PITCH_TOKENS,), _BANNED)
        self._range[_CENTRE - _REACH : _CENTRE + _REACH + 1] = self._range[REST_TOKEN] = 0
        self._begin_tunes()
        # So that the lanes do not all reach the same part of their tunes together.
        self._ends = (self._ends * np.random.default_rng(seed).random(lanes)).astype(int)

    @torch.no_grad()
    def play(self, events: int) -> Played:
        self._network.eval()
        self._begin_tunes()
        first_state = self._state
        steps = [self._step() for _ in range(events)]
        columns = [torch.stack(column, 1) for column in zip(*steps, strict=True)]
        tokens, bias, played, evidence, is_judged, *scene = columns
        scenes = Scene(*(column.flatten(0, 1) for column in scene))
        return Played(first_state, tokens, scenes, bias, played, evidence, is_judged)

    def _begin_tunes(self) -> None:
        lanes = np.flatnonzero(self._ticks >= self._ends)
        for lane in lanes:
            self._tunes[lane] = tune = self._random.randrange(len(self._sheets))
            self._ends[lane] = self._sheets[tune].length
            self._has_no_chart[lane] = self._random.random() < NO_CHART
        self._ticks[lanes], self._passages[lanes] = 0, -1
        for tensor in (self._memory.events, self._memory.slots, *self._memory.outlook):
            tensor[lanes] = 0
        for tensor in self._state:
            tensor[:, lanes] = 0
        self._harmony[lanes] = 0
        self._events[lanes] = torch.tensor(situation.NO_EVENT)

    def _situation_at(self, tune: int, tick: int) -> _Situation:
        sheet = self._sheets[tune]
        within = min(tick, sheet.length - 1)
        place = place_in(sheet, within, sheet.tempo)
        return _Situation(
            np.array(situation.place_row(in_its_line(place), self._style, tick), np.float32),
            situation.harmony_row(harmony_in(sheet, within)),
            self._form(place.grid, place.bar),
            max(place.bar, 0) // PASSAGE_BARS,
        )

    def _after_any_interlude(self, tune: int, tick: int) -> int:
        """It sits out the bars that the person did, or that alone would tell them apart."""
        sheet = self._sheets[tune]
        index = bisect_left(sheet.notes, (tick,))
        silence = (sheet.notes[index].onset if index < len(sheet.notes) else sheet.length) - tick
        if silence <= LONGEST:
            return tick
        return tick + silence - silence % sheet.meters[sheet.bar_at(tick)].ticks

    def _inputs(self) -> tuple[Tensor, ...]:
        """The rows for the place, the harmony, the form and the intent."""
        found = map(self._situation, self._tunes.tolist(), self._ticks.tolist())
        place, harmony, form, passages = map(np.array, zip(*found, strict=True))
        situation.hide_coming_chord(harmony, self._has_no_chart)
        form[self._has_no_chart] = 0
        place[self._has_no_chart, situation.BARS_LEFT] = 0
        for lane in np.flatnonzero(passages != self._passages):
            sheet = self._sheets[self._tunes[lane]]
            start = place_in(sheet, int(self._ticks[lane]), sheet.tempo)
            character = self._bank.draw(start, self._random.gauss(), 0, self._random)
            self._intents[lane] = intent_row(character, _CENTRE, scale=0)
        self._passages = passages
        return tuple(map(torch.tensor, (place, harmony, form, self._intents)))

    def _step(self) -> tuple[Tensor, ...]:
        network = self._network
        place, harmony, form, intent = self._inputs()
        with torch.autocast("cpu", enabled=False):  # ticks need more bits than bf16 has
            self._memory, tokens = network.encoder(self._memory, self._events, self._harmony, place)
        self._harmony = harmony
        outlook = self._memory.outlook
        scene = network.scene(outlook, form, harmony, Intent(*intent.split(INTENT_WIDTHS, 1)))
        embedded = network.embed(tokens, outlook.agreement)
        lstm_output, self._state = network.lstm(embedded[:, None], self._state)
        context = network.context(embedded, lstm_output[:, 0])
        scene = scene._replace(clues=scene.clues.to(lstm_output.dtype))

        bias = self._range.repeat(len(tokens), 1)
        bias[self._events[:, 0] == REST_TOKEN, REST_TOKEN] = _BANNED
        logits, hidden = network.pitch(context, scene)
        pitch = _draw(logits + bias)
        duration = _draw(network.duration(hidden, scene, pitch))
        self._events = torch.cat((pitch, duration), 1)
        is_judged = torch.tensor(self._ticks < self._ends) & (outlook.heard[:, 0] > _OPENING)
        ends = self._ticks + duration[:, 0].numpy() + 1
        self._ticks = np.array(list(map(self._entry, self._tunes.tolist(), ends.tolist())))
        evidence = network.critic.evidence(tokens, context, scene.facts, scene.clues)
        return tokens, bias, self._events, evidence, is_judged, *scene


def losses_of(network: PhraseModel, played: Played) -> Tensor:
    """The negative log-likelihood of each event that was played, shaped [lane, event]."""
    lanes, scene = played.tokens.shape[:2], played.scene
    embedded = network.embed(played.tokens.flatten(0, 1), scene.clues[:, :AGREEMENTS].flatten(1))
    lstm_output, _ = network.lstm(embedded.unflatten(0, lanes), played.first_state)
    logits, hidden = network.pitch(network.context(embedded, lstm_output.flatten(0, 1)), scene)
    pitch, duration = played.events.flatten(0, 1).split(1, 1)
    pitches = (logits + played.bias.flatten(0, 1)).log_softmax(1)
    durations = network.duration(hidden, scene, pitch).log_softmax(1)
    return -(pitches.gather(1, pitch) + durations.gather(1, duration)).view(lanes)
