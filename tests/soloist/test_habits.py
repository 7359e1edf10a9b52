"""The steering that the live family needs, on a tiny network that has learnt next to nothing."""

import json

import numpy as np
import pytest
from stored_bundles import unpacked

import sideman
from sideman.music.habits import habits_of

CHORUSES = 16


@pytest.fixture
def solo(tmp_path):
    bundle = unpacked("live", tmp_path)
    path = bundle / "manifest.json"
    manifest = json.loads(path.read_text())

    def solo(sampling=(), **options):
        path.write_text(json.dumps(manifest | {"sampling": manifest["sampling"] | dict(sampling)}))
        options |= {"model": bundle, "choruses": CHORUSES, "seed": 0}
        return sideman.solo("G | C | Am | D", **{"intensity": 0.5, **options}).sheet

    return solo


@pytest.mark.parametrize(
    ("setting", "habit", "low", "high"),
    [
        ("rest", "rest", 0.1, 0.4),
        ("pace", "notes a bar", 0.8, 2.5),
        ("freshness", "distinct runs", 0.3, 0.9),
    ],
)
def test_each_habit_follows_its_setting(setting, habit, low, high, solo):
    less, more = (habits_of(solo({setting: value}))[habit] for value in (low, high))
    assert 1.2 * less < more


def test_intensity_is_steered_as_more_notes_and_higher_ones(solo):
    calm, intense = (solo(intensity=intensity).notes for intensity in (0.1, 0.9))
    assert 1.2 * len(calm) < len(intense)
    assert np.mean([note.pitch for note in calm]) + 2 < np.mean([note.pitch for note in intense])
