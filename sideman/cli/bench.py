"""`sideman bench`."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

from sideman.cli.options import Device, Json
from sideman.cli.tables import show
from sideman.evaluate.bench.parts import PARTS

app = Typer()


@app.command()
def bench(
    parts: Annotated[
        list[str] | None, Argument(help=f"Only these parts: {', '.join(PARTS)}.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Few samples, in about half a minute.")] = False,
    grace: Annotated[
        bool, Option("--grace", help="Only the curve of fit against a chord's lateness.")
    ] = False,
    soak: Annotated[
        float, Option(metavar="MINUTES", min=0, max=240, help="Only a long run on real ports.")
    ] = 0,
    trade: Annotated[
        int, Option(metavar="BARS", min=0, max=10_000, help="Only trading twos at 120 BPM.")
    ] = 0,
    model: Annotated[str, Option(help="The style or bundle to time in this process.")] = "jazz",
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Measure latency, speed and memory. Run it on a quiet machine."""
    from sideman.api.loading import controls_for
    from sideman.evaluate.bench.suite import run_bench

    options: Any = {"model": model, "device": device}
    soloist = controls_for(options).soloist
    show(run_bench(soloist, quick, grace, soak, trade, parts or PARTS), as_json)
