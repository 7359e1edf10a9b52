"""Checking an output folder before any work is done, so that nothing of the user's is lost."""

import stat
from collections.abc import Collection, Iterable
from pathlib import Path

from sideman.errors import SidemanError
from sideman.files import check_replaceable, needs_force
from sideman.models.checkpoint import BEST, CURVES, LATEST, Run, run_stored_in


def check_folder(
    folder: Path, names: Iterable[str], own: Collection[str] = (), force: bool = False
) -> None:
    """Refuse a folder in which writing the named files would replace one that should be kept.

    `own` names files that have no mark, but that the caller knows for its own by their content.
    """
    if folder.exists() and not folder.is_dir():
        raise SidemanError(f"{folder} is not a folder")
    for name in names:
        path = folder / name
        if path.exists():
            is_read_only = not path.stat().st_mode & stat.S_IWUSR
            check_replaceable(path, force=force or (name in own and not is_read_only))


def check_run_folder(folder: Path, run: Run, force: bool) -> bool:
    """Refuse a folder with other weights in it, and say whether it holds this run to resume."""
    latest = run_stored_in(folder / LATEST)
    resumes = _is_same_run(latest, run)
    if latest and not resumes and not force:
        raise needs_force(folder, "holds a run with another recipe or other data")
    own = [LATEST, CURVES] if resumes else []
    if resumes and _is_same_run(run_stored_in(folder / BEST), run):
        own.append(BEST)
    check_folder(folder, (BEST, LATEST, CURVES), own, force)
    return resumes


def _is_same_run(stored: Run | None, run: Run) -> bool:
    if stored is None:
        return False
    # Practice comes after all that a run resumes from.
    recipe = stored.recipe.model_copy(update={"practice": run.recipe.practice})
    # At a constant learning rate, a larger budget only makes the same run longer.
    if not recipe.anneal and recipe.events < run.recipe.events:
        recipe = recipe.model_copy(update={"events": run.recipe.events})
    return recipe == run.recipe and stored.inputs == run.inputs
