"""What the soloist is told of the music ahead: the form, the end of its solo, and the next chords."""

from sideman.music.events import Place
from sideman.music.sheet import Change
from sideman.realtime.engine.parts.part import Stage
from sideman.soloist.melody import in_root_position
from sideman.soloist.soloist import Stretch


def soloist_place(stage: Stage, tick: int) -> Place:
    """With the form's chords and the bars that are left, where those are known."""
    song = stage.timeline.song
    meter, bar, position, *_ = song.place(tick)
    end = stage.arranger.solo_end(tick)
    bars_left = None if end is None else max(song.bars_before(end - 1) - song.bars_before(tick), 0)
    tempo, grid = stage.timeline.transport.tempo, stage.listener.changes.grid
    return Place(meter, bar, position, tempo, grid, bars_left)


def stretch_from(stage: Stage, tick: int, until: int) -> Stretch:
    """To the bar line at or after `until`: further if that is close, but only as far as one meter."""
    song = stage.timeline.song
    meter = song.place(tick).meter
    wanted = max(until, tick + meter.ticks - meter.beat)
    end = song.next_bar_line(tick + 1)
    while end < wanted and song.place(end).meter == meter:
        end += meter.ticks
    expected = stage.listener.changes.expected(tick, end)
    changes = tuple(Change(onset - tick, in_root_position(chord)) for onset, chord in expected)
    return Stretch(end - tick, changes, is_foreseen=len(changes) > 1)
