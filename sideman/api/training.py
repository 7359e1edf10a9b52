"""Training a style and exporting it, in one call."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sideman.corpus.dataset import Dataset, load_dataset
from sideman.errors import SidemanError
from sideman.export.bundling import export, starting_point
from sideman.export.replacing import check_bundle_folder
from sideman.files import needs_force
from sideman.models import train as training
from sideman.models.checkpoint import LATEST, Check, Checkpoint
from sideman.models.families import family_of
from sideman.models.loop import Progress, report_nothing
from sideman.models.recipe import Recipe, load_recipe
from sideman.music.signature import Signature
from sideman.soloist.bundle import MANIFEST, Bundle
from sideman.soloist.families import load_bundle

# Fine-tuning makes this many passes over one's own tunes, within these limits in events.
_PASSES = 40
_SMALLEST_BUDGET, _LARGEST_BUDGET = 150_000, 3_000_000
# It takes these fields from the recipe that it starts from, and lets that recipe cap the others.
_INHERITED = ("network", "style", "clip", "precision")
_CAPPED = ("batch", "learning_rate")


class TrainingJob(NamedTuple):
    recipe: Recipe
    datasets: list[Dataset]
    start: Checkpoint | None
    parent: Bundle | None = None  # whose graphs it takes over, if it has inherited the network


class Trained(NamedTuple):
    folder: Path
    before: Check
    after: dict[str, float]  # the held-out NLL of the weights that were kept
    signature: Signature | None = None  # what marks out the tunes' player


def train(
    output: str | Path,
    *,
    recipe: str | None = None,
    data: Sequence[str | Path] = (),
    start: str | Path | None = None,
    track: str | None = None,
    events: int | None = None,
    seed: int | None = None,
    pretrained: str | Path | None = None,
    force: bool = False,
) -> Trained:
    """Train into the folder `output`, which then serves as a model. The same call resumes.

    Other weights or another bundle in that folder are replaced only with `force`.
    """
    job = prepare_job(recipe, data, start, track, events, seed, pretrained)
    return run_job(job, Path(output), force=force)


def prepare_job(
    recipe: str | None,
    data: Sequence[str | Path],
    start: str | Path | None,
    track: str | None,
    events: int | None,
    seed: int | None,
    pretrained: str | Path | None,
) -> TrainingJob:
    """Read the recipe, the tunes and the starting weights, and let the options overrule the recipe."""
    loaded = load_recipe(recipe or _default_recipe(start, pretrained))
    if pretrained and (start or not family_of(loaded.network).load_pretrained):
        raise SidemanError("a pretrained network goes with a GPT-2 recipe, and not with --from")
    checkpoint = starting_point(str(start)) if start else None
    datasets = [load_dataset(str(name), track) for name in data or loaded.data]
    if not datasets:
        raise SidemanError("give the tunes to learn from with --data")

    values = loaded.model_dump()
    parent = None
    if checkpoint and not recipe:
        parent = _bundle_of(str(start))
        values |= _fine_tuning_fields(loaded, checkpoint.run.recipe, datasets)
    elif checkpoint and "network" not in loaded.model_fields_set:
        parent = _bundle_of(str(start))
        values["network"] = checkpoint.run.recipe.network.model_dump()
    elif checkpoint:
        _check_same_family(loaded, checkpoint.run.recipe, str(start))
    if pretrained:
        values["network"]["pretrained"] = str(pretrained)
    if seed is not None:
        values["seed"] = seed
    if events is not None:
        values["events"] = events
    # Whatever the budget, a run has as many checks as its recipe gives it.
    values["check_every"] = max(loaded.check_every * values["events"] // loaded.events, 1)
    return TrainingJob(Recipe.checked(values, "the recipe"), datasets, checkpoint, parent)


def run_job(
    job: TrainingJob, folder: Path, progress: Progress = report_nothing, force: bool = False
) -> Trained:
    check_bundle_folder(folder, force)
    # With no checkpoint beside it, a bundle may be the only copy of its weights.
    if (folder / MANIFEST).exists() and not (folder / LATEST).exists() and not force:
        raise needs_force(folder, "already holds a bundle")
    best = training.train(job.recipe, job.datasets, folder, job.start, progress, force=force)
    if training.is_main_process():
        export(best, folder, force=force, like=job.parent)
    return Trained(folder, best.run.curve[0], best.run.kept, best.run.signature)


def _check_same_family(recipe: Recipe, earlier: Recipe, start: str) -> None:
    wanted, found = recipe.network.family, earlier.network.family
    if wanted != found:
        raise SidemanError(
            f"{start} is of the {found} family, and the recipe asks for {wanted}: "
            f"take [network] out of the recipe, or start from a {wanted} model"
        )


def _bundle_of(start: str) -> Bundle | None:
    """A checkpoint has none, and a run's folder may have none that is whole."""
    try:
        return load_bundle(start)
    except SidemanError:
        return None


def _default_recipe(start: str | Path | None, pretrained: str | Path | None) -> str:
    if start:
        return "personal"
    return "gpt2" if pretrained else "base"


def _fine_tuning_fields(
    recipe: Recipe, earlier: Recipe, datasets: Sequence[Dataset]
) -> dict[str, Any]:
    fields = earlier.model_dump(include=set(_INHERITED))
    for name in _CAPPED:
        fields[name] = min(getattr(recipe, name), getattr(earlier, name))
    notes = sum(len(sheet.notes) for data in datasets for sheet in data.sheets("train"))
    fields["events"] = min(max(notes * _PASSES, _SMALLEST_BUDGET), _LARGEST_BUDGET)
    return fields
