"""The MIDI 1.0 status bytes and controllers that Sideman speaks."""

from collections.abc import Sequence

Message = Sequence[int]

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM = 0x80, 0x90, 0xB0, 0xC0  # plus the channel, counted from 0
BEND = 0xE0
SYSTEM = 0xF0  # from here up, a status has no channel
SONG_POSITION, CLOCK, START, CONTINUE, STOP = 0xF2, 0xF8, 0xFA, 0xFB, 0xFC
SUSTAIN, ALL_SOUND_OFF, RESET_CONTROLLERS, ALL_NOTES_OFF = 64, 120, 121, 123
EXPRESSION = 11  # the controller for loudness within a note
BEND_RANGE = 2  # semitones either way, as General MIDI has it
SWITCH_ON = 64  # a controller that is a switch is on from this value up
DATA_VALUES = 128  # of a pitch, a velocity or a controller
CHANNELS = 16
DRUM_CHANNEL = 9


def channel_of(message: Message) -> int:
    """Counted from 0."""
    return message[0] & 0x0F


def on_channel(message: Message, channel: int) -> Message:
    return message[0] & 0xF0 | channel, *message[1:]


def kind_of(message: Message) -> int:
    """The status without its channel; a silent note-on is a note-off; 0 if it is malformed."""
    if not message:
        return 0
    kind = message[0] if message[0] >= SYSTEM else message[0] & 0xF0
    if kind in (NOTE_ON, NOTE_OFF, CONTROL, SONG_POSITION):
        if len(message) != 3 or message[1] >= DATA_VALUES or message[2] >= DATA_VALUES:
            return 0
        if kind == NOTE_ON and not message[2]:
            return NOTE_OFF
    elif kind == PROGRAM and (len(message) != 2 or message[1] >= DATA_VALUES):
        return 0
    return kind


def song_position(sixteenths: int) -> Message:
    """It has only 14 bits, so it starts again after 1,024 bars of 4/4."""
    high, low = divmod(sixteenths % DATA_VALUES**2, DATA_VALUES)
    return SONG_POSITION, low, high


def sixteenths_in(song_position: Message) -> int:
    return song_position[2] * DATA_VALUES + song_position[1]


def bend(channel: int, share: float) -> Message:
    """`share` is of the synth's range, from -1 up to just under 1."""
    high, low = divmod(round((1 + share) * DATA_VALUES**2 / 2), DATA_VALUES)
    return BEND | channel, low, high


def share_in(bend: Message) -> float:
    return (bend[2] * DATA_VALUES + bend[1]) / (DATA_VALUES**2 / 2) - 1


def expression(channel: int, level: float) -> Message:
    return CONTROL | channel, EXPRESSION, round(level * (DATA_VALUES - 1))


def at_rest(message: Message) -> Message | None:
    """What undoes a pitch bend or a change of expression. None for any other message."""
    kind = kind_of(message)
    if kind == BEND:
        return bend(channel_of(message), 0)
    if kind == CONTROL and message[1] == EXPRESSION:
        return expression(channel_of(message), 1)
    return None


def silence(channel: int) -> list[Message]:
    """Not every synth obeys All Notes Off, so a panic also ends each note by name."""
    switches = (SUSTAIN, ALL_NOTES_OFF, ALL_SOUND_OFF)
    return [
        *((NOTE_OFF | channel, pitch, 0) for pitch in range(DATA_VALUES)),
        *((CONTROL | channel, switch, 0) for switch in switches),
    ]
