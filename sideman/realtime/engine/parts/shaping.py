"""The controls as the soloist gets them: the player's own, shaped by the arc, the tempo and the hands."""

from sideman.music.events import LONGEST
from sideman.music.pitch import LOWEST
from sideman.realtime.engine.arrangement.arc import MIDDLE, planned_intensity, wave
from sideman.realtime.engine.arrangement.ending import Length
from sideman.realtime.engine.parts.part import Stage
from sideman.soloist.controls import Controls
from sideman.soloist.octaves import octave_shift

_PLAYERS_SHARE_OF_AN_ARC = 0.5  # of the lift that they would give with no arc
_GAIN_PER_INTENSITY = 0.5  # so velocities run from three quarters to five quarters of the usual

# Semitones.
_NARROWEST = 17  # the range that is left, however high the player's hands go
_HANDS_TOLERANCE = 2  # by which they may rise into the range before it moves at once
_JOIN = 7  # from a loop's first note, in its last two bars

_BALLAD_BELOW, _FULLY_A_BALLAD = 100, 60  # quarter notes a minute
_BALLAD_THINNING = 0.25  # of the density


class Shaping:
    """It is settled for two bars at a time, so that what a look-ahead was told stays true."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._settled = range(0)  # the ticks
        self._origin = 0  # the song's, when they were
        self._intensity = MIDDLE  # for `auto`
        self._lift = 0.0  # the part of it that follows the player
        self._slowness = 0.0  # from 0 to 1, which is a ballad
        self._above_hands = LOWEST
        self._joins: int | None = None  # the pitch that a loop is heading back to
        self._given: Controls | None = None  # that `_values` were made from
        self._values = stage.controls.values

    @property
    def values(self) -> Controls:
        given = self._stage.controls.values
        if given is not self._given:
            self._given, self._values = given, self._shaped(given)
        return self._values

    @property
    def gain(self) -> float:
        """For the velocity, which follows the player's touch already."""
        intensity = self._stage.controls.values.intensity
        if intensity is None:
            intensity = self._intensity - self._lift
        return 1 + (intensity - MIDDLE) * _GAIN_PER_INTENSITY

    def settle(self, tick: int, first_pitch: int | None, now: float) -> None:
        """For an event at `tick`. `first_pitch` is that of a note on the very first beat."""
        listener, song = self._stage.listener, self._stage.timeline.song
        elapsed = listener.elapsed_ticks(now)
        above_hands = listener.energy.above_hands(elapsed)
        is_new = tick not in self._settled or song.origin != self._origin
        if is_new:
            self._settle_two_bars(tick, elapsed)
            is_looped = self._stage.arranger.length is Length.LOOPED
            is_last = self._settled.stop + song.place(tick).meter.ticks >= self._stage.timeline.end
            self._joins = first_pitch if is_looped and is_last else None
        if is_new or above_hands > self._above_hands + _HANDS_TOLERANCE:
            self._above_hands, self._given = above_hands, None

    def _settle_two_bars(self, tick: int, elapsed: float) -> None:
        stage, song, energy = self._stage, self._stage.timeline.song, self._stage.listener.energy
        end = song.end_of_two_bars(tick)
        # The note before may yet be cut short, which is no reason to go back to earlier values.
        self._settled, self._origin = range(tick - LONGEST, end), song.origin
        self._lift = energy.lift(elapsed)
        last_bar = song.bars_before(end - 1)
        level = planned_intensity(stage.arranger, song, last_bar)
        if level is not None:
            self._lift *= _PLAYERS_SHARE_OF_AN_ARC
        else:
            level = MIDDLE if energy.is_playing(elapsed) else wave(last_bar)
        self._intensity = round(min(max(level + self._lift, 0), 1), 2)
        tempo = stage.timeline.transport.tempo
        self._slowness = min(max((_BALLAD_BELOW - tempo) / (_BALLAD_BELOW - _FULLY_A_BALLAD), 0), 1)

    def _shaped(self, given: Controls) -> Controls:
        """A density or a range that the player has set is taken at its word."""
        controls = self._stage.controls
        low, high, density = given.low, given.high, given.density
        if "low" not in controls.touched:
            low = max(low, min(self._above_hands, high - _NARROWEST))
        if self._joins is not None and low <= self._joins <= high:
            low, high = max(low, self._joins - _JOIN), min(high, self._joins + _JOIN)
        # Slow songs are the usual thing in the other styles, which have learnt them as they are.
        if "density" not in controls.touched and controls.soloist.manifest.style == "jazz":
            density = round(max(density - self._slowness * _BALLAD_THINNING, 0), 2)
        return given._replace(
            intensity=self._intensity if given.intensity is None else given.intensity,
            density=density,
            low=low,
            high=high,
            octave_shift=octave_shift(given, controls.soloist.defaults),
        )
