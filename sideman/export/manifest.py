"""A bundle's manifest from the record of its training run, and that record from a manifest."""

import hashlib
import json
from pathlib import Path
from typing import Any

from sideman.corpus.rebar import REBARRED_METERS
from sideman.files import decode, read_toml
from sideman.models.checkpoint import Run
from sideman.models.families import family_of
from sideman.music.feel import Feel
from sideman.soloist.bundle import Manifest
from sideman.soloist.controls import CONTROLS

_STYLE_DEFAULTS = Path(__file__).with_name("style_defaults.toml")
# These fields of a run are fields of the manifest too. The others go under its `training`.
_SHARED_FIELDS = {"data", "meters", "feel", "signature"}
# Under `training` there is also a digest of the whole manifest, which shows if it was edited.
_DIGEST = "manifest_digest"
_LEARNT_HABITS = ("freshness", "rest", "pace")  # the phrase model needs no steering for these


def manifest_of(run: Run) -> Manifest:
    shape = run.recipe.network
    family = family_of(shape)
    values = {
        **run.model_dump(include=_SHARED_FIELDS),
        "training": run.model_dump(exclude=_SHARED_FIELDS),
        "family": shape.family,
        "style": run.recipe.style,
        "vocabulary": family.vocabulary(shape),
        "licence": " AND ".join(sorted({data.licence for data in run.data})),
        "meters": _meters(run),
        "controls": {},
        "sampling": {},
    }
    if family.has_style_defaults:
        values |= _playing_defaults(run)
    manifest = Manifest.checked(values, "the manifest")
    digest = _digest_of(json.loads(manifest.model_dump_json()))
    return manifest.model_copy(update={"training": manifest.training | {_DIGEST: digest}})


def run_of(manifest: Manifest, bundle_name: str) -> Run:
    values = manifest.training | manifest.model_dump(include=_SHARED_FIELDS)
    values.pop(_DIGEST, None)
    return Run.checked(values, bundle_name)


def was_edited(path: Path) -> bool:
    """Whether a valid manifest has changed since it was exported. With no digest, it cannot tell."""
    values = json.loads(decode(path.read_bytes()))
    digest = values["training"].pop(_DIGEST, None)
    return digest is not None and digest != _digest_of(values)


def _digest_of(values: dict[str, Any]) -> str:
    """The graphs' digests are left out, since they are added only as the bundle is saved."""
    text = json.dumps(values | {"digests": None}, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def _meters(run: Run) -> list[str]:
    if not run.recipe.rebar:
        return run.meters
    return run.meters + [meter for meter in REBARRED_METERS if meter not in run.meters]


def _playing_defaults(run: Run) -> dict[str, Any]:
    """The style's defaults, overruled by the habits and feel of any tunes of the user's own."""
    defaults: dict[str, Any] = read_toml(_STYLE_DEFAULTS)[run.recipe.style]
    for_phrase_model = defaults.pop("phrase")
    habits = run.habits
    if run.recipe.network.family == "phrase":
        defaults["controls"] |= for_phrase_model["controls"]
        defaults["sampling"] = for_phrase_model["sampling"]
        habits = {name: value for name, value in habits.items() if name not in _LEARNT_HABITS}
        if not run.recipe.practice:  # any critic that it has was trained on other weights
            defaults["sampling"].pop("trust", None)
    if run.feel != Feel():
        defaults.pop("feel", None)
    for name, value in habits.items():
        group = "controls" if name in CONTROLS else "sampling"
        defaults[group][name] = value
    return defaults
