"""What the benchmarks count. How long things take is no matter for a test."""

from itertools import pairwise

import pytest
from helpers import soloist

from sideman import SidemanError
from sideman.corpus.dataset import load_dataset
from sideman.evaluate.bench.script import daw, note_by_note, unpredictable
from sideman.evaluate.bench.suite import run_bench
from sideman.evaluate.bench.training import operations_a_step
from sideman.models.families import family_of
from sideman.models.recipe import LiveShape, Recipe
from sideman.music import midi


def test_a_serial_port_spreads_the_keys_and_leaves_the_clock_alone():
    script = daw(unpredictable(4, 24, seed=0), 96, 120)
    serial = note_by_note(script, gap=0.001)
    keys = [timed for timed in serial.messages if timed[1][0] < midi.SYSTEM]
    assert [message for _, message in keys] == [
        message for _, message in script.messages if message[0] < midi.SYSTEM
    ]
    assert min(second[0] - first[0] for first, second in pairwise(keys)) == pytest.approx(0.001)
    assert {timed for timed in script.messages if timed[1][0] >= midi.SYSTEM} < set(serial.messages)


def test_the_count_of_operations_sees_inside_an_lstm(book):
    def operations_an_event(layers):
        recipe = Recipe(network=LiveShape(width=width, layers=layers), batch=2, window=32)
        data = family_of(recipe.network).training_data(recipe, [load_dataset(str(book))])
        return operations_a_step(recipe, data) / (recipe.batch * recipe.window)

    width, gates = 16, 4
    weights = 2 * gates * width**2  # for the input, and for the state
    a_layer = 3 * 2 * weights  # one product forwards and two back, each a multiply and an add
    assert operations_an_event(2) - operations_an_event(1) == pytest.approx(a_layer, rel=0.01)


def test_a_part_that_does_not_exist_is_refused_with_the_names_of_those_that_do():
    with pytest.raises(SidemanError, match=r"'speeed' is not a part .* speed"):
        run_bench(soloist("folk"), quick=True, parts=["speeed"])
