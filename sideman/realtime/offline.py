"""The engine on imaginary time."""

from sideman.errors import SidemanError
from sideman.formats.midi.take import Take
from sideman.realtime.desk import Desk
from sideman.realtime.engine import Engine, Setup


def render(desk: Desk, setup: Setup) -> Take:
    """Play `setup.bars` of its chart as fast as the machine can."""
    engine, now = Engine(desk, setup), 0.0
    while not engine.finished:
        now = max(now, engine.deadline)
        engine.advance(now)
        if engine.notices:  # on stage a fault skips a note; here it would only spoil the file
            raise SidemanError(engine.notices[0])
    return engine.take
