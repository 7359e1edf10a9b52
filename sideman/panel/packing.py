"""Tunes and hooks as text, for the pipe between the player and the panel's server.

These are pickles, so that the player need not parse a chart while it plays. The relay never
passes one on from a page.
"""

import pickle
from base64 import b64decode, b64encode
from typing import Any


def pack(value: object) -> str:
    return b64encode(pickle.dumps(value)).decode()


def unpack(text: str) -> Any:
    return pickle.loads(b64decode(text))
