"""Networks played one note at a time in PyTorch, to set Sideman's own speed against.

They are untrained, since the weights do not affect the speed.
"""

from collections.abc import Callable

import torch

from sideman.encoding import paper, situation
from sideman.encoding.features import History
from sideman.encoding.intent import INTENT_WIDTHS, NO_INTENT
from sideman.models.live import LiveModel
from sideman.models.phrase.memory import empty_memory
from sideman.models.phrase.network import Intent, PhraseModel
from sideman.models.recipe import LiveShape, PhraseShape, TwinShape
from sideman.models.twin import TwinModel
from sideman.music.events import Event, Harmony
from sideman.music.pitch import LOWEST
from sideman.soloist.passage import Passage

Player = Callable[[Passage], None]  # fills a passage, going on from where it last left off
_PAPER_WINDOW = 64  # events


def _draw(logits: torch.Tensor) -> torch.Tensor:
    return torch.multinomial(logits.softmax(1), 1)


def paper_window() -> Player:
    """The paper's way: both networks read the last 64 events again for each new one."""
    network = TwinModel(TwinShape()).eval()
    window = torch.tensor([[paper.tokens_after(None)] * _PAPER_WINDOW])

    def play(passage: Passage) -> None:
        nonlocal window
        while not passage.is_done:
            pitch, duration = (int(_draw(twin(window)[-1:])) for twin in network.twins().values())
            window = window.roll(-1, 1)
            window[0, -1, :2] = torch.tensor([pitch, duration])
            passage.add(Event(pitch + LOWEST, paper.DURATIONS[duration]), passage.harmony)

    return play


def live_step(shape: LiveShape) -> Player:
    """The live network, one step at a time as we run it, but in PyTorch."""
    network = LiveModel(shape).eval()
    history = History()
    lstm_state = None

    def play(passage: Passage) -> None:
        nonlocal history, lstm_state
        while not passage.is_done:
            outlook = history.look_ahead(passage.place)
            embedded = network.core_tokens(torch.tensor([outlook.core_tokens(style=0)]))
            lstm_output, lstm_state = network.lstm(embedded, lstm_state)
            context = network.context(embedded, lstm_output)

            harmony = passage.harmony
            packed_codes, tones = outlook.head_inputs(harmony)
            codes = network.unpack(torch.tensor([packed_codes]))
            pitch_logits, hidden = network.pitch(context, codes, torch.from_numpy(tones)[None])
            pitch = _draw(pitch_logits)
            duration = _draw(network.duration(hidden, codes, pitch))

            event = Event(int(pitch) + LOWEST, int(duration) + 1)
            history = outlook.after(harmony.chord, event)
            passage.add(event, harmony)

    return play


def phrase_step(shape: PhraseShape) -> Player:
    """The phrase model and its encoder, one step at a time as we run them, but with no critic."""
    network = PhraseModel(shape).eval()
    memory, lstm_state, now = empty_memory(1), None, 0
    tokens_played = torch.tensor([situation.NO_EVENT])
    chord = torch.tensor(situation.harmony_row(Harmony(None)))[None]
    intent = Intent(*torch.tensor(NO_INTENT)[None].split(INTENT_WIDTHS, 1))

    def play(passage: Passage) -> None:
        nonlocal memory, lstm_state, now, tokens_played, chord
        while not passage.is_done:
            place, harmony = passage.place, passage.harmony
            row = torch.tensor([situation.place_row(place, 0, now)], dtype=torch.float)
            memory, tokens = network.encoder(memory, tokens_played, chord, row)
            embedded = network.embed(tokens, memory.outlook.agreement)
            lstm_output, lstm_state = network.lstm(embedded, lstm_state)
            context = network.context(embedded, lstm_output)

            chord = torch.from_numpy(situation.harmony_row(harmony))[None]
            form = torch.from_numpy(situation.form_row(place.grid, place.bar))[None]
            scene = network.scene(memory.outlook, form, chord, intent)
            pitch_logits, hidden = network.pitch(context, scene)
            pitch = _draw(pitch_logits)
            duration = _draw(network.duration(hidden, scene, pitch))

            tokens_played = torch.cat((pitch, duration), 1)
            event = Event(int(pitch) + LOWEST, int(duration) + 1)
            now += passage.add(event, harmony).duration

    return play
