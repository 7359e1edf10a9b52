"""Musical time: integer ticks, 24 to the quarter note, as in MIDI clock."""

import math
import re
from typing import NamedTuple

from sideman.errors import SidemanError

QUARTER = 24
EIGHTH = QUARTER // 2
SIXTEENTH = QUARTER // 4
WHOLE = QUARTER * 4
SLOWEST, FASTEST = 20.0, 400.0  # quarter notes a minute
USUAL_TEMPO = 120.0


class Meter(NamedTuple):
    top: int
    unit: int

    @property
    def ticks(self) -> int:
        """The length of a bar."""
        return self.top * WHOLE // self.unit

    @property
    def compound(self) -> bool:
        return self.unit >= 8 and self.top % 3 == 0

    @property
    def beat(self) -> int:
        """The pulse in ticks: a dotted quarter in 6/8, and never longer than that."""
        return WHOLE // self.unit * 3 if self.compound else min(QUARTER, WHOLE // self.unit)

    def __str__(self) -> str:
        return f"{self.top}/{self.unit}"

    @classmethod
    def parse(cls, text: str) -> "Meter":
        spelt = {"C": "4/4", "C|": "2/2"}.get(text.strip(), text)
        match = re.fullmatch(r"\s*(1?\d?\d)\s*/\s*(1|2|4|8|16|32)\s*", spelt)
        if not match or not int(match[1]):
            raise SidemanError(f"unknown meter {text!r}: write it like 4/4 or 6/8")
        return cls(int(match[1]), int(match[2]))

    @classmethod
    def lasting(cls, ticks: int) -> "Meter":
        """The plainest meter for an irregular bar."""
        step = math.gcd(ticks, QUARTER)
        return cls.parse(f"{ticks // step}/{WHOLE // step}")


COMMON_TIME = Meter(4, 4)


def tick_seconds(tempo: float) -> float:
    return 60 / (tempo * QUARTER)


def checked_tempo(tempo: float) -> float:
    if not SLOWEST <= tempo <= FASTEST:
        raise SidemanError(f"tempo {tempo:g} is not between {SLOWEST:g} and {FASTEST:g} BPM")
    return tempo
