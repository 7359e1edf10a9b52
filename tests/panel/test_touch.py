"""Fingers on the pads, the buttons and the sliders, in a browser as narrow as a phone."""

C_MAJOR, A_MINOR = {36, 48, 52, 55}, {45, 48, 52, 57}
PAD = "#pads button"
LIT = "[...document.querySelectorAll('#pads .down')].map(e => e.textContent)"
DENSITY = "import('./state.js').then(({state}) => state.values.density)"
# `keys` has the pitches that the player says are down, and `finger` is the latest pointer.
WATCH_KEYS = """import("./notes.js").then(({onNote}) => {
    window.keys = new Set();
    onNote(({live, pitch, velocity}) => live && (velocity ? keys.add(pitch) : keys.delete(pitch)));
    addEventListener("pointerdown", ({pointerId}) => (window.finger = pointerId));
})"""
# As a system's own gesture does. WebDriver has no action for it.
CANCEL = "dispatchEvent(new PointerEvent('pointercancel', {pointerId: finger}))"


def has_down(tab, pitches, pads):
    tab.until("[...keys]", lambda keys: set(keys) == pitches)
    assert tab.js(LIT) == pads


def test_no_note_sticks_and_a_second_finger_works_the_buttons(panel):
    tab = panel("demo", "--chart", "C | Am")
    tab.resize(400, 800)
    tab.js(WATCH_KEYS)
    tab.touch("left", PAD, "C")
    tab.touch("right", PAD, "Am")
    has_down(tab, C_MAJOR | A_MINOR, ["C", "Am"])
    tab.lift("left")
    has_down(tab, A_MINOR, ["Am"])
    tab.touch("left", PAD, "Am")
    tab.lift("right")
    has_down(tab, A_MINOR, ["Am"])
    tab.slide("left", "#control-mute")
    tab.lift("left")
    has_down(tab, set(), [])

    tab.touch("left", PAD, "C")
    has_down(tab, C_MAJOR, ["C"])
    tab.js(CANCEL)
    has_down(tab, set(), [])
    tab.lift("left")

    tab.touch("left", PAD, "C")
    tab.tap("right", "#control-mute")
    tab.shows("#who", "Muted")
    tab.tap("right", "#run")
    tab.shows("#run", "Play")
    tab.tap("right", "nav a", "Controls")
    tab.shows("nav [aria-current]", "Controls")
    tab.lift("left")  # from a pad that is now hidden
    has_down(tab, set(), [])

    tab.touch("left", "#control-density")
    tab.drag("left", 48, 0)
    tab.lift("left")
    tab.until(DENSITY, lambda density: 0.7 < density < 0.9)
