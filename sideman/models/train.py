"""From a recipe and data to a trained checkpoint."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from sideman.corpus.dataset import Dataset
from sideman.corpus.own_feel import SWING_CONTROLS, OwnFeel, fit_own_feel
from sideman.corpus.own_signature import signature_of
from sideman.errors import SidemanError
from sideman.models.allocator import keep_freed_memory
from sideman.models.checkpoint import BEST, Checkpoint, Run, run_stored_in
from sideman.models.families import build, family_of
from sideman.models.loop import Progress, Trainer, mean_losses, report_nothing
from sideman.models.own_habits import habits_of_own_tunes
from sideman.models.recipe import Recipe
from sideman.models.training_data import TrainingData
from sideman.music.feel import Feel
from sideman.music.signature import Signature
from sideman.schema import Provenance

# A starting point's digest leaves these out, so that runs from before they existed still resume.
_NEWER_FIELDS: Any = {
    "feel": {"longest_breath", "loudness", "place_accents"},
    "signature": True,
    "recipe": {"practice", "twice_through"},
}


def train(
    recipe: Recipe,
    datasets: Sequence[Dataset],
    folder: Path,
    start: Checkpoint | None = None,
    progress: Progress = report_nothing,
    data: TrainingData | None = None,
    force: bool = False,
) -> Checkpoint:
    """Train in `folder`, from scratch or from `start`. The same call resumes a stopped run.

    `data` replaces the batches that the network's family would make from the data sets.
    """
    torch.manual_seed(recipe.seed)
    torch.set_flush_denormal(True)
    keep_freed_memory()
    family = family_of(recipe.network)
    if recipe.practice and not family.practise:
        raise SidemanError("only the phrase model can practise: take that out of the recipe")
    recipe = family.complete_recipe(recipe)
    data = data or family.training_data(recipe, datasets)
    network = build(recipe.network, start.tensors if start else None)
    if family.load_pretrained and not start:
        family.load_pretrained(network)
    if family.take_from_data:
        family.take_from_data(network, data)
    feel, feel_controls = _with_own_takes(_feel(recipe, datasets, start), datasets, start)
    run = Run(
        recipe=recipe,
        data=_provenance(datasets, start),
        meters=_meters(recipe, datasets),
        feel=feel,
        habits=habits_of_own_tunes(datasets) | feel_controls,
        signature=_signature(datasets, start),
        inputs=_inputs_digest(data, start),
    )
    best = Trainer(network, data, run, folder).train(progress, force)
    if recipe.practice:
        return _practised(best, data, folder, progress)
    stored = run_stored_in(folder / BEST) if is_main_process() else None
    if stored and stored.recipe.practice:  # which has since been taken out of the recipe
        best.save(folder / BEST)
    return best


def _practised(
    best: Checkpoint, data: TrainingData, folder: Path, progress: Progress
) -> Checkpoint:
    """The checkpoint after its last stage. That is short, so a run that stops in it begins it again."""
    recipe = best.run.recipe
    practise = family_of(recipe.network).practise
    assert practise and recipe.practice
    if not is_main_process():
        return best
    network = build(recipe.network, best.tensors)
    practise(
        network, data, recipe.practice, recipe.seed, lambda own: progress(recipe.events + own, None)
    )
    run = best.run.model_copy(update={"kept": mean_losses(network, data.validation())})
    practised = Checkpoint(run, network.state_dict())
    practised.save(folder / BEST)
    return practised


def is_main_process() -> bool:
    """Under `accelerate launch`, only one process may write."""
    return bool(PartialState().is_main_process)


def _provenance(datasets: Sequence[Dataset], start: Checkpoint | None) -> list[Provenance]:
    """All that the weights will have been trained on, each named once."""
    sources = list(start.run.data) if start else []
    for dataset in datasets:
        if dataset.corpus:
            licence, credit = dataset.corpus.licence, dataset.corpus.credit
        else:
            licence, credit = "unstated", "the trainer's own tunes"
        sources.append(Provenance(name=dataset.name, licence=licence, credit=credit))
    return list(dict.fromkeys(sources))


def _meters(recipe: Recipe, datasets: Sequence[Dataset]) -> list[str]:
    """The meters that the training tunes end in, commonest first."""
    sheets = (sheet for dataset in datasets for sheet in dataset.sheets("train", recipe.meter))
    counts = Counter(str(sheet.meters[-1]) for sheet in sheets)
    return [meter for meter, _ in counts.most_common()]


def _feel(recipe: Recipe, datasets: Sequence[Dataset], start: Checkpoint | None) -> Feel:
    """The feel is fitted to a corpus of the style that has timing and loudness, or is inherited."""
    for dataset in datasets:
        corpus = dataset.corpus
        if corpus and corpus.fit_feel and corpus.style == recipe.style:
            names = {tune.name for tune in dataset.splits["train"]}
            return corpus.fit_feel(dataset.source.read(*corpus.patterns), names)
    if start and start.run.recipe.style == recipe.style:
        return start.run.feel
    return Feel()


def _with_own_takes(feel: Feel, datasets: Sequence[Dataset], start: Checkpoint | None) -> OwnFeel:
    """Takes that a user played overrule a feel, and the swing that went with it."""
    habits = start.run.habits if start else {}
    inherited = {name: habits[name] for name in SWING_CONTROLS if name in habits}
    takes = [tune for dataset in datasets for tune in dataset.tunes if tune.played]
    if not takes:
        return OwnFeel(feel, inherited)
    feel, controls = fit_own_feel(takes, feel)
    return OwnFeel(feel, inherited | controls)


def _signature(datasets: Sequence[Dataset], start: Checkpoint | None) -> Signature | None:
    """Of a user's own tunes. Without any, it is inherited."""
    own = [tune.sheet for dataset in datasets if not dataset.corpus for tune in dataset.tunes]
    if own:
        return signature_of(own)
    return start.run.signature if start else None


def _inputs_digest(data: TrainingData, start: Checkpoint | None) -> str:
    inputs = data.digest
    if start:
        inputs += start.run.model_dump_json(exclude=_NEWER_FIELDS)
    return hashlib.sha256(inputs.encode()).hexdigest()
