"""Whose turn it is at any tick, from the plan, the cues and the ending."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from itertools import dropwhile
from typing import NamedTuple

from sideman.music.meter import EIGHTH
from sideman.realtime.engine.arrangement.ending import (
    Cause,
    Ending,
    Length,
    is_a_turnaround,
    last_note_before,
)
from sideman.realtime.engine.arrangement.head import Head
from sideman.realtime.engine.arrangement.plan import HEAD, SOLO, TACET, Plan, Role
from sideman.realtime.engine.time.timeline import Timeline

FAR_OFF = 1 << 40  # a tick that never comes


class Section(NamedTuple):
    """A stretch with one role. A head is one chorus; other roles run on while they are the same."""

    role: Role
    start: int
    end: int
    is_cued_for_the_top: bool = False  # so a cue for the bars before it leaves it standing


class Material(Enum):
    IMPROVISED = auto()
    HEAD = auto()
    LAST_NOTE = auto()


class Turn(NamedTuple):
    """A stretch in which the soloist plays."""

    start: int
    end: int
    material: Material = Material.IMPROVISED
    top: int = 0  # of a head's chorus


NO_TURN = Turn(FAR_OFF, FAR_OFF)


class Arranger:
    """A cue overrules the plan from its tick on, until the next cue or a start from the top."""

    def __init__(self, timeline: Timeline, usual: Role, length: Length) -> None:
        """`usual` is the role when there is no plan."""
        self.length = length
        self.plan: Plan = ()
        self.head: Head | None = None
        self.free_answer = NO_TURN  # in free trading
        self._timeline, self._song, self._usual = timeline, timeline.song, usual
        self._cued: list[Section] = []  # in order, end to end
        self._last_chorus: int | None = None  # once that is settled, whatever is cued
        self._cued_ending: Ending | None = None
        self._manners_ending: Ending | None = None
        self._goes_home = False  # whether the tune ends a bar after its last chorus
        self._laps = 0  # choruses that a DAW's loop has added to its position
        self._worked_out: tuple[object, Ending] | None = None  # an ending, and all that it rests on

    def begin_tune(self, plan: Plan, head: Head | None) -> None:
        """Call it once the song has the tune's chart."""
        self.plan, self.head = plan, head
        chart = self._song.chart
        self._goes_home = chart is not None and is_a_turnaround(chart.changes)
        self.go_to_the_top()

    def go_to_the_top(self) -> None:
        self._cued, self._laps = [], 0
        self._last_chorus = self._cued_ending = self._manners_ending = None

    # The form

    @property
    def has_form(self) -> bool:
        return self._song.chart is not None

    def chorus_at(self, tick: int) -> int:
        """Counted from 0. With no chart there is only one."""
        chart = self._song.chart
        return (tick - self._song.origin) // chart.length + self._laps if chart else 0

    def top_of(self, chorus: int) -> int:
        assert self._song.chart is not None
        return self._song.origin + (chorus - self._laps) * self._song.chart.length

    def place_in_tune(self, tick: int) -> tuple[int, int]:
        """The chorus, and the ticks into it."""
        chorus = self.chorus_at(tick)
        return chorus, tick - self.top_of(chorus) if self._song.chart else 0

    @property
    def lead_in(self) -> int:
        """The bar before the form, if the tune opens with a head that has a pickup."""
        chart, opens_with_head = self._song.chart, self.plan[:1] == (HEAD,)
        return (
            chart.meters[-1].ticks
            if chart and opens_with_head and self.head and self.head.pickup
            else 0
        )

    @contextmanager
    def across_a_jump(self, may_be_a_loop: bool) -> Iterator[None]:
        """Cues keep their places in the form. A DAW that loops goes on to the next chorus."""
        if not (chart := self._song.chart):
            yield
            return
        first_top = self.top_of(0)
        yield
        went_back = self.top_of(0) - first_top
        if may_be_a_loop and went_back > 0:
            self._laps += math.ceil((went_back - EIGHTH) / chart.length)
        self._shift_cues(self.top_of(0) - first_top)

    def _shift_cues(self, ticks: int) -> None:
        self._cued = [
            each._replace(
                start=each.start + ticks, end=each.end if each.end == FAR_OFF else each.end + ticks
            )
            for each in self._cued
        ]
        if self._cued_ending:
            self._cued_ending = self._cued_ending.shifted(ticks)

    # Sections

    @property
    def is_more_than_a_solo(self) -> bool:
        return bool(self.plan or self._cued) or self._usual != SOLO

    @property
    def first_role(self) -> Role:
        return self.plan[0] if self.plan else self._usual

    def section_at(self, tick: int) -> Section:
        for section in reversed(self._cued):
            if section.start <= tick:
                return section
        planned = self._planned_section(tick)
        return (
            planned._replace(end=min(planned.end, self._cued[0].start)) if self._cued else planned
        )

    def cue(self, role: Role, tick: int, now: int) -> None:
        """From `tick` until the next cue, or until what is cued for the top."""
        self._keep_a_near_ending(now)
        standing = list(
            dropwhile(
                lambda each: not (each.is_cued_for_the_top and each.start >= tick), self._cued
            )
        )
        end = standing[0].start if standing else FAR_OFF
        section = [Section(role, tick, end)] if tick < end else []
        self._cued = [*self._cued_before(tick, now), *section, *standing]

    def cue_chorus(self, role: Role, chorus: int, now: int, is_last: bool) -> None:
        """One chorus, and then Sideman solos. If the tune was to end sooner, it ends with this."""
        self._keep_a_near_ending(now)
        top, end = self.top_of(chorus), self.top_of(chorus + 1)
        section = Section(role, top, end, is_cued_for_the_top=True)
        self._cued = [*self._cued_before(top, now), section, Section(SOLO, end, FAR_OFF)]
        if is_last or self._last_chorus is not None:
            self._last_chorus = chorus
        self._cued_ending = None

    def _cued_before(self, tick: int, now: int) -> list[Section]:
        """What is long over is dropped, but a last note needs to know the role before it."""
        recent = [each for each in self._cued if each.start < tick and each.end >= now - EIGHTH]
        return [each._replace(end=min(each.end, tick)) for each in recent]

    def _keep_a_near_ending(self, now: int) -> None:
        """A cue puts the planned ending off, unless its chorus has begun. One that is past is void."""
        ending = self.tune_ending
        if ending and ending.end <= now:
            self._last_chorus = self._cued_ending = None
        elif self.is_in_last_chorus(now):
            self._last_chorus = self.last_chorus

    @property
    def has_cues(self) -> bool:
        return bool(self._cued)

    def _planned_section(self, tick: int) -> Section:
        if not self.plan:
            return Section(self._usual, self._song.origin, FAR_OFF)
        plan, chorus = self.plan, max(self.chorus_at(tick), 0)
        if chorus >= len(plan):
            return Section(TACET, self.top_of(len(plan)), FAR_OFF)
        role, first, last = plan[chorus], chorus, chorus
        while role != HEAD and first and plan[first - 1] == role:
            first -= 1
        while role != HEAD and last + 1 < len(plan) and plan[last + 1] == role:
            last += 1
        return Section(role, self.top_of(first), self.top_of(last + 1))

    # Endings

    @property
    def ending(self) -> Ending | None:
        tune = self.tune_ending
        manners = self._manners_ending
        return manners if manners and not (tune and tune.last_note <= manners.last_note) else tune

    @property
    def last_chorus(self) -> int | None:
        if self._last_chorus is None and self.plan and not self._cued:
            return len(self.plan) - 1
        return self._last_chorus

    def is_in_last_chorus(self, tick: int) -> bool:
        last = self.last_chorus
        return last is not None and self.chorus_at(tick) >= last

    @property
    def tune_ending(self) -> Ending | None:
        if self._cued_ending or not self._song.chart or self.length is Length.LOOPED:
            return self._cued_ending
        last = self.last_chorus
        end = min(FAR_OFF if last is None else self.top_of(last + 1), self._fixed_end)
        if end == FAR_OFF:
            return None
        grounds = end, self._song.origin, self._song.chart, self.plan, self._cued, self.head
        if not self._worked_out or self._worked_out[0] != grounds:
            self._worked_out = grounds, self._ending_at(end)
        return self._worked_out[1]

    def ending_of(self, chorus: int) -> Ending:
        """If that chorus were the last."""
        return self._ending_at(self.top_of(chorus + 1))

    @property
    def _fixed_end(self) -> int:
        return int(self._timeline.end) if self.length is Length.FIXED else FAR_OFF

    def _ending_at(self, end: int) -> Ending:
        """The last note comes before that bar line or, after a turnaround and if there is room, on it."""
        song, section = self._song, self.section_at(end - 1)
        head_end = end if self.head and section.role == HEAD else None
        if self._goes_home and end < self._timeline.end:
            return Ending(Cause.TUNE_OVER, end, song.next_bar_line(end + 1), head_end)
        start = self._turn_in(section, end - 1).start
        if head_end is not None or start >= end:  # no solo is ending, so only the last bar counts
            start = song.bar_line(song.bars_before(end - 1) - 1)
        return Ending(Cause.TUNE_OVER, last_note_before(song, start, end), end, head_end)

    def planned_solo(self, tick: int) -> Section | None:
        """The solo that holds `tick`, if its length was known beforehand and no cue has replaced it."""
        if self._cued and self._cued[0].start <= tick:
            return None
        section = self._planned_section(tick)
        end = min(section.end, self._fixed_end)
        return section._replace(end=end) if section.role == SOLO and tick < end < FAR_OFF else None

    def solo_end(self, tick: int) -> int | None:
        """Where the solo or the trading that holds `tick` will be over, if that is known."""
        if self.length is Length.LOOPED:
            return None
        section = self.section_at(tick)
        while section.end < FAR_OFF and self.section_at(section.end).role == section.role:
            section = self.section_at(section.end)
        end = min(section.end, self._fixed_end)
        if ending := self.ending:
            end = min(end, ending.end)
        return end if end < FAR_OFF else None

    def set_ending(self, ending: Ending) -> None:
        if ending.cause is Cause.TUNE_OVER:
            self._cued_ending = ending
        else:
            self._manners_ending = ending

    def play_on(self) -> None:
        """Any ending that was for the player's silence is over, or called off."""
        self._manners_ending = None

    # Turns

    def turn(self, tick: int) -> Turn:
        """The soloist's turn that holds `tick`, or else its next."""
        turn, ending = self._turn_without_ending(tick), self.ending
        if not ending:
            return turn
        if tick >= ending.end:
            return NO_TURN
        plays_until = ending.last_note if ending.head_end is None else ending.head_end
        if max(turn.start, tick) < plays_until:
            return turn._replace(end=min(turn.end, plays_until))
        if ending.head_end is not None or self.section_at(ending.last_note - 1).role == TACET:
            return NO_TURN
        return Turn(ending.last_note, ending.end, Material.LAST_NOTE)

    def _turn_without_ending(self, tick: int) -> Turn:
        section = self.section_at(tick)
        while True:
            following = self.section_at(section.end) if section.end < FAR_OFF else None
            turn = self._turn_in(section, max(tick, section.start))
            end = section.end
            if following and following.role == HEAD and self.head:
                end -= self.head.pickup
            if max(turn.start, tick) < min(turn.end, end):
                return turn._replace(end=min(turn.end, end))
            if not following:
                return NO_TURN
            section = following

    def _turn_in(self, section: Section, tick: int) -> Turn:
        role, start, end, _ = section
        if role == SOLO:
            return Turn(max(start, self._song.start), end)
        if role == HEAD and self.head:
            return Turn(start - self.head.pickup, end, Material.HEAD, top=start)
        if role.kind != "trade":
            return NO_TURN
        if not role.turn:
            return self.free_answer
        song = self._song
        first_bar = song.bars_before(start)
        exchanges = (song.bars_before(tick) - first_bar) // (2 * role.turn)
        answer = first_bar + (2 * exchanges + 1) * role.turn  # the player goes first
        return Turn(song.bar_line(answer), song.bar_line(answer + role.turn))
