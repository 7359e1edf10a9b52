"""Ending every note on a port, with no engine."""

import time
from contextlib import closing

from sideman.music import midi
from sideman.realtime.midi.ports import Ports

_CHANNEL_GAP = 0.02  # seconds; JACK and cables carry only so much at once


def silence_port(wanted: str) -> str:
    """End every note on all sixteen channels, and undo any bend or swell. Gives the port's full name."""
    with closing(Ports()) as ports:
        ports.open("output", wanted)
        for channel in range(midi.CHANNELS):
            reset = midi.CONTROL | channel, midi.RESET_CONTROLLERS, 0
            ports.send([midi.bend(channel, 0), reset, *midi.silence(channel)])
            time.sleep(_CHANNEL_GAP)
        return ports.sides["output"].name
