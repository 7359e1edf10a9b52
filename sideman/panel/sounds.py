"""The instruments as a page loads them."""

import json
import struct
import threading
from typing import Any, get_args

import numpy as np

from sideman.errors import SidemanError
from sideman.files import MEGABYTE
from sideman.sound import choices
from sideman.sound.instruments import instrument_for, room

PARTS = get_args(choices.Part)
_LARGEST_INSTRUMENT = 256 * MEGABYTE  # of samples; a browser holds each at twice the size
_saving = threading.Lock()


def on_offer() -> dict[str, Any]:
    return {
        "choices": choices.load_choices().model_dump(),
        "leads": list(choices.LEADS),
        "soundfonts": choices.own_soundfonts(),
        "folder": str(choices.soundfonts_folder()),
    }


def choose(changes: object) -> None:
    """Whatever is not given stays as it is saved, since another page may have chosen it."""
    given = choices.checked_choices(changes, "the sound")
    with _saving:
        saved = choices.load_choices()
        update = given.model_dump(exclude_unset=True) | {"levels": saved.levels | given.levels}
        chosen = saved.model_copy(update=update)
        if chosen.soundfont != saved.soundfont:
            _check_soundfont(chosen)
        choices.save_choices(chosen)


def _check_soundfont(chosen: choices.Choices) -> None:
    """A SoundFont is saved as the choice only once it is known to play."""
    if chosen.soundfont not in ("", *choices.own_soundfonts()):
        raise SidemanError(f"{chosen.soundfont} is not in {choices.soundfonts_folder()}")
    for part in PARTS:
        instrument_for(part, "", chosen)


def packed_instrument(part: choices.Part, style: str) -> bytes:
    """The length of some JSON; the JSON, with each key's voices; then only the frames that they use."""
    frames, voices = instrument_for(part, style, choices.load_choices())
    spans = dict.fromkeys((voice.start, voice.end) for its in voices for voice in its)
    if sum(end - start for start, end in spans) * frames.itemsize > _LARGEST_INSTRUMENT:
        raise SidemanError(f"this SoundFont's {part} is over {_LARGEST_INSTRUMENT // MEGABYTE} MB")
    numbers = {span: number for number, span in enumerate(spans)}
    description = {
        "lengths": [end - start for start, end in spans],
        "keys": [
            [voice._asdict() | {"sample": numbers[voice.start, voice.end]} for voice in its]
            for its in voices
        ],
    }
    text = json.dumps(description).encode()
    samples = [frames[start:end].tobytes() for start, end in spans]
    return b"".join([struct.pack("<I", len(text)), text, *samples])


def packed_room(rate: int) -> bytes:
    """Floats for the left side, then the right. A browser wants them at its own rate."""
    return np.ascontiguousarray(room(rate), "<f4").tobytes()
