"""What a released Sideman wrote must keep opening."""

import json

import pytest
from stored_bundles import FORMAT_1, STORED, unpacked

import sideman
from sideman.export.bundling import export
from sideman.formats.midi.reader import read_midi
from sideman.models.checkpoint import BEST, load_checkpoint
from sideman.realtime.engine.midi_map import Binding
from sideman.realtime.settings import load_settings
from sideman.soloist.families import load_bundle, load_soloist

SCORES = {
    family: scores
    for path in STORED.glob("format*/scores.json")
    for family, scores in json.loads(path.read_text()).items()
}


def first_scores(bundle):
    return list(load_soloist(bundle).rehearse().ravel()[:24])


@pytest.mark.parametrize("family", ["phrase", "live", "twin", "gpt2"])
def test_a_bundle_gives_the_scores_that_it_gave_and_plays(family, tmp_path):
    bundle = unpacked(family, tmp_path)
    assert first_scores(bundle) == pytest.approx(SCORES[family], abs=1e-3)
    sheet = sideman.solo("C | F", model=bundle, tension=0, choruses=2, seed=0).sheet
    assert sheet.notes
    assert all(sheet.chord_at(note.onset).has(note.pitch) for note in sheet.notes)


@pytest.mark.parametrize("family", ["live", "gpt2"])
def test_a_checkpoint_exports_to_the_bundle_that_it_made(family, tmp_path):
    checkpoint = load_checkpoint(unpacked(family, tmp_path))
    export(checkpoint, tmp_path / "again")
    assert first_scores(tmp_path / "again") == pytest.approx(SCORES[family], abs=1e-3)


def test_a_phrase_checkpoint_has_the_weights_of_its_bundle(tmp_path):
    """It takes over the bundle's graphs, since tracing them again takes long."""
    bundle = unpacked("phrase", tmp_path)
    export(load_checkpoint(bundle), tmp_path / "again", like=load_bundle(bundle))
    assert first_scores(tmp_path / "again") == pytest.approx(SCORES["phrase"], abs=1e-3)


@pytest.mark.parametrize("family", ["phrase", "live"])
def test_a_bundle_can_be_trained_from_without_its_checkpoint(family, tmp_path):
    bundle = unpacked(family, tmp_path)
    kept = load_checkpoint(bundle).run.kept
    (bundle / BEST).unlink()
    trained = sideman.train(
        tmp_path / "mine", data=[FORMAT_1 / "tunes.abc"], start=bundle, events=4096
    )
    assert trained.before.validation == pytest.approx(kept, abs=1e-3)
    assert sum(trained.after.values()) < sum(kept.values())
    assert load_soloist(trained.folder).manifest.family == family


def test_a_finished_run_is_known_for_the_same_run(tmp_path):
    run = unpacked("gpt2", tmp_path)
    recipe = tmp_path / "recipe.toml"
    recipe.write_text(
        "events = 6000\ncheck_every = 3000\nbatch = 4\n"
        '[network]\nfamily = "gpt2"\nwidth = 8\nlayers = 1\nheads = 1\n'
    )
    kept = load_checkpoint(run).run.kept
    trained = sideman.train(run, recipe=str(recipe), data=[FORMAT_1 / "tunes.abc"])
    assert trained.after == pytest.approx(kept)


def test_settings_keep_their_controls_and_controllers():
    settings = load_settings(FORMAT_1 / "settings.toml")
    assert settings.controls == {"style": "folk", "density": 0.4, "low": 55, "high": 84}
    assert settings.bindings == {"mute": Binding(1, 67), "density": Binding(3, 21)}


def test_a_take_keeps_its_melody_chords_and_calls():
    data = (FORMAT_1 / "take.mid").read_bytes()
    answer, call = read_midi(data), read_midi(data, "player")
    changes = [(onset, chord.symbol) for onset, chord in answer.changes]
    assert changes == [(0, "C"), (96, "G7"), (192, "Am7"), (288, "F/A")]
    assert (answer.tempo, len(answer.meters)) == (120, 4)
    assert [note.pitch for note in answer.notes] == [69, 72, 73, 74, 76, 79, 72, 79, 79]
    assert [note.pitch for note in call.notes] == [72, 74, 76, 79, 77, 74]
