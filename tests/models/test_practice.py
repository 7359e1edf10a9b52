"""Recipes that go on from a tiny phrase model, through `sideman.train`."""

import shutil
from dataclasses import replace

import pytest
import torch
from stored_bundles import FORMAT_1, unpacked

import sideman
from sideman import SidemanError
from sideman.formats.abc import read_tune, read_tunebook
from sideman.formats.abc.writer import write_abc
from sideman.models.checkpoint import LATEST, load_checkpoint
from sideman.models.loop import Trainer
from sideman.soloist.bundle import read_manifest

TUNES = FORMAT_1 / "tunes.abc"
WITH_NO_NETWORK = "events = 2048\ncheck_every = 2048\nbatch = 4\n"
PRACTICE = "[practice]\nevents = 6144\n"


def train(folder, text, start):
    (recipe := folder.with_suffix(".toml")).write_text(text)
    return sideman.train(folder, recipe=str(recipe), data=[TUNES], start=start).folder


def changed_weights(first, second):
    before, after = load_checkpoint(first).tensors, load_checkpoint(second).tensors
    same = (name for name in before if torch.allclose(before[name], after[name], 0, 0, True))
    return before.keys() - same


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return unpacked("phrase", tmp_path_factory.mktemp("start"))


@pytest.fixture(scope="module")
def practised(tiny):
    return train(tiny.with_name("practised"), WITH_NO_NETWORK + PRACTICE, tiny)


def test_a_model_that_has_practised_looks_ahead_and_plays(practised):
    assert read_manifest(practised).sampling.rollouts > 1
    assert sideman.solo("G | C | D | G", model=practised, seed=0).sheet.notes


def test_the_same_call_gives_the_same_weights(practised, tiny, tmp_path):
    assert not changed_weights(practised, train(tmp_path / "run", WITH_NO_NETWORK + PRACTICE, tiny))


def test_changing_only_the_practice_reuses_the_run(practised, tiny, tmp_path, monkeypatch):
    run = shutil.copytree(practised, tmp_path / "run")
    monkeypatch.delattr(Trainer, "_train_step")
    train(run, WITH_NO_NETWORK + PRACTICE + "learning_rate = 1e-3\n", tiny)
    changed = changed_weights(practised, run)
    assert {name.startswith("critic.") for name in changed} == {True, False}
    assert not changed_weights(practised / LATEST, run / LATEST)
    assert read_manifest(run).training["recipe"]["practice"]["learning_rate"] == 1e-3


def test_taking_the_practice_out_gives_back_the_weights_from_before_it(practised, tiny, tmp_path):
    run = train(shutil.copytree(practised, tmp_path / "run"), WITH_NO_NETWORK, tiny)
    assert not changed_weights(run, train(tmp_path / "plain", WITH_NO_NETWORK, tiny))


@pytest.mark.parametrize("notes", [1, 12])
def test_a_personal_style_needs_few_notes_and_looks_ahead_in_a_build(notes, practised, tmp_path):
    tunes = map(read_tune, read_tunebook(TUNES.read_bytes()))
    clips = [replace(tune, notes=tune.notes[:notes]) for tune in tunes]
    (book := tmp_path / "clips.abc").write_text("\n".join(map(write_abc, clips[:3])))
    mine = sideman.train(tmp_path / "mine", data=[book], start=practised, events=2048).folder
    assert read_manifest(mine).sampling.rollouts > 1
    assert sideman.solo("G | C | D | G", model=mine, seed=0, intensity=0.9).sheet.notes


def test_practice_on_tunes_too_short_to_judge_spoils_no_weight(tiny, tmp_path):
    tunes = [f'X:{number}\nT:{number}\nL:1/4\nK:C\n"C"C{"DEFGA"[number]}c2|' for number in range(5)]
    (book := tmp_path / "clips.abc").write_text("\n\n".join(tunes))
    (recipe := tmp_path / "recipe.toml").write_text(WITH_NO_NETWORK + PRACTICE)
    run = sideman.train(tmp_path / "run", recipe=str(recipe), data=[book], start=tiny).folder
    weights = load_checkpoint(run).tensors
    assert all(weights[name].isfinite().all() for name in weights if "passages" not in name)


def test_a_recipe_with_no_network_takes_that_of_a_shipped_style(tmp_path):
    mine = train(tmp_path / "mine", WITH_NO_NETWORK, "jazz")
    own, jazz = (read_manifest(each).training["recipe"]["network"] for each in (mine, "jazz"))
    assert own == jazz


def test_a_recipe_of_another_family_is_told_the_way_forward(tmp_path):
    message = r"jazz is of the phrase family, and the recipe asks for live: take \[network\] out"
    with pytest.raises(SidemanError, match=message):
        train(tmp_path / "mine", '[network]\nfamily = "live"', "jazz")
    assert not (tmp_path / "mine").exists()


def test_only_the_phrase_model_can_practise(tmp_path):
    with pytest.raises(SidemanError, match="only the phrase model can practise"):
        train(tmp_path / "mine", PRACTICE, unpacked("live", tmp_path))
