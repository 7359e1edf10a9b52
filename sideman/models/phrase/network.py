"""The phrase model: a recurrent core that runs ahead of time, and a head that takes the chord late.

The layers' names are the keys of stored weights, so they cannot change.
"""

from typing import ClassVar, NamedTuple, Self

import torch
from torch import Tensor, nn

from sideman.encoding import situation
from sideman.encoding.features import Floats
from sideman.encoding.intent import CHARACTER_WIDTH
from sideman.encoding.situation import CHORD_ROWS, MOMENTS, SPANS
from sideman.encoding.tokens import COMING_IN_CLASSES, DEGREES, INTERVALS
from sideman.models.dropout import Dropout
from sideman.models.layers import LstmModel, TokenSum, add_constants, levels_of
from sideman.models.losses import event_losses
from sideman.models.phrase import memory
from sideman.models.phrase.bank import StoredPassages
from sideman.models.phrase.character import CharacterReader
from sideman.models.phrase.critic import Critic
from sideman.models.phrase.memory import (
    AGREEMENTS,
    FLAGS,
    MANNERS,
    HarmonyParts,
    Outlook,
    Tables,
    rows_of,
)
from sideman.models.recipe import PhraseShape
from sideman.music.events import LONGEST, PITCH_TOKENS, REST_TOKEN

_OCTAVE = 12
# Sets of pitch classes: the harmony's, the two profiles, the form's, the scale, the last pitch
# and the last root. All are counted from the root, and these from the last pitch too.
_TONE_ROWS = CHORD_ROWS + 6
_ROWS_FROM_LAST_PITCH = (0, CHORD_ROWS, CHORD_ROWS + 1)

# About each moment: what the memory and the form say of it, whether it had the present chord,
# and whether that chord has its pitch, as played and as moved to follow the last one.
CLUES = AGREEMENTS + FLAGS + SPANS + 1 + 2
# The facts are the sets of pitch classes, the running manners, the character, whether there is
# one, and the last pitch's height above the centre and above the running mean.
FACTS = (_TONE_ROWS + len(_ROWS_FROM_LAST_PITCH)) * _OCTAVE + MANNERS + CHARACTER_WIDTH + 1 + 2
_LAG_WIDTH = 4  # of the vector that is learnt for each moment's distance
_SHARPNESS = 3.0  # clues lie between 0 and 1, so a query must be large to single a moment out
_POINTERS = 2  # for each of the pitch, the interval and the duration


class Recall(nn.Module):
    """Pointers, each of which spreads a weight of 1 over the earlier moments."""

    def __init__(self, width: int, clues: int, pointers: int) -> None:
        super().__init__()
        self._sizes = [clues, _LAG_WIDTH]
        self.query = nn.Linear(width, pointers * sum(self._sizes))
        self.lags = nn.Parameter(torch.randn(_LAG_WIDTH, MOMENTS) / _SHARPNESS)
        self.summary = nn.Linear(pointers * clues, width, bias=False)

    def forward(self, signal: Tensor, clues: Tensor) -> tuple[Tensor, Tensor]:
        """The pointers' weights, and what their moments' clues add to the signal."""
        query = (self.query(signal) * _SHARPNESS).unflatten(1, (-1, sum(self._sizes)))
        for_clues, for_lags = query.split(self._sizes, 2)
        weights = (for_clues @ clues + for_lags @ self.lags).softmax(2)
        # `clues @ weights.mT` is the same, but its gradient takes twice as long.
        return weights, self.summary((weights @ clues.mT).mT.flatten(1))


class Intent(NamedTuple):
    """The parts of an intent's row."""

    character: Tensor
    is_given: Tensor
    centre: Tensor
    scale: Tensor


class FormParts(NamedTuple):
    """The parts of `situation.form_row`."""

    tones: Tensor
    repeats: Tensor

    @classmethod
    def of(cls, form: Tensor) -> Self:
        return cls(*form.split(situation.FORM_WIDTHS, 1))


class Cues(NamedTuple):
    """The numbers in a scene that need no chord, and so can be worked out ahead of time."""

    clues: Tensor  # the agreements, the flags and the form's repeats
    usual_tones: Tensor  # the profiles' pitch classes, and the form's
    last_class: Tensor  # of the last pitch
    last_root: Tensor
    manners: Tensor
    last_pitch: Tensor
    centre: Tensor  # to keep to if no other is given
    height: Tensor  # of the last pitch above the running mean


class Indices(NamedTuple):
    """The indices in a scene that need no chord."""

    pitches: Tensor
    durations: Tensor
    chords: Tensor  # the mask at each moment
    intervals: Tensor
    endings: Tensor
    from_last_pitch: Tensor  # which count some sets of pitch classes from it


class Scene(NamedTuple):
    """The head's inputs, as both of its choices need them."""

    facts: Tensor
    levels: Tensor  # of each set of pitch classes in turn, counted from the root
    coming_in: Tensor
    clues: Tensor  # [event, clue, moment]
    intervals: Tensor  # the class of each candidate pitch, from the last pitch
    degrees: Tensor  # from the chord's root
    heights: Tensor  # from the line's centre
    pitches: Tensor  # of each moment as played, and then as moved to follow the last pitch
    durations: Tensor  # that were left at each moment, and then the one that ends on the change
    endings: Tensor  # where in the bar each candidate duration would end


def last_pitch_levels(scene: Scene) -> tuple[Tensor, ...]:
    """The last pitch's level in the present chord, in the melody's profile and in the chords'."""
    first = _TONE_ROWS * _OCTAVE
    levels = scene.facts[:, first : first + len(_ROWS_FROM_LAST_PITCH) * _OCTAVE : _OCTAVE]
    return tuple(levels.float().split(1, 1))


def _rotations(rows: tuple[int, ...]) -> Tensor:
    """For each pitch class, the indices that count these sets of pitch classes from it."""
    steps = (torch.arange(_OCTAVE)[:, None, None] + torch.arange(_OCTAVE)) % _OCTAVE
    return (torch.tensor(rows)[:, None] * _OCTAVE + steps).flatten(1)


def _as_computed(column: Tensor) -> Tensor:
    """A column that was stored in half precision, in the type that the layers now work in."""
    if column.dtype != torch.half:
        return column
    device = column.device.type
    is_mixed = torch.is_autocast_enabled(device)
    column = column.float()  # straight to bf16 would take five times as long
    return column.to(torch.get_autocast_dtype(device)) if is_mixed else column


class PhraseModel(LstmModel):
    """Apart from `core`, each method takes and gives one row for each event."""

    parts: ClassVar = {"": ("pitch", "duration")}
    from_root: Tensor
    from_pitch: Tensor
    one_class: Tensor
    pitches_of_class: Tensor
    levels_of_set: Tensor  # 1 where a level belongs to a set of pitch classes
    degree_of_level: Tensor  # 1 where a level is that of a degree; a rest has none
    lengths: Tensor  # each candidate duration in ticks, and a spare one

    def __init__(self, shape: PhraseShape) -> None:
        super().__init__()
        self.tables = Tables()
        self.encoder = memory.Encoder(self.tables)
        self.characters = CharacterReader()
        self.passages = StoredPassages()
        self.dropout = Dropout(shape.dropout)
        self.head_dropout = Dropout(shape.head_dropout)
        self._add_core(shape)
        self._add_pitch_head(shape.width)
        self._add_duration_head(shape.width)
        self.critic = Critic(shape.width, FACTS)
        pitch_classes = self.tables.degrees[0, :REST_TOKEN]
        add_constants(
            self,
            from_root=_rotations(tuple(range(_TONE_ROWS))),
            from_pitch=_rotations(_ROWS_FROM_LAST_PITCH)[pitch_classes],
            one_class=torch.eye(_OCTAVE),
            pitches_of_class=self.encoder.pitch_classes.T.contiguous(),
            levels_of_set=torch.eye(_TONE_ROWS).repeat_interleave(_OCTAVE, 1),
            degree_of_level=torch.eye(_OCTAVE, DEGREES).repeat(_TONE_ROWS, 1),
            lengths=torch.arange(1, LONGEST + 2),
        )

    def _add_core(self, shape: PhraseShape) -> None:
        width = shape.width
        self.tokens = TokenSum(list(memory.TOKENS.values()), width, shape.token_dropout)
        self.best_agreement = nn.Linear(AGREEMENTS, width, bias=False)
        self._add_lstm(shape)

    def _add_pitch_head(self, width: int) -> None:
        self.facts = nn.Linear(FACTS, width, bias=False)
        self.coming_in = TokenSum([COMING_IN_CLASSES], width)
        self.pitch_recall = Recall(width, CLUES, 2 * _POINTERS)
        self.pitch_layer = nn.Linear(width, width)
        self._pitch_terms = [INTERVALS, DEGREES, INTERVALS, _TONE_ROWS, 2 * _POINTERS]
        self.pitch_out = nn.Linear(width, sum(self._pitch_terms))

    def _add_duration_head(self, width: int) -> None:
        self.chosen = TokenSum([INTERVALS, DEGREES], width)
        # Two more clues say whether a moment had the chosen pitch, and the chosen interval.
        self.duration_recall = Recall(width, CLUES + 2, _POINTERS)
        self.duration_layer = nn.Linear(width, width)
        self._duration_terms = [LONGEST + 1, LONGEST, _POINTERS, 1]
        self.duration_out = nn.Linear(width, sum(self._duration_terms))

    @torch.no_grad()
    def bank_arrays(self) -> dict[str, Floats]:
        """The arguments of a CharacterBank."""
        traits, settings, paces = self.passages.traits, self.passages.settings, self.passages.paces
        characters = self.characters.eval()(traits.float())
        tensors = {"characters": characters, "settings": settings, "paces": paces}
        return {name: tensor.float().numpy() for name, tensor in tensors.items()}

    def embed(self, tokens: Tensor, agreement: Tensor) -> Tensor:
        best = agreement.float().unflatten(1, (AGREEMENTS, MOMENTS)).amax(2)
        embedded: Tensor = self.dropout(self.tokens(tokens) + self.best_agreement(best))
        return embedded

    def core(self, tokens: Tensor, agreement: Tensor) -> Tensor:
        """Each event's context, from tokens shaped [sequence, event, token]."""
        embedded = self.embed(tokens.flatten(0, 1), agreement)
        return self._contexts(embedded, len(tokens))

    def cues(self, outlook: Outlook, form: FormParts) -> tuple[Cues, Indices]:
        profiles, manners, mean_pitch = outlook.profile.split(memory.PROFILE_WIDTHS, 1)
        last_pitch = outlook.last_pitch.long()
        cues = Cues(
            clues=torch.cat((outlook.agreement, outlook.flags, form.repeats), 1),
            usual_tones=torch.cat((profiles, form.tones), 1),
            last_class=rows_of(self.encoder.pitch_classes, last_pitch),
            last_root=rows_of(self.one_class, outlook.last_root),
            manners=manners,
            last_pitch=last_pitch.float(),
            centre=mean_pitch.round(),
            height=(last_pitch.float() - mean_pitch) / _OCTAVE,
        )
        played, intervals, durations, chords = outlook.played.long().split(MOMENTS, 1)
        moved = rows_of(self.tables.pitches_after, last_pitch).gather(1, intervals)
        endings = (outlook.position.long() + self.lengths) % outlook.bar_ticks.long()
        return cues, Indices(
            pitches=torch.cat((played, moved), 1),
            durations=durations,
            chords=chords,
            intervals=rows_of(self.tables.intervals, last_pitch),
            endings=endings.clamp(max=LONGEST - 1),
            from_last_pitch=rows_of(self.from_pitch, last_pitch),
        )

    def scene(self, outlook: Outlook, form: Tensor, harmony: Tensor, intent: Intent) -> Scene:
        cues, indices = self.cues(outlook, FormParts.of(form))
        return self.scene_from(cues, indices, HarmonyParts.of(harmony), intent)

    def scene_from(
        self, cues: Cues, indices: Indices, harmony: HarmonyParts, intent: Intent
    ) -> Scene:
        root, mask, _, coming_in, to_change, chord_tones, other_tones = harmony
        centre = torch.where(intent.is_given > 0, intent.centre, cues.centre)

        latest = (cues.last_class, cues.last_root, cues.manners)
        shares = (chord_tones, other_tones, cues.usual_tones, intent.scale, *latest)
        tones, manners = levels_of(torch.cat(shares, 1)).split([_TONE_ROWS * _OCTAVE, MANNERS], 1)
        levels = tones.gather(1, rows_of(self.from_root, root))
        from_last_pitch = tones.gather(1, indices.from_last_pitch)
        heights = (cues.last_pitch - centre) / _OCTAVE, cues.height
        facts = (levels, from_last_pitch, manners, intent.character, intent.is_given, *heights)

        is_same_chord = (indices.chords == mask).to(cues.clues.dtype)
        is_chord_tone = (chord_tones @ self.pitches_of_class).to(cues.clues.dtype)
        clues = (cues.clues, is_same_chord, is_chord_tone.gather(1, indices.pitches))
        return Scene(
            facts=torch.cat(facts, 1),
            levels=levels,
            coming_in=coming_in,
            clues=torch.cat(clues, 1).unflatten(1, (CLUES, MOMENTS)),
            intervals=indices.intervals,
            degrees=rows_of(self.tables.degrees, root),
            heights=rows_of(self.tables.intervals, centre),
            pitches=indices.pitches,
            durations=torch.cat((indices.durations, to_change), 1),
            endings=indices.endings,
        )

    def pitch(self, context: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
        """The pitch logits, and the hidden layer that `duration` goes on from."""
        signal = context + self.facts(scene.facts) + self.coming_in(scene.coming_in)
        weights, recalled = self.pitch_recall(signal, scene.clues)
        hidden, terms = self._layers(signal + recalled, self.pitch_layer, self.pitch_out)
        interval, degree, height, tone_gates, gates = terms.split(self._pitch_terms, 1)
        gated_levels = (tone_gates @ self.levels_of_set) * scene.levels
        degree = degree + gated_levels @ self.degree_of_level
        logits = interval.gather(1, scene.intervals) + degree.gather(1, scene.degrees)
        logits = logits + height.gather(1, scene.heights)
        votes = (gates[:, :, None] * weights).view(-1, _POINTERS, 2 * MOMENTS).sum(1)
        return logits.scatter_add(1, scene.pitches, votes)[:, :PITCH_TOKENS], hidden

    def duration(self, hidden: Tensor, scene: Scene, pitch: Tensor) -> Tensor:
        """The duration logits, given a column that holds each event's pitch token."""
        chosen = torch.cat((scene.intervals.gather(1, pitch), scene.degrees.gather(1, pitch)), 1)
        signal = hidden + self.chosen(chosen)
        is_followed = (scene.pitches == pitch).to(scene.clues.dtype).unflatten(1, (-1, MOMENTS))
        weights, recalled = self.duration_recall(signal, torch.cat((scene.clues, is_followed), 1))
        _, terms = self._layers(signal + recalled, self.duration_layer, self.duration_out)
        length, ending, gates, for_change = terms.split(self._duration_terms, 1)
        # Scoring where in the bar a note would end is what keeps the line on the grid.
        logits = length + ending.gather(1, scene.endings)
        votes = torch.cat(((gates[:, :, None] * weights).sum(1), for_change), 1)
        return torch.scatter_add(logits, 1, scene.durations, votes)[:, :LONGEST]

    def _layers(self, signal: Tensor, layer: nn.Linear, out: nn.Linear) -> tuple[Tensor, Tensor]:
        hidden = signal + layer(self.head_dropout(signal.relu()))
        return hidden, out(self.head_dropout(hidden.relu())).float()

    def read(self, batch: dict[str, Tensor]) -> tuple[Tensor, Scene]:
        """The context and the scene of each event in a batch of encoded melodies."""
        rows = {name: _as_computed(column.flatten(0, 1)) for name, column in batch.items()}
        outlook = Outlook(*(rows.get(name) for name in Outlook._fields))  # type: ignore[arg-type]
        character = self.characters(rows["traits"]) * rows["has_intent"]
        intent = Intent(character, rows["has_intent"], rows["centre"], rows["scale"])
        scene = self.scene(outlook, rows["form"], rows["harmony"], intent)
        return self.core(batch["tokens"], outlook.agreement), scene

    def logits(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        context, scene = self.read(batch)
        pitch, hidden = self.pitch(context, scene)
        duration = self.duration(hidden, scene, batch["pitch"].reshape(-1, 1))
        return {"pitch": pitch, "duration": duration}

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        return event_losses(self.logits(batch), batch)
