import math

import numpy as np
import pytest
import torch
from helpers import made_up_tunes, soloist
from scipy.stats import norm

from sideman.encoding.paper import CONFIGURATIONS
from sideman.evaluate.baselines import Arpeggiator, NgramPlayer
from sideman.evaluate.copying import CopyFinder
from sideman.evaluate.held_out import confidence_interval, likelihood
from sideman.evaluate.mgeval import FEATURES, features_of, likeness
from sideman.evaluate.overlap import corpus_bleu
from sideman.evaluate.players import ModelPlayer, continued
from sideman.evaluate.study.findings import aggregated, effects, t_tests
from sideman.export.bundling import starting_point
from sideman.formats.abc import read_tune, split_tunebook
from sideman.models.families import build
from sideman.models.loop import mean_losses
from sideman.models.phrase.data import ENCODING
from sideman.models.windows import batch_of_one, encode_sheets
from sideman.music.events import steps_of
from sideman.music.habits import habits_of
from sideman.soloist.families import load_bundle, load_soloist


def tune(music):
    return read_tune(next(split_tunebook(f"M:4/4\nL:1/4\nK:C\n{music}")))


def book():
    return [read_tune(lines) for lines in split_tunebook(made_up_tunes())]


WORKED = tune('"C9"C D E z | "G"G2 c/ c\'\'/ z |')


def test_mgeval_features_of_a_worked_example():
    found = features_of(WORKED)
    assert [found[name][0] for name in ("PC", "NC", "PR", "PI")] == [6, 6, 36, 7.2]
    assert found["IOI"][0] == pytest.approx(6.5 / 5 / 2)
    assert found["PC/bar"].tolist() == found["NC/bar"].tolist() == [3, 3] + [0] * 10
    assert found["PCH"] == pytest.approx(np.array([2, 0, 1, 0, 1, 0, 0, 2, 0, 0, 0, 0]) / 6)
    pitch_moves = np.argwhere(found["PCTM"].reshape(12, 12)).tolist()
    assert pitch_moves == [[0, 0], [0, 2], [2, 4], [7, 0]]  # a rest comes between E and G
    assert found["NLH"][:4] == pytest.approx([0, 1 / 6, 3 / 6, 2 / 6])
    assert found["NLTM"].reshape(12, 12)[1:4, 1:4].tolist() == [[0, 0, 1], [1, 2, 0], [0, 0, 1]]
    assert set(found) == set(FEATURES)


def test_divergence_and_overlap_match_the_formulas_for_two_normal_distributions():
    sample = norm.ppf(np.linspace(0.0003, 0.9997, 1900))
    kl, paper_kl, overlap = likeness(sample, sample + 1)
    assert kl == pytest.approx(0.5, abs=0.05)
    assert overlap == pytest.approx(2 * norm.cdf(-0.5), abs=0.02)
    assert paper_kl == pytest.approx(0, abs=1e-6)  # blind to the shift
    assert math.isnan(likeness(np.ones(9), sample).kl)


def test_bleu_of_a_worked_example():
    scores = corpus_bleu([[1, 2, 3, 4, 9]], [[1, 2, 3, 4, 5, 6]])
    precisions = np.cumprod([4 / 5, 3 / 4, 2 / 3, 1 / 2]) ** (1 / np.arange(1, 5))
    assert scores == pytest.approx(math.exp(1 - 6 / 5) * precisions)


def test_habits_of_a_worked_example():
    # The ninth of C9 does not count, since chords are cut to four notes.
    assert list(habits_of(WORKED).values()) == pytest.approx(
        [3 / 6, 3 / 4, 3 / 6, 6 / 1.75, 1 / 7, 1 / 5]
    )


def test_a_copy_is_found_in_any_key_and_only_in_the_same_rhythm():
    finder = CopyFinder([tune("CDEF | GAGF | EDCz |"), tune("C4 |")])
    assert finder.longest_run(tune("zccD | E^FGA | BAG^F | C4 |").notes) == 9
    assert finder.longest_run(tune("C2D2 | E2F2 |").notes) == 0


def test_the_likelihood_through_onnx_is_pytorchs():
    sheets, (run, weights) = book()[:3], starting_point("folk")
    batches = [batch_of_one(tune) for tune in encode_sheets(ENCODING.for_scoring, sheets, "folk")]
    with torch.no_grad():
        expected = mean_losses(build(run.recipe.network, weights), batches)
    found = likelihood(ModelPlayer(soloist("folk")), sheets)
    assert [found["pitch_nll"], found["exact_duration_nll"]] == pytest.approx(
        list(expected.values()), abs=1e-4
    )
    assert found["duration_nll"] < found["exact_duration_nll"]


def test_the_ngrams_likelihood_of_a_worked_example():
    [[(pitch, duration, _)]] = NgramPlayer([tune("CCCD |")]).losses([list(steps_of(tune("C |")))])
    assert (pitch, duration) == pytest.approx(
        (-math.log((3 + 2 / 89) / 6), -math.log((4 + 1 / 19) / 5))
    )


def test_a_continuation_keeps_ten_notes_and_ends_with_the_tune():
    original = book()[0]
    (sheet,) = continued(Arpeggiator(), [original], 0)
    assert sheet.notes[:10] == original.notes[:10] and sheet.notes[-1].end == original.notes[-1].end
    assert all(sheet.chord_at(note.onset).has(note.pitch) for note in sheet.notes[10:])


def test_the_bootstrap_interval_is_near_the_normal_one():
    values = np.random.default_rng(0).normal(3, 1, 400)
    margin = 1.96 * values.std() / 20
    assert confidence_interval(values.tolist(), [1] * 400) == pytest.approx(
        [values.mean() - margin, values.mean() + margin], abs=0.01
    )


def test_the_analysis_finds_an_input_that_was_made_to_matter():
    def row(number, name):
        helps = name != "No-Cond" and "B" in name
        divergence = (0 if helps else 1) + number / 1000
        pitch_total = 17 if helps else 20
        return {
            "mgeval": {feature: {"kl": divergence} for feature in FEATURES},
            "tunes": {"events": [10, 10], "pitch": [pitch_total] * 2, "duration": [5, 5]},
        }

    models = {name: row(number, name) for number, name in enumerate(CONFIGURATIONS)}
    assert effects(models)["B"] == {"pitch": pytest.approx([0.3] * 3), "duration": [0, 0, 0]}
    assert effects(models)["C"]["pitch"][0] == 0
    assert aggregated(models, "kl")["pitch"]["B"] == pytest.approx((1 + 2 / 2 + 2 / 3 + 1 / 4) / 6)
    assert t_tests(models, "kl")["B"]["pitch"][1] < 0.001 < t_tests(models, "kl")["N"]["pitch"][1]


def test_a_melody_is_scored_with_none_of_it_forgotten_for_a_new_tune():
    bundle = load_bundle("pop")
    sampling = bundle.manifest.sampling.model_copy(update={"playings": None})
    manifest = bundle.manifest.model_copy(update={"sampling": sampling})
    with_no_tunes = load_soloist(bundle._replace(manifest=manifest))
    steps = list(steps_of(tune('"C"CDEG | "F"AGFA | "G"GBdB | "C"c4 |' * 20)))
    pop, unforgetting = (
        ModelPlayer(each, sees_ahead=False).losses([steps])
        for each in (soloist("pop"), with_no_tunes)
    )
    assert pop == unforgetting
