"""Training a style and exporting it, in one call."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sideman.corpus.dataset import Dataset, load_dataset
from sideman.errors import SidemanError
from sideman.export.bundling import export, starting_point
from sideman.models import train as training
from sideman.models.checkpoint import LATEST, Check, Checkpoint
from sideman.models.loop import Progress, quietly
from sideman.models.recipe import Recipe, load_recipe
from sideman.soloist.bundle import MANIFEST

_PASSES = 40  # over one's own tunes, when fine-tuning on them
_BUDGET = (150_000, 3_000_000)  # events; the least and most that those passes may come to


class Job(NamedTuple):
    recipe: Recipe
    datasets: list[Dataset]
    start: Checkpoint | None


class Trained(NamedTuple):
    folder: Path
    before: Check
    after: dict[str, float]  # held-out NLL of the weights that were kept


def plan(
    recipe: str | None,
    data: Sequence[str | Path],
    start: str | Path | None,
    track: str | None,
    events: int | None,
    seed: int | None,
    pretrained: str | Path | None = None,
) -> Job:
    """With no recipe: `personal` from a style, `gpt2` from a pretrained network, or else `base`."""
    chosen = load_recipe(recipe or ("personal" if start else "gpt2" if pretrained else "base"))
    if pretrained and (start or chosen.network.family != "gpt2"):
        raise SidemanError("a pretrained network goes with a GPT-2 recipe, and not with --from")
    origin = starting_point(str(start)) if start else None
    datasets = [load_dataset(str(name), track) for name in data or chosen.data]
    if not datasets:
        raise SidemanError("give the tunes to learn from with --data")
    values = chosen.model_dump()
    if origin and not recipe:
        notes = sum(len(sheet.notes) for each in datasets for sheet in each.sheets("train"))
        budget = min(max(notes * _PASSES, _BUDGET[0]), _BUDGET[1])
        before = origin.run.recipe.model_dump()
        values |= {name: before[name] for name in ("network", "style", "clip", "precision")}
        values |= {name: min(values[name], before[name]) for name in ("batch", "learning_rate")}
        values["events"] = budget
    if pretrained:
        values["network"]["pretrained"] = str(pretrained)
    values |= {
        name: value for name, value in (("events", events), ("seed", seed)) if value is not None
    }
    if values["events"] != chosen.events:
        values["check_every"] = max(chosen.check_every * values["events"] // chosen.events, 1)
    return Job(Recipe.checked(values, "the recipe"), datasets, origin)


def carry_out(job: Job, folder: Path, progress: Progress = quietly) -> Trained:
    if (folder / MANIFEST).exists() and not (folder / LATEST).exists():
        raise SidemanError(f"{folder} already holds a bundle: choose another folder")
    best = training.train(job.recipe, job.datasets, folder, job.start, progress)
    if training.is_main_process():
        export(best, folder)
    return Trained(folder, best.run.curve[0], best.run.kept)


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
) -> Trained:
    """Train into the folder `output`, which then serves as a model. The same call resumes."""
    return carry_out(plan(recipe, data, start, track, events, seed, pretrained), Path(output))
