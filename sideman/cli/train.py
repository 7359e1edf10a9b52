"""Commands that train and export models."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from sideman.cli.options import Force, Track
from sideman.errors import SidemanError, needs_extra

if TYPE_CHECKING:
    from sideman.models.checkpoint import Check

app = Typer()
Data = Annotated[
    list[str] | None, Option(help="A corpus's name, or a zip, folder or file. May be given again.")
]


def _format_losses(losses: dict[str, float]) -> str:
    parts = " + ".join(f"{name} {loss:.3f}" for name, loss in losses.items())
    return f"{parts} = {sum(losses.values()):.3f}"


@contextmanager
def progress_bar(events: int) -> Iterator[Callable[[int, "Check | None"], None]]:
    """Gives a callback for the training loop, which moves the bar and prints each check."""
    from rich.progress import Progress

    with Progress(transient=True) as bar:
        task = bar.add_task("training", total=events)

        def report(done: int, check: "Check | None") -> None:
            bar.update(task, completed=done)
            if check:
                print(
                    f"{done:>12,} events: held-out NLL {_format_losses(check.validation)}",
                    flush=True,
                )

        yield report


@app.command()
def train(
    output: Annotated[
        Path, Option("-o", "--output", help="The run's folder, which then serves as a model.")
    ],
    recipe: Annotated[str | None, Argument(help="A shipped recipe's name, or a TOML file.")] = None,
    data: Data = None,
    start: Annotated[
        str | None, Option("--from", help="A style, bundle or run to start from.")
    ] = None,
    pretrained: Annotated[
        str | None, Option(metavar="NAME", help="A GPT-2 to fine-tune: a folder or a hub name.")
    ] = None,
    track: Track = None,
    events: Annotated[int | None, Option(help="The budget, in place of the recipe's.")] = None,
    seed: Annotated[int | None, Option(help="In place of the recipe's.")] = None,
    force: Force = False,
) -> None:
    """Train a model and export it. The same command resumes a run that was stopped."""
    with needs_extra("train", "training"):
        from sideman.api.training import prepare_job, run_job
        from sideman.models.devices import describe_device
        from sideman.music.signature import in_words

    job = prepare_job(recipe, data or (), start, track, events, seed, pretrained)
    for dataset in job.datasets:
        print(f"{dataset.name}: {len(dataset.tunes)} tunes", flush=True)
        if dataset.skipped and not dataset.corpus:
            notice = f"{len(dataset.skipped)} skipped; `sideman data inspect` says why"
            print(notice, file=sys.stderr)
    print(f"training on {describe_device()}", flush=True)
    with progress_bar(job.recipe.all_events) as report:
        trained = run_job(job, output, report, force)
    print(f"held-out NLL before: {_format_losses(trained.before.validation)}")
    print(f"held-out NLL after:  {_format_losses(trained.after)}")
    for line in in_words(trained.signature):
        print(line)
    print(f"play it with --model {output}")


@app.command()
def export(
    checkpoint: Annotated[Path, Argument(help="A run's folder, or a .safetensors file from one.")],
    output: Annotated[Path, Option("-o", "--output", help="The bundle's folder.")],
    precision: Annotated[
        str | None, Option(metavar="fp32|int8", help="For GPT-2, in place of its recipe's.")
    ] = None,
    force: Force = False,
) -> None:
    """Make a bundle from a checkpoint, if ONNX and PyTorch agree on it."""
    with needs_extra("train", "exporting"):
        from sideman.export.bundling import export
        from sideman.models.checkpoint import load_checkpoint

    if precision not in (None, "fp32", "int8"):
        raise SidemanError(f"unknown precision {precision!r}: choose fp32 or int8")
    agreement = export(load_checkpoint(checkpoint), output, precision, force)
    print(f"{output}: {agreement}")
