"""Where the player may change the chord, so that the model is best asked about many beforehand."""

from sideman.music.events import LONGEST, REST
from sideman.realtime.engine.parts.part import Stage
from sideman.soloist.melody import Melody


def next_doubt(stage: Stage, melody: Melody, note_time: float, since: float) -> int | None:
    """The first tick after the time `since` at which a change is likely and may call for a note."""
    if not stage.listener.changes.heard:
        return None
    ticks = list(_beats_under_held_note(stage, melody, since))
    if since < note_time:
        ticks.append(melody.tick)
    grace = stage.listener.grace
    for tick in ticks:
        place = stage.timeline.song.place(tick)
        is_beat = not place.position % place.meter.beat
        if grace.is_likely(tick, place) or (is_beat and grace.is_learning(tick)):
            return tick
    return None


def _beats_under_held_note(stage: Stage, melody: Melody, since: float) -> range:
    latest, timeline = melody.latest, stage.timeline
    if not latest or latest.event.pitch == REST:
        return range(0)
    beat = latest.plan.place.meter.beat
    first = max(timeline.next_beat(since), timeline.song.round_up(latest.onset + 1, beat))
    return range(first, min(melody.tick, first + LONGEST), beat)
