"""`sideman evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Argument, Option, Typer

from sideman.cli.options import Device, Force, Json
from sideman.cli.tables import show
from sideman.errors import SidemanError, needs_extra

app = Typer()

_SPLITS = ("test", "validation", "both")


@app.command()
def evaluate(
    model: Annotated[str, Argument(help="A shipped style, or a bundle.")],
    data: Annotated[str, Option(help="A corpus's name, or a zip, folder or file.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help="Also write the results here, as JSON.")
    ] = None,
    split: Annotated[str, Option(metavar="|".join(_SPLITS), help="Which held-out tunes.")] = "test",
    meter: Annotated[str, Option(help="Only tunes in this meter, or `any`.")] = "4/4",
    no_chart: Annotated[
        bool, Option("--no-chart", help="In the two-sample test, follow block chords by ear.")
    ] = False,
    seed: int = 0,
    device: Device = "auto",
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Score a model on held-out tunes: NLL, MGEval, BLEU, habits, copying and a two-sample test."""
    if split not in _SPLITS:
        raise SidemanError(f"unknown split {split!r}: choose from {', '.join(_SPLITS)}")
    with needs_extra("train", "evaluation"):
        from sideman.api.loading import controls_for
        from sideman.corpus.dataset import load_dataset
        from sideman.evaluate.held_out import HeldOutEvaluation, for_json
        from sideman.evaluate.players import ModelPlayer
        from sideman.evaluate.two_sample.report import in_words, two_sample_test
        from sideman.files import check_replaceable, write_output

    if output:
        check_replaceable(output, Path(data), force=force)
    options: Any = {"model": model, "device": device}
    soloist = controls_for(options).soloist
    player = ModelPlayer(soloist)
    dataset = load_dataset(data)
    evaluation = HeldOutEvaluation(dataset, cast(Any, split), None if meter == "any" else meter)
    scores = evaluation.score_player(player, evaluation.generate(player, seed))
    scores["tunes"] = len(evaluation.sheets)  # in place of each tune's totals
    humans = {name: value for name, value in evaluation.score_humans().items() if value is not None}
    labels = {"model": model, "data": dataset.name, "split": split}
    two_sample = two_sample_test(soloist, evaluation.sheets, seed, with_chart=not no_chart)
    results = for_json({**labels, **scores, "human": humans, "two_sample": two_sample})
    if output:
        write_output(output, json.dumps(results, indent=1).encode(), force)
    if as_json:
        show(results, as_json)
    else:
        show({name: value for name, value in results.items() if name != "two_sample"}, as_json)
        print("", *in_words(two_sample), sep="\n")
