"""Typing, keeping and playing tunes, in a browser."""

from waiting import wait_for

from sideman.formats.sheets import read_sheet
from sideman.panel import drafts
from sideman.realtime.takes_folder import takes_folder
from sideman.songbook import Songbook

SELECTED = "(e => e.value.slice(e.selectionStart, e.selectionEnd))(document.querySelector('#text'))"
COUNT_SOCKETS = (
    "(window.sockets = 0, WebSocket = class extends WebSocket { count = ++sockets; }, 0)"
)
SOON_OVER = ("demo", "--chart", "C", "--arrangement", "tacet", "--tempo", "400")
CHART = "Title: <b>x</b>\nTempo: 360\nAbmaj7#11 | Eb"


def retype(tab, text):
    tab.click("#text")
    tab.press("Control", "a")
    tab.type(text)


def test_a_typed_chart_is_checked_played_saved_and_recorded_as_text(panel, tmp_path):
    tab = panel("demo", "--chart", "C | F")
    tab.go_to_view("Tunes")
    retype(tab, "Title: Hx\n" + "\n" * 30 + "Eb | Hx | F")
    tab.press("Control", "Home")
    tab.press("Control", "Enter")
    tab.mentions("#fault", "line 32")
    assert tab.js(SELECTED) == "Hx"
    assert tab.js(
        "(e => [e.selectionStart > 30, e.scrollTop > 0])(document.querySelector('#text'))"
    ) == [True, True]

    retype(tab, f"{CHART}7")
    tab.press("Backspace")
    tab.holds("#text", CHART)
    tab.press("Control", "s")
    tab.mentions("#notices", "Saved <b>x</b>")
    tab.mentions("#shelves", "<b>x</b>")
    tab.click("#put-on-stage")
    tab.shows("#title", "<b>x</b>")
    tab.shows("#tempo", "360")
    tab.shows("#grid [aria-current] .fitted", "Abmaj7#11")
    assert tab.js("document.querySelectorAll('b').length") == 0

    tab.click("#bpm")
    tab.press("Control", "a")
    tab.type("340\n")
    tab.go_to_view("Tunes")
    tab.holds("#text", CHART.replace("360", "340"))
    tab.click("#higher")
    tab.until("document.querySelector('#text').value", lambda text: "| Amaj7#11 | E |" in text)
    tab.click("#save")
    tab.click("#agree")
    tab.mentions("#shelves", "340 BPM")
    songbook = tmp_path / "xdg_data_home/sideman/songbook"
    assert Songbook(songbook).find("<b>x</b>").changes[0].chord.symbol == "Amaj7#11"

    (take,) = wait_for(lambda: list(takes_folder().glob("*.mid")))
    wait_for(lambda: b"<b>x</b>" in take.read_bytes())  # it is saved at each bar line
    tab.go_to_view("Takes")
    tab.mentions("#take-list", "<b>x</b>")
    tab.click("#take-list button", "MusicXML")
    download = tab.browser.downloaded(f"{take.stem}.musicxml")
    assert read_sheet(download).title == "<b>x</b>"


def test_typed_text_outlives_a_reload_a_click_another_tab_and_a_restart(panel, browser):
    tab = panel(*SOON_OVER)
    tab.go_to_view("Tunes")
    retype(tab, "Title: On\nDm7 | G")
    tab.until("document.querySelector('#editor-state').ariaBusy", "false")
    tab.js("(fetch = () => new Promise(() => {}), 0)")  # the next key is still on its way
    tab.js("addEventListener('beforeunload', e => e.stopImmediatePropagation(), true)")
    tab.press("Up")
    tab.press("End")
    tab.type("e")
    tab.reload()
    tab.holds("#text", "Title: One\nDm7 | G")
    tab.until("document.querySelector('#editor-state').ariaBusy", "false")
    assert [draft["label"] for draft in drafts.answer({"do": "list"})["drafts"]] == ["One"]
    tab.click("#text")
    tab.type("7")

    other = browser.open(f"{tab.address}#tunes")
    other.mentions("#shelves", "One")
    other.click("#shelves button", "Jig")
    other.until("document.querySelector('#text').value", lambda text: "6/8" in text)
    other.click("#put-on-stage")
    other.shows("#title", "Jig")
    tab.show()
    tab.holds("#text", "Title: One\nDm7 | G7")
    tab.click("#clear")
    tab.shows("#title", "No chart")
    tab.go_to_view("Tunes")
    tab.click("#new-tune")
    tab.type("Two")
    tab.shows("#editor-state[aria-busy=false]", "kept as a draft")
    tab.player.process.terminate()
    tab.mentions("#outage", "Sideman has stopped")
    tab.js(COUNT_SOCKETS)

    again = panel(*SOON_OVER)
    again.go_to_view("Tunes")
    again.click("#shelves button", "One")
    again.holds("#text", "Title: One\nDm7 | G7")
    again.click("#shelves button", "Two")
    again.holds("#text", "Title: Two\n")
    assert again.js("document.querySelectorAll('[aria-label^=Discard]').length") == 2
    assert tab.js("sockets") == 0  # or Firefox would keep the new page waiting


def test_files_links_and_set_lists_reach_the_stage_by_keyboard_alone(panel, tmp_path):
    tab = panel(*SOON_OVER)
    tab.tab_to("nav a", "Tunes")
    tab.press("Enter")
    (book := tmp_path / "book.abc").write_text(
        'X:1\nT:Uno\nK:C\n"C"C8|\n\nX:2\nT:Due\nK:G\n"G"G8|\n'
    )
    tab.choose_files("#file", book)
    tab.mentions("#notices", "Added 2 of 2 tunes")

    link = "irealbook://Linked=Trad=Medium Swing=F=n=[T44F7   |Bb7   Z"
    tab.tab_to("#search")
    tab.type(link)
    for key in "ax":
        tab.press("Control", key)
    tab.tab_to("#text")
    tab.press("Control", "v")
    tab.until(
        "document.querySelector('#text').value",
        lambda text: "Linked" in text and "| F7 | Bb7 |" in text,
    )

    tab.tab_to("#new-setlist")
    tab.press("Enter")
    tab.type("Friday")
    tab.tab_to("[aria-label='Add Due']")
    tab.press("Enter")
    tab.tab_to("#text")
    tab.press("Control", "End")
    tab.type("Uno in D")
    tab.press("Control", "s")
    tab.mentions("#shelves", "Friday")
    tab.tab_to("#put-on-stage")
    tab.press("Space")
    tab.shows("#set-place", "1 of 2, then Uno")
    tab.tab_to("#control-next")
    tab.press("Enter")
    tab.shows("#title", "Uno")
    tab.shows("#grid .fitted", "D")
