"""One bad file is skipped with its reason, and the others are read."""

import os
import sys
import zipfile

import pytest

from sideman.corpus import own
from sideman.corpus.dataset import load_dataset
from sideman.corpus.tunes import read_or_skip
from sideman.music.meter import COMMON_TIME
from sideman.music.sheet import Change, LeadSheet, Note
from sideman.music.symbols import parse_chord

GOOD = 'X:1\nM:4/4\nL:1/4\nK:C\n"C"CDEF|\n'
ERRORS = [RecursionError, MemoryError, AttributeError, AssertionError, StopIteration, OSError]


class ForeignError(Exception):
    """An error from some library that a reader uses."""


@pytest.mark.parametrize("error", [*ERRORS, ForeignError])
@pytest.mark.parametrize("fails_while", ["finding tunes", "reading a tune"])
def test_any_exception_from_a_reader_skips_only_its_file(error, fails_while, tmp_path, monkeypatch):
    real_readers_of = own.readers_of

    def fail():
        raise error("what went\nwrong")

    def readers_of(suffix, data, **options):
        if suffix == ".abc":
            return real_readers_of(suffix, data, **options)
        return fail() if fails_while == "finding tunes" else [fail]

    monkeypatch.setattr(own, "readers_of", readers_of)
    (tmp_path / "bad.mxl").write_bytes(b"PK")
    (tmp_path / "good.abc").write_text(GOOD)
    dataset = load_dataset(str(tmp_path))
    assert [tune.name for tune in dataset.tunes] == ["good.abc"]
    assert dataset.skipped == [("bad.mxl", f"cannot be read ({error.__name__}: what went wrong)")]


def test_ctrl_c_while_reading_is_not_taken_for_a_bad_file():
    def interrupted():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_or_skip("tune", interrupted)


def test_a_damaged_member_of_a_zip_is_skipped(tmp_path):
    path = tmp_path / "tunes.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("bad.abc", GOOD, zipfile.ZIP_LZMA)
        archive.writestr("good.abc", GOOD)
    data = bytearray(path.read_bytes())
    packed_text = data.index(b"bad.abc") + 16
    data[packed_text : packed_text + 8] = b"\xff" * 8
    path.write_bytes(data)
    dataset = load_dataset(str(path))
    assert [tune.name for tune in dataset.tunes] == ["good.abc"]
    assert [skipped.name for skipped in dataset.skipped] == ["bad.abc"]


def test_an_empty_tunebook_is_reported(tmp_path):
    (tmp_path / "empty.abc").write_text("")
    assert [skipped.name for skipped in load_dataset(str(tmp_path)).skipped] == ["empty.abc"]


def test_a_melody_that_no_model_could_encode_is_skipped():
    sheet = LeadSheet((COMMON_TIME,), (Change(0, parse_chord("C")),), (Note(0, 96, pitch=5),))
    assert read_or_skip("low", lambda: sheet) == ("low", "no note within the piano's range")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_an_untitled_tune_whose_file_name_is_not_utf8_can_be_split(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.abc")).write_text(GOOD)
    splits = load_dataset(str(tmp_path)).splits
    assert sum(map(len, splits.values())) == 1
