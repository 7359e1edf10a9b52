"""What the panel's server does with tunes, drafts and takes, without a browser."""

import http.client
import json
from base64 import b64encode
from contextlib import suppress
from urllib.parse import urlsplit

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from waiting import PATIENCE, wait_for
from websockets.sync.client import connect

import sideman
from sideman.evaluate.bench.rig import started
from sideman.panel import drafts
from sideman.panel.calls import Calls
from sideman.panel.packing import pack, unpack
from sideman.panel.tune_text import sheet_of, text_of
from sideman.realtime.takes_folder import takes_folder
from sideman.songbook import Songbook
from sideman.sound.choices import Choices, load_choices

DRAFT = "tune-0123abcd"


@pytest.fixture
def book(tmp_path):
    (folder := tmp_path / "inside" / "book").mkdir(parents=True)
    return folder


def answer(book, told=None, **call):
    return Calls({"songbook": str(book)}, ([] if told is None else told).append).answer(call)


def save(book, text, kind="tune", replace=False):
    return answer(book, do="save", kind=kind, text=text, replace=replace)


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "title", ["../up", "/etc/x", "..", "a/../../b", "..\\up", "C:x", "NUL", "~/x", "x" * 999]
)
def test_no_title_saves_a_tune_or_a_set_list_outside_the_songbook(title, book, tmp_path):
    assert "error" not in save(book, f"Title: {title}\nC | F")
    assert "error" not in save(book, f"# {title}\nLow Tide", "setlist")
    assert len(files_in(book)) >= 2 and files_in(tmp_path) == files_in(book)


@pytest.mark.parametrize("kind", ["tune", "setlist"])
def test_saving_asks_before_replacing_and_never_writes_through_a_link(kind, book, tmp_path):
    old, new = {
        "tune": ("Title: A\nC", "Title: A\nF"),
        "setlist": ("# A\nLow Tide", "# A\nPorch Light"),
    }[kind]
    (outside := tmp_path / "outside.txt").write_text(old)
    (book / "setlists").mkdir()
    (book / {"tune": "A.txt", "setlist": "setlists/A.txt"}[kind]).symlink_to(outside)
    assert save(book, new, kind)["wouldReplace"]
    assert save(book, new, kind, replace=True) == {"name": "A"}
    assert answer(book, do="open", kind=kind, name="A") == {"text": new}
    assert outside.read_text() == old


def test_text_that_names_a_file_is_not_read_as_that_file(book, tmp_path):
    (chart := tmp_path / "chart.txt").write_text("Title: Elsewhere\nC | F")
    assert "error" in save(book, str(chart))
    assert "error" in answer(book, do="open", kind="setlist", name=str(chart.with_suffix("")))
    assert "error" in answer(book, do="download", name=str(chart), suffix=".mid", style="")


def test_a_new_comment_is_saved_though_the_music_is_the_same(book):
    save(book, "Title: A\nC | F")
    save(book, "Title: A\nC | F\n# softly", replace=True)
    assert answer(book, do="open", kind="tune", name="A")["text"].endswith("# softly")


@pytest.mark.parametrize("title", [entry.title for entry in Songbook().entries if entry.is_shipped])
def test_every_shipped_tune_is_the_same_after_the_editor_the_stage_and_a_save(title, book):
    sheet, told = Songbook(book).find(title), []
    text = answer(book, do="open", kind="tune", name=title)["text"]
    answer(book, told, do="stage", kind="tune", text=text)
    (tune,) = unpack(told[0]["packed_tunes"])
    assert tune.sheet == sheet == sheet_of(text_of(sheet))
    assert [chord.symbol for _, chord in tune.sheet.changes] == [
        chord.symbol for _, chord in sheet.changes
    ]
    for _ in range(2):
        assert save(book, text, replace=True) == {"name": title}
        assert answer(book, do="open", kind="tune", name=title)["text"] == text
    assert Songbook(book).find(title) == sheet


@pytest.mark.parametrize(
    ("kind", "text", "line"),
    [
        ("setlist", "# Gig\nLow Tide\nNo Such Tune", 3),
        ("tune", 'Style: folk\nX:1\nK:C\n"C"C4|\nM:0/0\nC4|', 5),
    ],
)
def test_a_fault_in_a_set_list_or_in_abc_is_placed_on_its_line(kind, text, line, book):
    assert answer(book, do="stage", kind=kind, text=text)["place"]["line"] == line


@pytest.mark.parametrize("suffix", [".mid", ".musicxml", ".abc"])
def test_a_dropped_file_opens_with_its_melody(suffix, book, tmp_path):
    solo = sideman.solo(
        "C | G7", path := tmp_path / f"tune{suffix}", style="folk", seed=1, feel="straight"
    )
    data = b64encode(path.read_bytes()).decode()
    text = answer(book, do="take in", name=path.name, data=data, keep=False)["text"]
    assert [note.pitch for note in sheet_of(text).notes] == [
        note.pitch for note in solo.sheet.notes
    ]


@settings(max_examples=40)
@given(
    st.lists(
        st.sampled_from(
            [
                "Title: a",
                "Tempo: x",
                "Tempo: 90",
                "X:1",
                "K:C",
                '"C"C4|',
                "C | F",
                "# a",
                "Arrangement: z",
                "\ud800",
                "\0",
                "",
            ]
        )
    )
)
def test_any_text_is_played_or_refused_in_one_line(lines):
    for kind in ("tune", "setlist"):
        reply = answer("", do="stage", kind=kind, text="\n".join(lines))
        assert "remarks" in reply or "\n" not in reply["error"]


def test_a_draft_that_another_tab_has_changed_is_not_discarded():
    drafts.answer({"do": "keep", "name": DRAFT, "text": "C | F | G"})
    drafts.answer({"do": "discard", "name": DRAFT, "text": "C | F"})
    assert drafts.answer({"do": "open", "name": DRAFT}) == {"text": "C | F | G"}
    assert "error" in drafts.answer({"do": "keep", "name": "../x", "text": "C"})


def test_takes_are_listed_even_if_damaged_and_download_as_sound(book):
    takes_folder().mkdir(parents=True)
    (takes_folder() / "bad.mid").write_bytes(b"?")
    sideman.solo("Title: Good\nC | F", takes_folder() / "good.mid", tempo=240, seed=1)
    listed = {
        take["name"]: (take["title"], take["seconds"])
        for take in answer(book, do="takes", pages=1)["takes"]
    }
    assert listed == {"bad.mid": ("", 0), "good.mid": ("Good", pytest.approx(2, abs=0.1))}
    assert "error" in answer(book, do="hear", name="bad.mid")
    assert answer(book, do="download", name="good.mid", suffix=".wav", style="pop")[8:12] == b"WAVE"


def test_one_choice_of_sound_leaves_the_others_as_they_are(book):
    for changes in ({"levels": {"bass": 0}}, {"lead": "Flute"}, {"levels": {"drums": 2}}):
        assert answer(book, do="choose sounds", changes=changes) == {}
    assert "error" in answer(book, do="choose sounds", changes={"soundfont": "absent.sf2"})
    assert load_choices() == Choices(lead="Flute", levels={"bass": 0, "drums": 2})


def test_the_server_answers_only_its_own_page_and_the_music_outlives_it():
    options = "--tempo", "400", "--chart", "Title: Mine\nC | F", "--seed", "1"
    with started("-m", "sideman", "demo", *options) as demo:
        address = urlsplit(demo.lines[0].split()[1])

        def status(path, method="GET", body=None, **headers):
            connection = http.client.HTTPConnection(
                address.hostname, address.port, timeout=PATIENCE
            )
            connection.request(method, path, body, headers)
            return connection.getresponse().status

        assert (address.hostname, status("/")) == ("127.0.0.1", 200)
        assert status("/", Host=f"example.test:{address.port}") == 403
        for method, path in (("GET", "/socket"), ("POST", "/call"), ("POST", "/drafts")):
            assert status(path, method, Origin="http://example.test") == 403
        assert {status(path) for path in ("/../server.py", "/%2e%2e/server.py", "/..")} == {404}
        assert status("/call", "POST", "not JSON") == 400

        with connect(f"ws://{address.netloc}/socket", proxy=None) as page:
            page.send(json.dumps({"do": "load", "packed_tunes": pack([])}))  # only the server may
            page.send(json.dumps({"do": "tempo", "value": 390}))
            state = {}
            while state.get("status", {}).get("tempo") != 390 or "set" not in state:
                state |= json.loads(page.recv(PATIENCE)).get("state", {})
            assert state["set"]["titles"] == ["Mine"]

        for child in psutil.Process(demo.process.pid).children(recursive=True):
            with suppress(psutil.Error):  # on Windows, each Python is a launcher and its child
                if "sideman.panel" in child.cmdline():
                    child.kill()
        seen = len(demo.lines)
        wait_for(lambda: len(demo.lines) > seen + 1)
