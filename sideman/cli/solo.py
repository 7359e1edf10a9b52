"""`sideman solo`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import sideman
from sideman.api.options import ClipOptions
from sideman.cli.options import FORMATS, Force, with_options

app = Typer()


@app.command()
@with_options(ClipOptions)
def solo(
    chart: Annotated[
        str, Argument(help="A file, a title in the songbook, or text such as 'Dm7 G7 | Cmaj7'.")
    ],
    output: Annotated[Path, Option("-o", "--output", help=FORMATS)],
    choruses: Annotated[
        int | None, Option(help="Times through the chart; by default its arrangement, or once.")
    ] = None,
    takes: Annotated[
        int, Option(metavar="N", help="Write so many solos, each with its seed in its name.")
    ] = 1,
    force: Force = False,
    **options: Any,
) -> None:
    """Write a solo over a chart."""
    from sideman.formats.sheets import chart_file, check_writable

    source = chart_file(chart)
    check_writable(output, source, force=force or takes > 1)  # several go under other names
    solos = sideman.takes(chart, takes, choruses=choruses, **options)
    numbered = [output.with_stem(f"{output.stem}-seed{each.setup.seed}") for each in solos]
    paths = numbered if takes > 1 else [output]
    for path in paths:
        check_writable(path, source, force=force)
    for remark in solos[0].setup.chart.remarks if solos[0].setup.chart else ():
        print(f"sideman: {remark}", file=sys.stderr)
    for made, path in zip(solos, paths, strict=True):
        made.save(path, force)
        model = f"{made.controls.style} on {made.controls.soloist.provider}"
        print(f"{path}: {len(made.sheet.meters)} bars of {model}, seed {made.setup.seed}")
