"""Taking turns with a written tune, offline."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

from sideman.music.events import Event, Harmony, Step, steps_of
from sideman.music.key import tonic_of
from sideman.music.sheet import Change, LeadSheet, Note, changes_of
from sideman.soloist.controls import Controls
from sideman.soloist.motifs.motif import notes_in
from sideman.soloist.motifs.prompter import Prompter
from sideman.soloist.motifs.reply import TradedTurn
from sideman.soloist.passage import SheetPassage, improvise
from sideman.soloist.resolving import resolved
from sideman.soloist.soloist import Soloist


def trading(sheet: LeadSheet, bars: int) -> Callable[[int], bool]:
    """A test of whether a bar is the soloist's, when the tune goes first and keeps its pickup."""

    def is_soloists(bar: int) -> bool:
        turn = max(bar - sheet.pickup_bars, 0) // bars
        return turn % 2 == 1

    return is_soloists


class _Answer(SheetPassage):
    """A turn in which a prompter has its say on each of the model's events."""

    def __init__(
        self, tune: LeadSheet, start: int, end: int, prompter: Prompter, controls: Controls
    ) -> None:
        super().__init__(tune, start, end)
        self._onset, self._prompter, self._controls = start, prompter, controls
        prompter.answer_in(TradedTurn(start, end, self.place.meter, bar_line=start))

    def add(self, event: Event, harmony: Harmony | None = None) -> Event:
        onset, place, harmony = self._onset, self.place, harmony or self.harmony
        if self._prompter.has_event_at(onset):
            written = self._prompter.event_at(onset, harmony, self._controls)
            event = resolved(written, harmony, self._controls)
        else:
            event = self._prompter.shaped(onset, event, harmony, self._controls)
        event = super().add(event, harmony)
        self._prompter.hear_own(onset, Step(place, harmony, event))
        self._onset += event.duration
        return event


def take_turns(
    soloist: Soloist,
    tune: LeadSheet,
    is_soloists: Callable[[int], bool],
    controls: Controls,
    seed: int,
    harmonises: bool = False,
    converses: bool = False,
) -> LeadSheet:
    """The tune with the soloist's melody in the chosen bars.

    With `harmonises`, those bars have its own chords too, if it is of a family that writes them.
    With `converses`, it takes up the tune's motifs and ends each turn at rest, as it does live.
    Without, every note is the model's own.
    """
    harmonises = harmonises and soloist.writes_chords
    tonic = tonic_of(tune)
    state, prompter = soloist.begin(seed, tonic), Prompter(seed, tonic)
    notes: list[Note] = []
    chords: list[Change] = []
    for is_soloists_turn, turn in groupby(range(len(tune.meters)), is_soloists):
        bars = list(turn)
        start = tune.bar_lines[bars[0]]
        end = tune.bar_lines[bars[-1] + 1]
        if is_soloists_turn:
            state = state._replace(may_rest=False)  # it comes in with a note
            passage = (
                _Answer(tune, start, end, prompter, controls)
                if converses
                else SheetPassage(tune, start, end)
            )
            (state,) = improvise(soloist, [passage], [state], controls, harmonises)
            notes += passage.notes
            chords += passage.chords if harmonises else tune.changes_in(start, end)
        else:
            given = tune.notes_in(start, end)
            steps = steps_of(replace(tune, notes=given), start, end)
            state = soloist.hear(state, list(steps))
            prompter.hear_call(notes_in(tune, start, end))
            notes += given
            chords += tune.changes_in(start, end)
    return replace(tune, notes=tuple(notes), changes=changes_of(chords))
