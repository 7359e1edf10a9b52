"""The page's sound, measured at its output."""

import json
import signal
import time

import numpy as np
from waiting import wait_for

from sideman.sound.choices import Choices, load_choices
from sideman.sound.inflection import Inflection
from sideman.sound.mixing import SoundedNote, mix
from sideman.sound.synthesis import RATE

WINDOW = RATE // 20  # frames
MOST_AT_ONCE = 12  # samples that the soloist and the band ever start together
NOTES = [("lead", 67), ("comping", 60), ("bass", 38), ("drums", 51)]
OFFLINE = """(async (note) => {
    const { Sampler, unpackInstrument } = await import("./sound/sampler.js");
    const { call } = await import("./link.js");
    const context = new OfflineAudioContext(2, 2 * RATE, RATE);
    const sampler = new Sampler(context);
    sampler.addRoom(await call({ do: "room", rate: RATE }));
    sampler.instruments[note.part] = unpackInstrument(await call({ do: "instrument", part: note.part, style: "jazz" }), RATE);
    sampler.play(note, 0);
    const left = (await context.startRendering()).getChannelData(0);
    const power = (_, at) => left.subarray(at * WINDOW, (at + 1) * WINDOW).reduce((sum, x) => sum + x * x, 0) / WINDOW;
    return Array.from({ length: left.length / WINDOW }, power);
})""".replace("RATE", str(RATE)).replace("WINDOW", str(WINDOW))
WATCH_BENDS = """(() => {
    const start = AudioBufferSourceNode.prototype.start;
    window.bends = [];
    AudioBufferSourceNode.prototype.start = function (time) {
        this.detune.setTargetAtTime = (cents) => bends.push(cents);
        start.call(this, time);
    };
})()"""

# A note that reaches the page late is left out. With its clock stopped, none is late.
STOP_THE_CLOCK = "(now => (performance.now = () => now))(performance.now())()"
WATCH_PEAKS = "(window.peaks = [], setInterval(() => peaks.push(peak()), 20))"


def is_silent(peak):
    return peak < 0.001


def is_heard(peak):
    return 0.02 < peak < 1


def has_been_heard(peaks):
    return any(map(is_heard, peaks))


def with_instruments(tab):
    tab.until("document.body.dataset.instruments", "loaded")
    return tab


def test_the_page_plays_each_part_as_a_wav_file_has_it(panel):
    tab = panel("demo", "--tempo", "40")
    plain = [SoundedNote(part, pitch, 70, 0.5, 1.25) for part, pitch in NOTES]
    inflections = (Inflection(0.1, "cents", -200), Inflection(0.3, "gain", 0.4))
    for note in [*plain, plain[1]._replace(inflections=inflections)]:
        page = np.array(tab.js(f"{OFFLINE}({json.dumps(note._asdict())})"))
        left = mix([note], "jazz", Choices())[0, : 2 * RATE]
        file = (left.reshape(-1, WINDOW) ** 2).mean(axis=1)
        audible = file > file.max() / 1000
        difference = 10 * np.log10(page[audible] / file[audible])
        assert page[:10].max() < 1e-10
        assert 0 < np.median(difference) < 5, note  # the page's limiter adds a few decibels
        assert np.abs(difference - np.median(difference)).mean() < 1, note


def test_the_first_pad_sounds_shared_notes_last_and_a_panic_ends_them(panel):
    tab = with_instruments(
        panel("demo", "--chart", "C | Am", "--arrangement", "tacet", "--tempo", "400")
    )
    tab.shows("#who", "Ready")
    tab.shows("#sound", "Click for sound")
    tab.js(
        "import('./notes.js').then(({onNote}) => onNote((note) => note.live && !note.velocity && (window.ended ??= []).push(note.pitch)))"
    )
    tab.js(STOP_THE_CLOCK)
    tab.js(WATCH_PEAKS)
    tab.key_down("1")
    tab.until("starts.length")
    tab.until("peaks", has_been_heard)
    tab.shows("#sound", "Sound on")
    tab.key_down("2")
    tab.key_up("1")
    tab.until("window.ended", [36, 55])  # C's bass and its G; A minor still has the C and the E
    tab.click("#control-panic")
    tab.until("document.querySelectorAll('#pads .down').length", 0)
    tab.until("peak()", is_silent)
    tab.key_up("2")


def test_one_tab_sounds_even_hidden_and_a_hold_up_neither_drones_nor_bursts(panel, browser):
    tab = with_instruments(panel("demo", "--tempo", "240"))
    tab.click("#title")
    tab.until("peak()", is_heard)
    other = browser.open(tab.address)
    other.shows("#sound", "Sound in another tab")
    tab.until("document.hidden")
    tab.js("starts = []")
    tab.until("starts.length > 10")
    other.click("#sound")
    other.until("peak()", is_heard)
    tab.until("peak()", is_silent)

    tab.player.process.send_signal(signal.SIGSTOP)
    try:
        other.mentions("#outage", "not answering")
        other.until("peak()", is_silent)
        other.js("starts = []")
    finally:
        tab.player.process.send_signal(signal.SIGCONT)
    assert comes_back_without_a_burst(other)

    other.js("starts = []")
    with browser.frozen():
        time.sleep(1.5)
    assert comes_back_without_a_burst(other)


def comes_back_without_a_burst(tab):
    starts = np.sort(tab.until("starts.length > 24 && starts"))
    tab.until("document.querySelector('#outage').hidden")
    return (starts[MOST_AT_ONCE:] - starts[:-MOST_AT_ONCE]).min() > 0.02


def test_a_take_is_heard_on_the_chosen_lead_and_a_missing_one_is_a_notice(panel, tmp_path):
    tab = panel(
        "demo", "--chart", "C | F", "--arrangement", "solo", "--style", "folk", "--tempo", "300"
    )
    tab.shows("#who", "Ready")
    tab.go_to_view("Controls")
    tab.mentions("#lead", "Piano")
    tab.tab_to("#lead")
    tab.press("End")
    tab.tab_to("#level-bass")
    tab.press("Home")
    wait_for(lambda: load_choices() == Choices(lead="Piano", levels={"bass": 0}))
    tab.go_to_view("Takes")
    tab.until("peak()", is_silent)
    tab.js(WATCH_PEAKS)
    tab.click("#take-list button", "Hear")
    tab.until("peaks", has_been_heard)
    tab.until("document.querySelector('#hearing').hidden")  # which moves the buttons
    tab.player.process.send_signal(signal.SIGSTOP)  # so that it cannot save the take again
    try:
        tab.mentions("#outage", "not answering")
        (take,) = (tmp_path / "xdg_data_home/sideman/takes").glob("*.mid")
        take.unlink()
        tab.click("#take-list button", "WAV")
        tab.mentions("#notices", "is no longer there")
    finally:
        tab.player.process.send_signal(signal.SIGCONT)


def test_a_live_scoop_bends_the_sample_that_is_sounding(panel):
    tab = panel("demo", "--expression", "1", "--density", "0.2", "--style", "folk")
    with_instruments(tab).js(WATCH_BENDS)
    tab.click("#title")
    tab.until("bends", lambda cents: any(-100 <= each < -30 for each in cents))
