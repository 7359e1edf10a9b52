"""Commands that measure: evaluation, studies and benchmarks."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from sideman.cli.learning import Data, progress_bar
from sideman.cli.options import Device, Json
from sideman.errors import SidemanError, needs_extra

app = Typer()
study = Typer(help="Run the studies behind the figures in the docs.", no_args_is_help=True)
app.add_typer(study, name="study")

Split = Annotated[str, Option(metavar="test|validation", help="Which held-out tunes.")]
Folder = Annotated[Path, Option("-o", "--output", help="The folder for runs and results.")]
_CORPORA = ("nottingham", "weimar", "pop909")


def _lines(results: dict[str, Any], indent: str = "") -> Iterator[str]:
    """Nested results as an indented table; the innermost level shares a line."""

    def cell(value: Any) -> str:
        if isinstance(value, dict):
            return "  ".join(f"{name} {cell(each)}" for name, each in value.items())
        return (
            "  ".join(map(cell, value))
            if isinstance(value, list)
            else "-"
            if value is None
            else str(value)
        )

    for name, value in results.items():
        if isinstance(value, dict) and any(
            isinstance(each, dict | list | str) for each in value.values()
        ):
            yield indent + name
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent + name:30} {cell(value)}"


def _show(results: dict[str, Any], as_json: bool) -> None:
    print(json.dumps(results, indent=1) if as_json else "\n".join(_lines(results)))


def _split(name: str) -> Any:
    if name not in ("test", "validation"):
        raise SidemanError(f"unknown split {name!r}: choose test or validation")
    return name


@app.command()
def evaluate(
    model: Annotated[str, Argument(help="A shipped style, or a bundle.")],
    data: Annotated[str, Option(help="A corpus's name, or a zip, folder or file.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help="Also write the results here, as JSON.")
    ] = None,
    split: Split = "test",
    meter: Annotated[str, Option(help="Only tunes in this meter, or `any`.")] = "4/4",
    seed: int = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Score a model on held-out tunes: NLL, MGEval, BLEU, habits of playing, and copying."""
    with needs_extra("train", "evaluation"):
        from sideman.api.manner import desk_for
        from sideman.corpus.dataset import load_dataset
        from sideman.evaluate.exam import Exam, for_json
        from sideman.evaluate.players import ModelPlayer
        from sideman.files import check_output, write_atomically

    if output:
        check_output(output, Path(data))
    manner: Any = {"model": model, "device": device}
    player = ModelPlayer(desk_for(manner).soloist)
    exam = Exam(load_dataset(data), _split(split), None if meter == "any" else meter)
    scores = exam.of_player(player, exam.generate(player, seed)) | {"tunes": len(exam.sheets)}
    humans = {name: value for name, value in exam.of_humans().items() if value}
    results = for_json(
        {"model": model, "data": exam.data.name, "split": split, **scores, "human": humans}
    )
    if output:
        write_atomically(output, json.dumps(results, indent=1).encode())
    _show(results, as_json)


@app.command()
def bench(
    quick: Annotated[bool, Option("--quick", help="Few samples, in under 30 s.")] = False,
    grace: Annotated[
        bool, Option("--grace", help="Only the curve of fit against a chord's lateness.")
    ] = False,
    soak: Annotated[
        float, Option(metavar="MINUTES", min=0, max=240, help="Only a long run on real ports.")
    ] = 0,
    model: Annotated[str, Option(help="The style or bundle to time in this process.")] = "jazz",
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Measure latency, speed and memory. Run it on a quiet machine."""
    from sideman.api.manner import desk_for
    from sideman.evaluate.bench.suite import run_bench

    manner: Any = {"model": model, "device": device}
    _show(run_bench(desk_for(manner).soloist, quick, grace, soak), as_json)


@study.command()
def conditioning(
    output: Folder = Path("runs/conditioning"),
    data: Data = None,
    recipe: Annotated[
        str, Option(help="The recipe whose flags and data are varied.")
    ] = "conditioning",
    only: Annotated[
        list[str] | None, Option(metavar="CONFIGURATION", help="May be given again.")
    ] = None,
    long_events: Annotated[
        int, Option(min=0, help="The budget for CNIB-long; 0 for none.")
    ] = 12_288_000,
    window_events: Annotated[
        int, Option(min=0, help="For the paper's split; 0 for none.")
    ] = 16_384_000,
    jobs: Annotated[int, Option(min=1, help="Runs side by side.")] = 2,
) -> None:
    """Train and compare the conditioning paper's 13 configurations. The same command resumes."""
    with needs_extra("train", "this study"):
        from sideman.evaluate.study.conditioning import Design, run_study
        from sideman.evaluate.study.report import write_results
        from sideman.models.recipe import load_recipe
        from sideman.music.paper import CONFIGURATIONS

    if unknown := set(only or ()) - set(CONFIGURATIONS):
        raise SidemanError(
            f"unknown configuration {unknown.pop()!r}: choose from {', '.join(CONFIGURATIONS)}"
        )
    chosen = tuple(dict.fromkeys(only or CONFIGURATIONS))
    design = Design(
        load_recipe(recipe), tuple(data or _CORPORA), chosen, long_events, window_events, output
    )
    shown = ("data", "split", "model", "pitch_nll", "duration_nll")
    rows = run_study(design, jobs, lambda row: print(*(row[name] for name in shown), flush=True))
    write_results(rows, output)
    print(f"wrote {output / 'report.html'} and {output / 'conditioning.json'}")


@study.command()
def styles(
    data: Data = None,
    split: Split = "test",
    jams: Annotated[int, Option(min=1, help="Progressions on which to play 1,000 bars.")] = 20,
    as_json: Json = False,
) -> None:
    """Set each shipped style beside its corpus's players: 10th percentile, median and 90th."""
    with needs_extra("train", "this study"):
        from sideman.corpus.dataset import load_dataset
        from sideman.evaluate.exam import Exam, for_json
        from sideman.evaluate.study.styles import study_style
        from sideman.soloist.families import load_soloist

    results = {}
    for dataset in map(load_dataset, data or _CORPORA):
        if not dataset.corpus:
            raise SidemanError(f"{dataset.name} is not the corpus of a shipped style")
        style = dataset.corpus.style
        results[style] = study_style(load_soloist(style), Exam(dataset, _split(split)), jams)
    _show(for_json(results), as_json)


@study.command()
def follower(
    data: Annotated[Path, Option(help="POP909-CL, as a zip or folder.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help="Train a new ear here, and score that.")
    ] = None,
    split: Split = "test",
) -> None:
    """Score the chord follower on real piano accompaniments, or train its ear anew."""
    with needs_extra("train", "this study"):
        from sideman.corpus.pop909_piano import PATTERN, read_accompaniments
        from sideman.corpus.source import Source
        from sideman.evaluate.study.follower import score_follower, train_ear
        from sideman.follower.ear import WEIGHTS, Ear
        from sideman.models.recipe import load_recipe

    if not (files := Source(data).read(PATTERN)):
        raise SidemanError(f"{data} holds no {PATTERN}")
    weights = WEIGHTS
    if output:
        with progress_bar((recipe := load_recipe("ear")).events) as report:
            weights = train_ear(recipe, files, output, report)
    songs, right, changes = score_follower(read_accompaniments(files, _split(split)), Ear(weights))
    print(f"{songs} {split} songs: root and third right on {right:.1%} of beats")
    print(f"changes heard for each real one: {changes:.2f}")
