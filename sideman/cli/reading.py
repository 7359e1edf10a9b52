"""Commands that read files and corpora."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import sideman
from sideman.cli.options import Json, Meter, Track
from sideman.errors import SidemanError

app = Typer()
data = Typer(help="Fetch and inspect training data.", no_args_is_help=True)
app.add_typer(data, name="data")


@app.command()
def chords(file: Path, track: Track = None, as_json: Json = False) -> None:
    """Show what the live chord follower hears in a MIDI file, with no look-ahead."""
    heard = sideman.chords(file, track)
    lines = (f"{chord['beat']:9.2f}  {chord['symbol']}" for chord in heard)
    print(json.dumps(heard) if as_json else "\n".join(lines) or "no chords")


@app.command()
def convert(
    source: Annotated[Path, Argument(metavar="IN")],
    output: Annotated[Path, Argument(metavar="OUT")],
    track: Track = None,
    tune: Annotated[int, Option(help="In an ABC tunebook, which tune, counting from 1.")] = 1,
    meter: Meter = "4/4",
) -> None:
    """Convert a lead sheet between chart, ABC, MusicXML and MIDI, by extension."""
    sheet = sideman.convert(source, output, track=track, tune=tune, meter=meter)
    print(
        f"{output}: {len(sheet.meters)} bars, {len(sheet.notes)} notes, {len(sheet.changes)} chords"
    )


@data.command()
def fetch(
    name: Annotated[str, Argument(help="weimar, nottingham or pop909.")],
    origin: Annotated[
        str | None,
        Option("--url", "--data", metavar="ZIP", help="A mirror's address, or a local copy."),
    ] = None,
) -> None:
    """Download a corpus, verify it and keep it in the cache."""
    from sideman.corpus.catalogue import CORPORA
    from sideman.corpus.fetch import fetch

    if name not in CORPORA:
        raise SidemanError(f"unknown corpus {name!r}: choose from {', '.join(CORPORA)}")
    print(
        f"{fetch(CORPORA[name], origin)}\n{CORPORA[name].credit}. Licence: {CORPORA[name].licence}"
    )


@data.command()
def inspect(
    path: Annotated[str, Argument(help="A corpus's name, or a zip, folder or file.")],
    track: Track = None,
) -> None:
    """Say what would be read for training, and what would be skipped and why."""
    from sideman.corpus.dataset import load_dataset

    dataset = load_dataset(path, track)
    for split, tunes in dataset.splits.items():
        for name, sheet in tunes:
            counts = f"{len(sheet.meters)} bars of {sheet.meters[-1]}, {len(sheet.notes)} notes"
            print(
                f"read     {name}: {sheet.title!r}, {counts}, {len(sheet.changes)} chords ({split})"
            )
    for name, reason in dataset.skipped:
        print(f"skipped  {name}: {reason}")
    shares = ", ".join(f"{len(tunes)} {split}" for split, tunes in dataset.splits.items())
    print(f"{len(dataset.tunes)} tunes read ({shares}), {len(dataset.skipped)} skipped")
