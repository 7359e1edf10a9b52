import pytest

from sideman.corpus.twice_through import twice_through
from sideman.formats.abc import read_tune, split_tunebook

BODY = '"G"GABc | "D"d4 | "C"e2 c2 | "G"G4 |'


def tune(body=BODY):
    return read_tune(next(split_tunebook(f"X:1\nT:Reel\nM:4/4\nL:1/4\nK:G\n{body}")))


@pytest.mark.parametrize("pickup", ["", "D |"])
def test_it_is_the_tune_written_out_twice_without_its_pickup(pickup):
    (twice,), expected = twice_through([tune(pickup + BODY)], 1), tune(BODY + BODY)
    assert (twice.notes, twice.meters) == (expected.notes, expected.meters)
    assert twice.changes == expected.changes


@pytest.mark.parametrize(("share", "count"), [(0, 0), (0.15, 3), (1, 20)])
def test_that_share_of_the_tunes_is_played_twice(share, count):
    assert len(list(twice_through([tune()] * 20, share))) == count
