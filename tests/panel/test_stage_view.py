"""Playing from the stage and the controls, in a browser."""

import signal
import time

import pytest
from waiting import wait_for

from sideman.realtime.settings import load_settings

VIEWS = ("Stage", "Tunes", "Controls", "Hooks", "Takes", "MIDI")
CONTROLS = "a, button, input, select, textarea"
SHOWN = (
    f"[...document.querySelectorAll('{CONTROLS}')].filter(e => e.checkVisibility() && !e.disabled)"
)
# A real one would be a click of its own, if a busy machine held it up.
SECOND_CLICK = "document.querySelector('#run').dispatchEvent(new MouseEvent('click', {detail: 2}))"
COVERED = """(() => {
    const notices = document.querySelector('#notices').getBoundingClientRect();
    const isHidden = ({top, bottom}) => bottom > innerHeight || (top < notices.bottom && bottom > notices.top);
    return [...document.querySelectorAll('#pads button, #cues button')]
        .filter(e => isHidden(e.getBoundingClientRect())).map(e => e.textContent);
})()"""
OVERFLOWING = """[...document.querySelectorAll('.fitted > span')]
    .filter(e => { const text = new Range(); text.selectNodeContents(e);
        return text.getBoundingClientRect().width > e.parentElement.clientWidth + 1; })
    .map(e => e.textContent)"""


def test_it_counts_in_counts_down_each_turn_takes_cues_and_ends(panel):
    tab = panel("demo", "--chart", "Abmaj7#11 | Bbm7b5 Eb7b9#5", "--tempo", "399", "--trade", "2")
    tab.shows("#outlook", "Sideman in")
    tab.shows("#outlook", "Your turn in")
    tab.until(
        "Number(document.querySelector('#countdown').textContent)", lambda beats: 0 < beats <= 8
    )
    tab.click("#control-mute")
    tab.shows("#who", "Muted")
    tab.click("#control-mute")

    tab.press("Space")  # which is not for the button that was last clicked
    tab.shows("#who", "Ready")
    tab.shows("#chord", "–")
    tab.click("#bpm")
    tab.press("Up")
    tab.shows("#tempo", "400")
    tab.press("Enter")
    tab.key_down("3")
    tab.shows("#pads .down", "Eb7b9#5")
    tab.until("new Promise(done => setTimeout(done, 300, true))")
    tab.key_up("3")
    assert tab.js("document.querySelector('#who').textContent") == "Ready"

    tab.record("#who")
    tab.record("#chorus")
    tab.click("#run")
    tab.shows("#run", "Stop")
    tab.js(SECOND_CLICK)
    tab.has_shown("#who", "Count-in")
    tab.has_shown("#chorus", "Chorus 1")
    tab.shows("#chord", "Abmaj7#11")
    for size in ((400, 800), (1280, 720)):
        tab.resize(*size)
        assert tab.js(OVERFLOWING) == []
        tab.js("import('./notices.js').then(({notify}) => notify('a long notice '.repeat(9)))")
        assert tab.js(COVERED) == []
    tab.touch("thumb", "#control-end")  # it may yet scroll, so nothing happens until it lifts
    time.sleep(0.3)
    assert not tab.js("document.querySelector('#cues .coming')?.id")
    assert tab.js("document.querySelector('#who').textContent") in ("Sideman", "You")
    tab.key_down("1")  # once the player is quiet, the end gives way to "Ready"
    tab.lift("thumb")
    tab.has_shown("#who", "The end")
    tab.key_up("1")


def test_with_no_chart_the_pads_and_letters_set_the_chord(panel):
    tab = panel("demo", "--tempo", "300")
    tab.go_to_view("Controls")
    tab.tab_to("#control-style")
    tab.press("Down")
    style = tab.until("document.querySelector('#control-style').value", lambda name: name != "jazz")
    tab.type("jfap")
    tab.holds("#control-style", style)
    tab.go_to_view("Tunes")
    tab.click("#clear")
    tab.shows("#who", "Listening")
    tab.tab_to("#meter")
    tab.press("Up")
    tab.until("document.querySelectorAll('#beats i').length", 3)

    tab.key_down("s", "t", "h")
    tab.shows("#chord", "D")
    tab.shows("#who", "Sideman")
    tab.key_up("s", "t", "h")
    tab.point("#pads button", "E7", actions=["pointerDown"])
    tab.shows("#chord", "E7")
    tab.mouse("pointerUp")
    tab.click("#run")
    tab.shows("#outlook", "Play a chord, or press Play")
    tab.record("#who")
    tab.press("Space")
    tab.has_shown("#who", "Count-in")
    tab.shows("#clock", "Its own time")


def test_a_held_arrow_loses_no_step_and_each_save_says_how_it_went(panel, tmp_path):
    settings = tmp_path / "settings.toml"
    tab = panel("demo", "--settings", str(settings))
    tab.go_to_view("Controls")
    tab.tab_to("#control-density")
    tab.player.process.send_signal(signal.SIGSTOP)  # so that all its reports are old
    try:
        tab.key_down(*["Right"] * 15)
        tab.mentions("#outage", "not answering")
        tab.key_down(*["Right"] * 15)
    finally:
        tab.player.process.send_signal(signal.SIGCONT)
    tab.until("document.querySelector('#outage').hidden")
    tab.key_up("Right")
    tab.shows("#control-density-value", "0.80")
    tab.click("#save-settings")
    tab.mentions("#notices", "Settings saved")
    assert wait_for(lambda: load_settings(settings).controls)["density"] == pytest.approx(0.8)
    settings.write_text("not = [toml")
    tab.click("#save-settings")
    tab.mentions("#notices", "were not saved")


def test_tab_reaches_every_control_of_every_view_and_none_overflows_a_phone(panel):
    tab = panel("demo", "--tempo", "300")
    tab.resize(400, 800)
    tab.js("addEventListener('focusin', ({target}) => (target.wasFocused = true))")
    for view, last in zip(
        VIEWS,
        ("#pads", "#shelves", "#soloist-controls", "#slots", "#take-list", "#bindings"),
        strict=True,
    ):
        tab.tab_to("nav a", view)
        tab.press("Enter")
        tab.until(f"!!{tab.element(f'{last} :is({CONTROLS})')}")
        tab.tab_to("nav a", "Stage")
        tab.type("\ue004" * (tab.js(f"{SHOWN}.length") - 1))
        tab.until(f"{SHOWN}.filter(e => !e.wasFocused).map(e => e.id || e.textContent)", [])
        assert tab.js("document.documentElement.scrollWidth") <= 400
        assert tab.js("(e => e.scrollWidth - e.clientWidth)(document.querySelector('main'))") == 0
        assert tab.js("document.querySelector('#control-panic').getBoundingClientRect().top") > 0
