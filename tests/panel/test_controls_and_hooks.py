"""Key, intensity, feel and the bank of hooks, in a browser."""

from itertools import groupby, pairwise

from waiting import wait_for

from sideman.formats.sheets import read_sheet
from sideman.realtime.hook_files import read_slot
from sideman.realtime.settings import load_settings

INTENSITY = "document.querySelector('#control-intensity').valueAsNumber"
IS_AUTO = "document.querySelector('#control-auto-intensity').ariaPressed"
RIFF_BARS = 4  # all alike, since a busy machine may leave a note out of any one
RIFF = "X:1\nM:4/4\nL:1/8\nK:C\n" + "CCCC cccc |" * RIFF_BARS
LINE = """import("./notes.js").then(({onNote}) => {
    window.line = [];
    onNote(({part, pitch, velocity}) => part === "lead" && velocity && line.push(pitch));
})"""


def has_the_riff(pitches):
    runs = [len(list(same)) for _, same in groupby(pitches)]
    return any(min(pair) >= 4 for pair in pairwise(runs))


def test_the_keyboard_alone_sets_the_key_the_intensity_the_feel_and_a_hook(panel, tmp_path):
    settings = tmp_path / "settings.toml"
    chart = "Key: D dorian\nDm7 | G7"
    tab = panel("demo", "--chart", chart, "--tempo", "300", "--settings", str(settings))
    tab.shows("#scale", "Keeping to D dorian")
    tab.go_to_view("Controls")
    early = tab.js(INTENSITY)
    tab.until(INTENSITY, lambda later: later != early)
    tab.tab_to("#control-auto-intensity")
    tab.press("Space")
    tab.until(IS_AUTO, "false")
    tab.press("Enter")
    tab.until(IS_AUTO, "true")
    tab.press("Shift", "Tab")
    tab.press("End")
    tab.until(IS_AUTO, "false")

    tab.shows("#control-mode-help", "Choose a key first")
    tab.tab_to("#control-key")
    tab.press("Down")
    tab.shows("#control-key-help", "Keeping to C major")
    tab.press("Tab")
    tab.press("End")
    tab.shows("#control-key-help", "Keeping to C blues")
    for name in ("swing16", "expression"):
        tab.tab_to(f"#control-{name}")
        tab.press("End")
    tab.mentions("#control-swing-help", "Not used")
    tab.tab_to("#save-settings")
    tab.press("Enter")
    saved = wait_for(lambda: settings.exists() and load_settings(settings).controls)
    assert (
        saved.items()
        >= {"intensity": 1, "key": "C", "mode": "blues", "swing16": 1, "expression": 1}.items()
    )

    tab.go_to_view("Hooks")
    tab.tab_to("#slot-2")
    tab.press("Enter")
    tab.tab_to("#control-vary-hook")
    tab.press("Enter")
    tab.mentions("#notices", "Hook 2 is empty")
    tab.tab_to("#control-store-hook")
    tab.press("Enter")
    stored = wait_for(lambda: read_slot(2))
    tab.until("document.querySelectorAll('#slot-2 .picture i').length", len(stored.notes))
    tab.tab_to("#clear-hook")
    tab.press("Enter")
    tab.mentions("#slot-2", "Empty")
    assert tab.js("document.activeElement.id") == "slot-2"

    (riff := tmp_path / "riff.abc").write_text(RIFF)
    tab.choose_files("#hook-file", riff)
    tab.mentions("#slot-2", "C4 C4 C4 C4 C5 C5 C5 C5")
    tab.js(LINE)
    tab.tab_to("#control-play-hook")
    tab.press("Space")
    tab.until("line", has_the_riff)
    (chords := tmp_path / "chords.txt").write_text("C | F")
    tab.choose_files("#hook-file", chords)
    tab.mentions("#notices", "Cannot load chords.txt: there is no melody")

    tab.tab_to("#download-hook")
    tab.press("Enter")
    clip = tab.browser.downloaded("hook-2.mid")
    bar = [60, 60, 60, 60, 72, 72, 72, 72]
    assert [note.pitch for note in read_sheet(clip).notes] == bar * RIFF_BARS
