"""`sideman evaluate`, on tunes by people."""

import json
import math

import pytest
from helpers import run

from sideman import SidemanError
from sideman.cli.evaluate import evaluate
from sideman.encoding.paper import DURATIONS
from sideman.evaluate.mgeval import FEATURES
from sideman.music.events import PITCH_TOKENS


def test_evaluate_prints_a_table_and_writes_the_same_figures_as_json(reels, tmp_path):
    table = run("evaluate", "folk", "--data", reels, "-o", tmp_path / "out.json").stdout
    results = json.loads((tmp_path / "out.json").read_text())
    assert str(results["pitch_nll"]) in table
    assert 0 < results["pitch_nll"] < math.log(PITCH_TOKENS)  # better than a blind guess
    assert 0 < results["duration_nll"] < math.log(len(DURATIONS))
    assert tuple(results["mgeval"]) == FEATURES
    assert len(results["bleu"]["pitch"]) == 4
    assert results["held_wrong_notes"] <= results["human"]["held_wrong_notes"] + 1
    assert results["two_sample"]["accuracy"] is None
    assert f"Too few to judge: {results['two_sample']['pairs']} pairs" in table


def test_evaluate_replaces_another_programs_file_only_by_force_and_its_own_freely(reels, tmp_path):
    output = tmp_path / "package.json"
    output.write_text('{"name": "my-site"}')
    with pytest.raises(SidemanError, match="--force"):
        evaluate("folk", str(reels), output)
    assert output.read_text() == '{"name": "my-site"}'

    evaluate("folk", str(reels), output, force=True)
    evaluate("folk", str(reels), output, split="validation")
    assert json.loads(output.read_text())["split"] == "validation"
