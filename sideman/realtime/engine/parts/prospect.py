"""What the soloist is told of the music ahead: the form, the end of its solo, and the next chords."""

from sideman.music.events import Place
from sideman.realtime.engine.parts.part import Stage


def soloist_place(stage: Stage, tick: int) -> Place:
    """With the form's chords and the bars that are left, where those are known."""
    song = stage.timeline.song
    meter, bar, position, *_ = song.place(tick)
    end = stage.arranger.solo_end(tick)
    bars_left = None if end is None else max(song.bars_before(end - 1) - song.bars_before(tick), 0)
    tempo, grid = stage.timeline.transport.tempo, stage.listener.changes.grid
    return Place(meter, bar, position, tempo, grid, bars_left)
