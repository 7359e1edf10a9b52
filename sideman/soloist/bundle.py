"""The bundle: a folder of ONNX graphs and a JSON manifest, all that playing needs from training."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, field_validator

from sideman.errors import SidemanError
from sideman.files import MEGABYTE, decode, read_bytes, write_atomically
from sideman.music.feel import Feel
from sideman.music.signature import Signature
from sideman.music.styles import SHIPPED_STYLES, Style
from sideman.schema import Provenance, Record
from sideman.soloist.controls import CONTROLS, Controls

FamilyName = Literal["phrase", "live", "twin", "gpt2"]

FORMAT = 2
MANIFEST = "manifest.json"
GPU_DECODER = "decoder-fp16"  # a large GPT-2 has this graph too
LARGE = 30 * MEGABYTE  # a graph beyond this is worth several threads, or a GPU
SHIPPED = Path(__file__).with_name("styles")
_LARGEST_MANIFEST = MEGABYTE
_LARGEST_GRAPH = 2000 * MEGABYTE  # as much as an ONNX file can hold


class Sampling(Record):
    """How a style steers its network. With the defaults, it is not steered at all."""

    floor: float = Field(default=0, ge=0, lt=1)  # drop choices this much less likely than the best
    in_key: float = Field(default=0, ge=0, le=20)  # nats against notes outside the chords' key
    freshness: float | None = Field(default=None, gt=0, lt=1)  # share of new four-note runs
    rest: float | None = Field(default=None, ge=0, lt=1)  # share of the time
    pace: float | None = Field(default=None, ge=0.1, le=8)  # notes to the quarter
    chord_tones: float = Field(default=0, ge=-5, le=5)  # nats for a chord tone
    shortest: float = Field(default=0, ge=0, le=1)  # seconds; quicker notes are discouraged
    # For the phrase model: the choruses for which a tune is played before the next is made up, if
    # the style has tunes, how many tries it chooses among as it looks ahead, and how much its
    # critic's opinion counts in that.
    playings: int | None = Field(default=None, ge=1, le=16)
    rollouts: int = Field(default=1, ge=1, le=64)
    trust: float = Field(default=0, ge=0, le=1)


class Manifest(Record):
    """The contents of a bundle's JSON file."""

    format: int = FORMAT
    family: FamilyName
    style: Style
    vocabulary: dict[str, int]  # each input's name and size; for GPT-2, each token and its number
    meters: list[str]
    controls: dict[str, float]
    sampling: Sampling
    feel: Feel
    signature: Signature | None = None  # of the player whose own tunes it learnt from
    licence: str
    data: list[Provenance]
    training: dict[str, Any]  # the recipe and its validation curve; playing ignores them
    digests: dict[str, str] = {}  # SHA-256 of each graph

    @field_validator("controls")
    @classmethod
    def _known_controls(cls, values: dict[str, float]) -> dict[str, float]:
        if unknown := set(values) - set(Controls._fields):
            raise ValueError(f"unknown control {unknown.pop()!r}")
        return {name: CONTROLS[name].checked(value) for name, value in values.items()}


class Bundle(NamedTuple):
    name: str
    manifest: Manifest
    graphs: dict[str, bytes]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, graph in self.graphs.items():
            write_atomically(folder / f"{name}.onnx", graph)
        digests = {name: _digest(graph) for name, graph in self.graphs.items()}
        manifest = self.manifest.model_copy(update={"digests": digests})
        text = manifest.model_dump_json(indent=1)
        write_atomically(folder / MANIFEST, f"{text}\n".encode())


def bundle_path(name: str | Path) -> Path:
    """The folder of a shipped style, or of any bundle."""
    return SHIPPED / name if isinstance(name, str) and name in SHIPPED_STYLES else Path(name)


def read_manifest(name: str | Path) -> Manifest:
    """The manifest of a shipped style, or of any bundle."""
    folder = bundle_path(name).resolve()
    path = folder / MANIFEST
    if not path.is_file():
        raise SidemanError(
            f"{name} is not a style ({', '.join(SHIPPED_STYLES)}) or a folder with a {MANIFEST}"
        )
    try:
        values = json.loads(decode(_read_member(folder, MANIFEST, _LARGEST_MANIFEST)))
        is_newer = values["format"] > FORMAT
    except (ValueError, LookupError, TypeError, RecursionError):
        raise SidemanError(f"{path} is damaged: it is not a manifest") from None
    if is_newer:
        raise SidemanError(
            f"{name} is in bundle format {values['format']}, newer than this Sideman's {FORMAT}: "
            "upgrade Sideman"
        )
    return Manifest.checked(values, path)


def read_graph(folder: Path, manifest: Manifest, name: str) -> bytes:
    """One of a bundle's graphs, if it is the one that the manifest was written for."""
    graph = _read_member(folder, f"{name}.onnx", _LARGEST_GRAPH)
    if _digest(graph) != manifest.digests.get(name):
        raise SidemanError(f"{folder / name}.onnx is damaged: export the bundle again")
    return graph


def _digest(graph: bytes) -> str:
    return hashlib.sha256(graph).hexdigest()


def _read_member(folder: Path, name: str, limit: int) -> bytes:
    path = folder / name
    if path.is_file():
        stays_inside = path.resolve().parent == folder
        # Installers may link a package's files to a store of their own.
        is_shipped = folder.parent == SHIPPED.resolve()
        if stays_inside or is_shipped:
            return read_bytes(path, limit)
    raise SidemanError(f"{folder} is damaged: {name} is missing, or is a link out of it")
