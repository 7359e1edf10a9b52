"""All that can be asked of the engine by any means but MIDI."""

from collections.abc import Sequence
from dataclasses import dataclass

from sideman.music import midi
from sideman.music.events import Harmony
from sideman.music.meter import Meter
from sideman.music.sheet import LeadSheet
from sideman.realtime.engine.arrangement.set_list import Tune
from sideman.realtime.engine.time.clock import SongPosition
from sideman.soloist.answers import LookAheadRequest, Request
from sideman.soloist.controls import Value
from sideman.soloist.motifs.motif import Motif


@dataclass(frozen=True)
class SetControl:
    name: str
    value: Value


@dataclass(frozen=True)
class SetHook:
    """Fill a slot of the bank of hooks; or, with None, empty it."""

    slot: int
    hook: Motif | None


@dataclass(frozen=True)
class LearnControl:
    """Give this control to the next controller that moves; or, for None, stop waiting for one."""

    name: str | None


@dataclass(frozen=True)
class ForgetController:
    """The control goes back to its usual controller."""

    name: str


@dataclass(frozen=True)
class PlayKeys:
    """Keys that are known to be the player's, such as the panel's."""

    messages: Sequence[midi.Message]
    port: str


@dataclass(frozen=True)
class LetGoOfKeys:
    """A port has gone, and no note-off will come from it."""

    port: str


@dataclass(frozen=True)
class ReplaceChart:
    """With its own arrangement and head, from the next bar line or the next start."""

    chart: LeadSheet | None


@dataclass(frozen=True)
class LoadSet:
    """Go to one of these tunes, with its tempo and style. With none, there is no chart."""

    tunes: Sequence[Tune]
    index: int = 0


@dataclass(frozen=True)
class SetMeter:
    """For while there is no chart."""

    meter: Meter


@dataclass(frozen=True)
class Play:
    """Start Sideman's own clock, or end the silence after a panic."""


@dataclass(frozen=True)
class Stop:
    """Stop Sideman's own clock. A DAW's is left alone."""


@dataclass(frozen=True)
class SetTempo:
    tempo: float


@dataclass(frozen=True)
class ReadLink:
    position: SongPosition | None  # None while the session is stopped
    tempo: float


@dataclass(frozen=True)
class PreviewBand:
    """Whether the panel is to hear those parts of the band that do not play on the output."""

    on: bool


@dataclass(frozen=True)
class EndNotes:
    """End whatever sounds, and play on: the output is about to change, or the process to pause."""


@dataclass(frozen=True)
class SilenceOutput:
    """The synth may have missed note-offs, so end every note that it could be holding."""


@dataclass(frozen=True)
class Prefetch:
    """Ask the model now about chords that may come at a tick. With none, let it work ahead."""

    tick: int
    harmonies: Sequence[Harmony]


@dataclass(frozen=True)
class Answered:
    """A request that was handed to another thread has come back."""

    request: Request


@dataclass(frozen=True)
class LookedAhead:
    """So has a look-ahead, whether or not it is in time."""

    request: LookAheadRequest


@dataclass(frozen=True)
class UpdateTake:
    """Bring the take up to the present."""


@dataclass(frozen=True)
class Notify:
    notice: str
    once: bool = False  # leave it out if it has been given before


Command = (
    SetControl
    | SetHook
    | LearnControl
    | ForgetController
    | PlayKeys
    | LetGoOfKeys
    | ReplaceChart
    | LoadSet
    | SetMeter
    | Play
    | Stop
    | SetTempo
    | ReadLink
    | PreviewBand
    | EndNotes
    | SilenceOutput
    | Prefetch
    | Answered
    | LookedAhead
    | UpdateTake
    | Notify
)
