"""A real Sideman, and its panel in each browser."""

from contextlib import ExitStack
from functools import cache

import pytest
from browsers import launched

from sideman.evaluate.bench.rig import started

# Before any page's own scripts: `peak()` is how loud the page is now, and `starts` has each sample's start.
AUDIO_TAP = """() => {
    const connect = AudioNode.prototype.connect;
    window.peak = () => 0;
    AudioNode.prototype.connect = function (target) {
        if (target instanceof AudioDestinationNode && this.context instanceof AudioContext) {
            const analyser = connect.call(this, new AnalyserNode(this.context, {fftSize: 8192}));
            const frames = new Float32Array(8192);
            window.peak = () => (analyser.getFloatTimeDomainData(frames), Math.max(...frames.map(Math.abs)));
        }
        return connect.call(this, target);
    };
    const start = AudioBufferSourceNode.prototype.start;
    window.starts = [];
    AudioBufferSourceNode.prototype.start = function (time) {
        window.starts.push(time);
        start.call(this, time);
    };
}"""


@pytest.fixture(scope="session")
def browser_named(tmp_path_factory):
    """Each is launched once, since that takes seconds."""
    with ExitStack() as stack:

        @cache
        def launch(name):
            browser = stack.enter_context(launched(name, tmp_path_factory.mktemp(name)))
            browser.ask("script.addPreloadScript", functionDeclaration=AUDIO_TAP)
            return browser

        yield launch


@pytest.fixture(params=["chromium", "firefox"])
def browser(request, browser_named):
    return browser_named(request.param)


@pytest.fixture
def panel(browser):
    """Starts Sideman with some arguments, and gives a tab with its `player` and `address`."""
    with ExitStack() as stack:

        def start(*arguments):
            player = stack.enter_context(started("-m", "sideman", *arguments, "--seed", "1"))
            (address,) = [line.split()[1] for line in player.lines if line.startswith("panel:")]
            tab = browser.open(address)
            tab.player, tab.address = player, address
            tab.until("document.querySelectorAll('#pads button').length", 8)
            return tab

        browser.errors.clear()
        yield start
        browser.close_tabs()
    assert not [error for error in browser.errors if " ws://" not in error]  # Firefox counts those
