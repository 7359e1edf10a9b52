"""Tunes as arrays for the phrase model, and what is hidden from it in training."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from sideman.encoding import situation
from sideman.encoding.tokens import MASK_BITS, bar_of_phrase
from sideman.models.phrase import memory
from sideman.models.phrase.character import TRAITS, traits_of
from sideman.models.phrase.lines import in_its_line
from sideman.models.phrase.memory import Encoder, Memory, Outlook, Tables
from sideman.models.phrase.passages import passages_of
from sideman.models.windows import Arrays, EventEncoding
from sideman.music.chord import mask_of
from sideman.music.events import REST_TOKEN, Harmony, Step
from sideman.music.pitch import LOWEST

_SCALE_BARS = 8  # over which the pitch classes in use are gathered
_LANES = 128  # melodies that are encoded side by side
# The outlook's fields that the network reads, besides its shares.
_KEPT: dict[str, type] = {
    "last_pitch": np.float32,
    "last_root": np.float32,
    "position": np.float32,
    "bar_ticks": np.float32,
    "profile": np.float32,
    "played": np.int16,
}
_INTENT_COLUMNS = {
    "traits": (TRAITS, np.float16),
    "has_intent": (1, np.float32),
    "centre": (1, np.float32),
    "scale": (12, np.float32),
}
# The share of windows that lack each of these, so that one model plays with them and without.
NO_CHART, _NO_END, _NO_INTENT, _NO_SCALE = 0.4, 0.4, 0.3, 0.75
_BAR_TOKEN = memory.TOKEN_COLUMN["bar"]
_BARS_LEFT_TOKEN = memory.TOKEN_COLUMN["bars left"]
_TEMPO_TOKEN = memory.TOKEN_COLUMN["tempo"]


def _situation(steps: Sequence[Step], style: int, shares: type) -> Arrays:
    """The columns that need no memory."""
    places, now = [], 0
    follows_a_gap = np.zeros(len(steps), bool)
    for index, step in enumerate(steps):
        if index:
            last = steps[index - 1]
            ticks = situation.ticks_between(last.place, last.event.duration, step.place)
            follows_a_gap[index] = ticks > last.event.duration
            now += ticks
        places.append(situation.place_row(step.place, style, now))
    return {
        "place": np.array(places, np.float32),
        "form": np.array([situation.form_row(s.place.grid, s.place.bar) for s in steps], shares),
        "follows_a_gap": follows_a_gap,
        "harmony": np.array([situation.harmony_row(step.harmony) for step in steps]),
        "pitch": np.array([step.event.pitch - LOWEST for step in steps]),
        "duration": np.array([step.event.duration - 1 for step in steps]),
    }


@torch.no_grad()
def _add_outlooks(tunes: Sequence[Arrays], encoder: Encoder, shares: type) -> None:
    """Run tunes through the memory side by side. They come longest first, and drop out as they end."""
    lengths = np.array([len(tune["pitch"]) for tune in tunes])
    starts = lengths.cumsum() - lengths
    places, harmonies, pitches, durations = (
        torch.from_numpy(np.concatenate([tune[name] for tune in tunes]))
        for name in ("place", "harmony", "pitch", "duration")
    )
    events = torch.stack((pitches, durations), 1)
    widths = dict(zip(Outlook._fields, memory.OUTLOOK_WIDTHS, strict=True))
    kinds = _KEPT | {"agreement": shares, "flags": shares}
    columns: Arrays = {
        name: np.empty((len(events), widths[name]), kind) for name, kind in kinds.items()
    }
    columns["tokens"] = np.empty((len(events), len(memory.TOKENS)), np.int16)

    state = memory.empty_memory(len(tunes))
    event = torch.tensor([situation.NO_EVENT] * len(tunes))
    harmony = torch.tensor(situation.harmony_row(Harmony(None))).expand(len(tunes), -1)
    for index in range(lengths[0]):
        lanes = int((lengths > index).sum())
        rows = starts[:lanes] + index
        outlook = Outlook(*(field[:lanes] for field in state.outlook))
        state = Memory(state.events[:lanes], state.slots[:lanes], outlook)
        state, tokens = encoder(state, event[:lanes], harmony[:lanes], places[rows])
        found = state.outlook._asdict() | {"tokens": tokens}
        for name, column in columns.items():
            column[rows] = found[name].to(torch.from_numpy(column).dtype).numpy()
        event, harmony = events[rows], harmonies[rows]
    for tune, start, length in zip(tunes, starts, lengths, strict=True):
        tune |= {name: column[start : start + length] for name, column in columns.items()}
        del tune["place"]


def _add_intents(tune: Arrays, steps: Sequence[Step]) -> None:
    """What the melody went on to do, as if it had been meant."""
    tune["written_bar"] = tune["tokens"][:, _BAR_TOKEN].copy()
    tune["tokens"][:, _BAR_TOKEN] = [bar_of_phrase(in_its_line(step.place)) for step in steps]
    is_note = tune["pitch"] != REST_TOKEN
    for passage in passages_of(steps):
        span = passage.events
        centre = round(tune["pitch"][span][is_note[span]].mean())
        tune["traits"][span] = traits_of({name: tune[name][span] for name in tune}, centre)
        tune["has_intent"][span], tune["centre"][span] = 1, centre
    parts = np.array([step.place.bar // _SCALE_BARS for step in steps])
    for part in np.unique(parts):
        pitches = tune["pitch"][(parts == part) & is_note]
        tune["scale"][parts == part] = MASK_BITS[mask_of(pitches + LOWEST)]


def _encoded(melodies: Sequence[Sequence[Step]], style: int, shares: type) -> list[Arrays]:
    """One row for each event of each melody, from the encoder that the soloist plays with.

    The widest columns hold shares from 0 to 1, and are of the type `shares`.
    """
    tunes = [_situation(steps, style, shares) for steps in melodies]
    longest_first = sorted(tunes, key=lambda tune: -len(tune["pitch"]))
    encoder = Encoder(Tables())
    for first in range(0, len(tunes), _LANES):
        _add_outlooks(longest_first[first : first + _LANES], encoder, shares)
    for tune in tunes:
        for name, (width, kind) in _INTENT_COLUMNS.items():
            tune[name] = np.zeros((len(tune["pitch"]), width), kind)
    return tunes


def for_training(melodies: Sequence[Sequence[Step]], style: int) -> list[Arrays]:
    tunes = _encoded(melodies, style, np.float16)
    for tune, steps in zip(tunes, melodies, strict=True):
        _add_intents(tune, steps)
    return tunes


def for_scoring(melodies: Sequence[Sequence[Step]], style: int) -> list[Arrays]:
    """With no intent, which would give some of the melody away."""
    return _encoded(melodies, style, np.float32)


def hide_chart(windows: Arrays, random: np.random.Generator) -> None:
    """Change some windows, in place, to look as they would with no chart, or with no end in sight."""
    no_chart = _chosen(windows, NO_CHART, random)
    situation.hide_coming_chord(windows["harmony"], no_chart)
    windows["form"][no_chart] = 0
    windows["tokens"][no_chart | _chosen(windows, _NO_END, random), :, _BARS_LEFT_TOKEN] = 0


def vary(windows: Arrays, random: np.random.Generator) -> None:
    """Hide some of each window's inputs, in place. No window is transposed, as all is relative."""
    hide_chart(windows, random)
    _make_up_tempos(windows, random)
    no_intent = _chosen(windows, _NO_INTENT, random)
    windows["has_intent"][no_intent] = 0
    windows["tokens"][no_intent, :, _BAR_TOKEN] = windows["written_bar"][no_intent]
    windows["scale"][no_intent | _chosen(windows, _NO_SCALE, random)] = 0


def _make_up_tempos(windows: Arrays, random: np.random.Generator) -> None:
    """A tune with no tempo may be played at any, and the soloist is always told one."""
    tempos = windows["tokens"][..., _TEMPO_TOKEN]
    if (is_unknown := tempos == 0).any():
        made_up = random.integers(memory.TOKENS["tempo"], size=(len(tempos), 1))
        tempos[...] = np.where(is_unknown, made_up, tempos)


def _chosen(windows: Arrays, share: float, random: np.random.Generator) -> NDArray[np.bool_]:
    return random.random(len(windows["pitch"])) < share


ENCODING = EventEncoding(for_training, for_scoring, vary)
