import functools
import http.server
import threading
import zipfile
from dataclasses import replace

import pytest
from helpers import made_up_tunes, refusal, run

import sideman
from sideman import SidemanError
from sideman.corpus.catalogue import CORPORA
from sideman.corpus.dataset import load_dataset
from sideman.corpus.fetch import cached_path, fetch
from sideman.corpus.pop909 import read_pop909
from sideman.corpus.rebar import rebarred
from sideman.corpus.source import Source
from sideman.corpus.splits import split_tunes
from sideman.corpus.tunes import Tune
from sideman.corpus.weimar import read_weimar
from sideman.music.sheet import Note


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


@pytest.fixture
def served(tmp_path):
    (folder := tmp_path / "served").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def corpus(served, tmp_path):
    files = {"top/ABC_cleaned/a.abc": made_up_tunes()}
    zipped(served[0] / "good.zip", files | {"top/README": "not data"})
    zipped(served[0] / "changed.zip", {name: text + "%" for name, text in files.items()})
    digest = Source(zipped(tmp_path / "pinned.zip", files)).digest("*.abc")
    return replace(CORPORA["nottingham"], digest=digest)


def test_a_corpus_is_downloaded_verified_and_then_cached(corpus, served):
    folder, address = served
    path = fetch(corpus, f"{address}/good.zip")
    (folder / "good.zip").unlink()
    assert fetch(corpus, f"{address}/good.zip") == path
    assert len(load_dataset(str(path)).tunes) == 24


def test_a_damaged_cache_is_fetched_again(corpus, served):
    fetch(corpus, f"{served[1]}/good.zip").write_bytes(b"cut")
    assert zipfile.is_zipfile(fetch(corpus, f"{served[1]}/good.zip"))


@pytest.mark.parametrize(
    ("name", "complaint"), [("changed.zip", "pinned"), ("", "pinned"), ("gone.zip", "404")]
)
def test_a_bad_download_is_refused_and_leaves_nothing(name, complaint, corpus, served):
    with pytest.raises(SidemanError, match=complaint):
        fetch(corpus, f"{served[1]}/{name}")
    assert not list(cached_path(corpus).parent.iterdir())


def test_the_real_corpora_match_their_pins_and_their_splits_are_fixed(corpora, served):
    sizes = {}
    for name in CORPORA:
        (served[0] / f"{name}.zip").symlink_to((corpora / f"{name}.zip").resolve())
        assert run("data", "fetch", name, "--url", f"{served[1]}/{name}.zip").returncode == 0
        sizes[name] = [len(tunes) for tunes in load_dataset(name).splits.values()]
    assert sizes == {"weimar": [370, 40, 33], "nottingham": [830, 97, 94], "pop909": [603, 97, 81]}


def test_an_unknown_corpus_lists_the_known_ones():
    assert "weimar, nottingham, pop909" in refusal(run("data", "fetch", "mozart"))


def test_versions_of_one_tune_are_never_on_both_sides(tmp_path):
    (tmp_path / "book.abc").write_text(made_up_tunes())
    tunes = load_dataset(str(tmp_path)).tunes
    renamed = [
        Tune("copy", replace(tune.sheet, title=f"Other {n}")) for n, tune in enumerate(tunes)
    ]
    retitled = [
        Tune("again", replace(tune.sheet, title=f"THE {tune.sheet.title} (2)")) for tune in tunes
    ]
    for others in (renamed, retitled):
        splits = split_tunes(tunes + others)
        trained = {tune.sheet.notes for tune in splits["train"]}
        assert splits["validation"]
        assert not trained & {tune.sheet.notes for tune in splits["validation"] + splits["test"]}


def test_inspect_says_what_was_read_and_skipped_and_one_bad_file_ends_nothing(tmp_path):
    (folder := tmp_path / "tunes").mkdir()
    for name in ("take.MID", "sheet.mxl"):
        sideman.solo("C | F", folder / name, seed=1)
    (folder / "book.abc").write_text(
        'X:1\nT:Good\nK:C\n"C"CDEF|\nX:2\nK:C\n"Hm"C|\nX:3\nK:C\nCDEF|'
    )
    (folder / "broken.mid").write_bytes(b"MThd")
    (folder / "notes.doc").write_text("")
    said = run("data", "inspect", folder).stdout
    for line in (
        "read     take.MID",
        "read     sheet.mxl",
        "book.abc, tune 1: 'Good'",
        "tune 2: line 7: unknown chord 'Hm'",
    ):
        assert line in said
    assert (
        "it has no chords, so some in" in said
        and "broken.mid: not a readable MIDI file" in said
        and "4 tunes read" in said
    )


def test_a_zip_that_unpacks_too_far_is_skipped_unread(tmp_path):
    (skipped,) = load_dataset(
        str(zipped(tmp_path / "big.zip", {"a.abc": " " * 30_000_000}))
    ).skipped
    assert "too large" in skipped.reason


def test_weimars_swung_eighths_are_written_straight_and_its_chords_are_understood():
    beats = "onset,duration,bar,beat,signature,chord\n"
    beats += "".join(
        f"{n / 2},0.5,{n // 4},{n % 4 + 1},'4/4',{['NC', 'C79b', 'Fsus7913'][n // 4]}\n"
        for n in range(12)
    )
    rows = [
        (2.0, 0.3, 3, 1, 1, 60),
        (2.33, 0.15, 3, 1, 3, 62),
        (2.5, 0.1, 3, 2, 1, 64),
        (2.67, 0.1, 3, 2, 2, 65),
        (2.83, 0.1, 3, 2, 3, 67),
    ]
    solo = "onset,duration,division,beat,tatum,pitch,bar\n" + "".join(
        ",".join(map(str, row)) + ",1\n" for row in rows
    )
    files = {
        "mcsv_melody/A_Tune-2_FINAL.csv": solo.encode(),
        "mcsv_beat/A_Tune-2_FINAL_beattrack.csv": beats.encode(),
    }
    ((_, sheet, _),) = read_weimar(files)
    assert sheet.notes == (
        Note(96, 12, 60),
        Note(108, 12, 62),
        Note(120, 8, 64),
        Note(128, 8, 65),
        Note(136, 8, 67),
    )
    assert [chord.pitch_classes for _, chord in sheet.changes] == [
        [0, 1, 4, 7, 10],
        [0, 2, 3, 5, 7, 10],
    ]
    assert (sheet.title, sheet.tempo, sheet.pickup_bars) == ("Tune", 120, 1)


def test_a_pop_song_whose_melody_has_slipped_against_its_chords_is_dropped():
    chords = b"C:maj [0, 4, 7] 0 4 \nF#:maj [1, 6, 10] 6 4 \n" * 4
    files = {}
    for song, lead_in in (("001", b""), ("002", b"0 8\n")):
        parts = {
            "melody": lead_in + b"60 16\n66 16\n" * 4,
            "finalized_chord": chords,
            "tempo": b"90.:",
        }
        files |= {f"POP909/{song}/{name}.txt": data for name, data in parts.items()}
    kept, dropped = read_pop909(files)
    assert (kept.sheet.notes[1], kept.sheet.tempo) == (Note(96, 96, 66), 90)
    assert "moved -2 beats" in dropped.reason


@pytest.mark.parametrize(("label", "starts"), [(b"i2A4B12\n", (0, 2, 6)), (None, ())])
def test_a_pop_songs_phrases_are_read_if_they_are_there(label, starts):
    parts = {"melody": b"60 16\n", "finalized_chord": b"C:maj [0, 4, 7] 0 72\n", "tempo": b"90"}
    parts["human_label1"] = label
    (song,) = read_pop909({f"POP909/001/{name}.txt": data for name, data in parts.items() if data})
    assert song.sheet.phrase_starts == starts


def test_rebarring_keeps_each_bars_first_note_and_chord_on_its_bar_line():
    sheet = sideman.solo("C | F | G | Am", style="folk", seed=2).sheet
    for other, bars in zip(rebarred([sheet] * 3, 1), (1, 2, 2), strict=True):
        lines = other.bar_lines[:-1:bars]
        assert [change.onset for change in other.changes] == lines
        assert other.notes[0].onset == 0 and other.notes[-1].end <= other.length
