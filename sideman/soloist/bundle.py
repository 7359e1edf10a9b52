"""The bundle: a folder of ONNX graphs and a JSON manifest, all that playing needs from training."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, field_validator

from sideman.errors import SidemanError
from sideman.files import MEGABYTE, decode, read_bytes, write_atomically
from sideman.music.feel import Feel
from sideman.music.styles import SHIPPED_STYLES, Style
from sideman.schema import Provenance, Record
from sideman.soloist.controls import CONTROLS, Controls

FORMAT = 1
MANIFEST = "manifest.json"
GRAPHS = {"live": ("core", "head"), "twin": ("core", "head"), "gpt2": ("decoder",)}
GPU_DECODER = "decoder-fp16"  # a large GPT-2 has this graph too
LARGE = 30 * MEGABYTE  # a graph beyond this is worth several threads, or a GPU
SHIPPED = Path(__file__).with_name("styles")
_LARGEST_GRAPH = 2000 * MEGABYTE  # as much as an ONNX file can hold


class Sampling(Record):
    """How a style steers its network. The defaults leave it alone."""

    floor: float = Field(default=0, ge=0, lt=1)  # drop choices this much less likely than the best
    in_key: float = Field(default=0, ge=0, le=20)  # nats against notes outside the chords' key
    freshness: float | None = Field(default=None, gt=0, lt=1)  # share of new four-note runs
    rest: float | None = Field(default=None, ge=0, lt=1)  # share of the time
    pace: float | None = Field(default=None, ge=0.1, le=8)  # notes to the quarter
    chord_tones: float = Field(default=0, ge=-5, le=5)  # nats for a chord tone
    shortest: float = Field(default=0, ge=0, le=1)  # seconds; quicker notes are discouraged


class Manifest(Record):
    format: int = FORMAT
    family: Literal["live", "twin", "gpt2"]
    style: Style
    vocabulary: dict[str, int]  # each input's name and size; for GPT-2, each token and its number
    meters: list[str]
    controls: dict[str, float]
    sampling: Sampling
    feel: Feel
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
        digests = {name: hashlib.sha256(graph).hexdigest() for name, graph in self.graphs.items()}
        for name, graph in self.graphs.items():
            write_atomically(folder / f"{name}.onnx", graph)
        text = self.manifest.model_copy(update={"digests": digests}).model_dump_json(indent=1)
        write_atomically(folder / MANIFEST, f"{text}\n".encode())


def bundle_path(name: str | Path) -> Path:
    """The folder of a shipped style, or of any bundle."""
    return SHIPPED / name if isinstance(name, str) and name in SHIPPED_STYLES else Path(name)


def load_bundle(name: str | Path) -> Bundle:
    folder = bundle_path(name).resolve()
    if not (folder / MANIFEST).is_file():
        raise SidemanError(
            f"{name} is not a style ({', '.join(SHIPPED_STYLES)}) or a folder with a {MANIFEST}"
        )
    try:
        values = json.loads(decode(_member(folder, MANIFEST, MEGABYTE)))
        newer = values["format"] > FORMAT
    except (ValueError, LookupError, TypeError, RecursionError):
        raise SidemanError(f"{folder / MANIFEST} is damaged: it is not a manifest") from None
    if newer:
        raise SidemanError(
            f"{name} is in bundle format {values['format']}, newer than this Sideman's {FORMAT}: "
            "upgrade Sideman"
        )
    manifest = Manifest.checked(values, folder / MANIFEST)
    names = (*GRAPHS[manifest.family], *{GPU_DECODER} & set(manifest.digests))
    graphs = {graph: _member(folder, f"{graph}.onnx", _LARGEST_GRAPH) for graph in names}
    for graph, data in graphs.items():
        if hashlib.sha256(data).hexdigest() != manifest.digests.get(graph):
            raise SidemanError(f"{folder / graph}.onnx is damaged: export the bundle again")
    return Bundle(folder.name, manifest, graphs)


def _member(folder: Path, name: str, limit: int) -> bytes:
    path = folder / name
    # Installers may link a package's files to a store of their own.
    if not path.is_file() or (
        path.resolve().parent != folder and folder.parent != SHIPPED.resolve()
    ):
        raise SidemanError(f"{folder} is damaged: {name} is missing, or is a link out of it")
    return read_bytes(path, limit)
