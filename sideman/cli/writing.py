"""Commands that write music, offline."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import sideman
from sideman.cli.options import Meter, Tempo, Track, with_manner

app = Typer()
_FORMATS = "A .mid, .musicxml, .mxl, .abc or .png file."


@app.command()
@with_manner
def solo(
    chart: Annotated[str, Argument(help="A file, or text such as 'Dm7 G7 | Cmaj7'.")],
    output: Annotated[Path, Option("-o", "--output", help=_FORMATS)],
    choruses: Annotated[int, Option(help="Times through the chart.")] = 1,
    takes: Annotated[
        int, Option(metavar="N", help="Write so many solos, each with its seed in its name.")
    ] = 1,
    tempo: Tempo = None,
    meter: Meter = "4/4",
    **manner: Any,
) -> None:
    """Write a solo over a chart."""
    from sideman.formats.sheets import chart_file, check_writable

    check_writable(output, source := chart_file(chart))
    solos = sideman.takes(chart, takes, choruses=choruses, tempo=tempo, meter=meter, **manner)
    paths = [output.with_stem(f"{output.stem}-seed{each.setup.seed}") for each in solos]
    paths = paths if takes > 1 else [output]
    for path in paths:
        check_writable(path, source)
    for made, path in zip(solos, paths, strict=True):
        made.save(path)
        desk, setup = made.desk, made.setup
        print(
            f"{path}: {setup.bars} bars of {desk.style} on {desk.soloist.provider}, seed {setup.seed}"
        )


@app.command("continue")
@with_manner
def continue_tune(
    tune: Annotated[Path, Argument(help="An ABC, MusicXML or MIDI file.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help=f"{_FORMATS} Without one, ABC is printed.")
    ] = None,
    bars: Annotated[int | None, Option(help="How many to add; 8 by default.")] = None,
    trade: Annotated[
        int | None, Option(metavar="BARS", help="Keep so many bars, replace so many, and so on.")
    ] = None,
    number: Annotated[int, Option("--tune", metavar="N", help="In a tunebook, which tune.")] = 1,
    track: Track = None,
    **manner: Any,
) -> None:
    """Go on with a tune, or trade bars with it. The style is abc unless you name another."""
    from sideman.api.manner import seed_of
    from sideman.formats.abc.writer import write_abc

    options: Any = {"bars": bars, "trade": trade, "number": number, "track": track, **manner}
    seed = options["seed"] = seed_of(options)
    sheet = sideman.continue_tune(tune, output, **options)
    if output:
        print(f"{output}: {len(sheet.meters)} bars, seed {seed}")
    else:
        print(f"{write_abc(sheet)}% seed {seed}")
