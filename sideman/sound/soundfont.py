"""Reading a SoundFont 2 file: its samples, and the zones of each preset."""

import mmap
import struct
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.errors import SidemanError

DRUM_BANK = 128
_CHUNK_HEADER = struct.Struct("<4sI")
_NAME_SIZE = 4  # of a chunk, or of the kind of a list
_RECORDS = {
    b"phdr": "<20xHHH12x",  # program, bank, first bag
    b"pbag": "<H2x",  # first generator
    b"pgen": "<Hh",  # generator, amount
    b"inst": "<20xH",  # first bag
    b"ibag": "<H2x",
    b"igen": "<Hh",
    b"shdr": "<20xIIIIIBb2xH",  # as in Sample
}
_COMPRESSED = 0x10  # among a sample's flags
_MOST_ZONES = 20_000  # in one preset


class Generator(IntEnum):
    """Those of the format's settings that are used. Times are in timecents, and levels in centibels."""

    START = 0
    END = 1
    LOOP_START = 2
    LOOP_END = 3
    START_COARSE = 4
    MOD_LFO_TO_PITCH = 5
    VIBRATO_TO_PITCH = 6
    CUTOFF = 8
    MOD_ENVELOPE_TO_CUTOFF = 11
    END_COARSE = 12
    PAN = 17
    MOD_LFO_DELAY = 21
    MOD_LFO_FREQUENCY = 22
    VIBRATO_DELAY = 23
    VIBRATO_FREQUENCY = 24
    MOD_ATTACK = 26
    MOD_HOLD = 27
    MOD_DECAY = 28
    MOD_SUSTAIN = 29
    KEY_TO_MOD_DECAY = 32
    ATTACK = 34
    HOLD = 35
    DECAY = 36
    SUSTAIN = 37
    RELEASE = 38
    KEY_TO_HOLD = 39
    KEY_TO_DECAY = 40
    INSTRUMENT = 41
    KEYS = 43
    VELOCITIES = 44
    LOOP_START_COARSE = 45
    ATTENUATION = 48
    LOOP_END_COARSE = 50
    COARSE_TUNE = 51
    FINE_TUNE = 52
    SAMPLE = 53
    LOOP_MODE = 54
    CENTS_PER_KEY = 56
    ROOT_KEY = 58


_INSTANT = -12_000  # timecents: about a millisecond
_BYTE = 256
_WHOLE_RANGE = 127 * _BYTE  # from 0 to 127, packed as `_shared_range` reads it
_DEFAULTS: dict[int, int] = {
    Generator.CUTOFF: 13_500,
    Generator.MOD_LFO_DELAY: _INSTANT,
    Generator.VIBRATO_DELAY: _INSTANT,
    Generator.MOD_ATTACK: _INSTANT,
    Generator.MOD_HOLD: _INSTANT,
    Generator.MOD_DECAY: _INSTANT,
    Generator.ATTACK: _INSTANT,
    Generator.HOLD: _INSTANT,
    Generator.DECAY: _INSTANT,
    Generator.RELEASE: _INSTANT,
    Generator.CENTS_PER_KEY: 100,
    Generator.ROOT_KEY: -1,
}

Settings = dict[int, int]


class Preset(NamedTuple):
    bank: int
    program: int  # from 0


class Sample(NamedTuple):
    """Its places are frames in the font's one run of sample data."""

    start: int
    end: int
    loop_start: int
    loop_end: int
    rate: int
    root_key: int
    correction: int  # cents
    flags: int


class Zone(NamedTuple):
    keys: range
    velocities: range
    sample: Sample
    settings: dict[Generator, int]  # the instrument's, plus the preset's


class SoundFont:
    def __init__(self, path: Path) -> None:
        """The file is mapped and not read, since some hold gigabytes."""
        self._path = path
        try:
            with path.open("rb") as file:
                chunks = _chunks_of(
                    memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
                )
            self.frames: NDArray[np.int16] = np.frombuffer(chunks[b"smpl"], "<i2")
            self._tables: dict[bytes, list[Any]] = {
                name: list(struct.iter_unpack(layout, chunks[name]))
                for name, layout in _RECORDS.items()
            }
        except OSError as error:
            raise SidemanError(f"cannot read {path}: {error.strerror}") from None
        except (KeyError, ValueError, struct.error):
            raise self._damaged() from None
        self._bags = {
            Preset(bank, program): range(first, following[2])
            for (program, bank, first), following in pairwise(self._tables[b"phdr"])
        }
        if not self._bags:
            raise self._damaged()

    def __contains__(self, preset: Preset) -> bool:
        return preset in self._bags

    def zones(self, preset: Preset) -> list[Zone]:
        zones = []
        try:
            for zone in self._zones_in(self._bags[preset]):
                zones.append(zone)
                if len(zones) > _MOST_ZONES:
                    raise self._damaged()
        except IndexError:
            raise self._damaged() from None
        if any(zone.sample.flags & _COMPRESSED for zone in zones):
            raise SidemanError(f"{self._path} is compressed: use its .sf2 version")
        return zones

    def _zones_in(self, bags: range) -> Iterator[Zone]:
        instruments = self._tables[b"inst"]
        for outer in self._settings(b"pbag", b"pgen", bags, Generator.INSTRUMENT):
            number = outer[Generator.INSTRUMENT]
            its_bags = range(instruments[number][0], instruments[number + 1][0])
            for inner in self._settings(b"ibag", b"igen", its_bags, Generator.SAMPLE):
                yield Zone(
                    keys=_shared_range(Generator.KEYS, inner, outer),
                    velocities=_shared_range(Generator.VELOCITIES, inner, outer),
                    sample=Sample(*self._tables[b"shdr"][inner[Generator.SAMPLE]]),
                    settings={
                        each: inner.get(each, _DEFAULTS.get(each, 0)) + outer.get(each, 0)
                        for each in Generator
                    },
                )

    def _settings(
        self, bag_table: bytes, generator_table: bytes, bags: range, target: Generator
    ) -> Iterator[Settings]:
        """A first bag that has no `target` holds what is common to all the others."""
        firsts, generators = self._tables[bag_table], self._tables[generator_table]
        common: Settings = {}
        for bag in bags:
            own: Settings = dict(generators[firsts[bag][0] : firsts[bag + 1][0]])
            if target in own:
                yield common | own
            elif bag == bags.start:
                common = own

    def _damaged(self) -> SidemanError:
        return SidemanError(f"{self._path} is not a SoundFont (.sf2), or is damaged")


def _chunks_of(file: memoryview) -> dict[bytes, memoryview]:
    """Every chunk in the file's lists, by name."""
    _, body = next(_chunks_in(file), (b"", file))
    if bytes(body[:_NAME_SIZE]) != b"sfbk":
        raise ValueError
    lists = [content for name, content in _chunks_in(body[_NAME_SIZE:]) if name == b"LIST"]
    return dict(chunk for content in lists for chunk in _chunks_in(content[_NAME_SIZE:]))


def _chunks_in(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    at = 0
    while at + _CHUNK_HEADER.size <= len(data):
        name, size = _CHUNK_HEADER.unpack_from(data, at)
        at += _CHUNK_HEADER.size
        if not name.isalnum():
            return
        yield name, data[at : at + size]
        at += size + size % 2


def _shared_range(generator: Generator, *levels: Settings) -> range:
    """A range is packed as its lowest value, then its highest."""
    ends = [divmod(settings.get(generator, _WHOLE_RANGE), _BYTE) for settings in levels]
    return range(max(lowest for _, lowest in ends), min(highest for highest, _ in ends) + 1)
