"""Stock Chromium and Firefox, driven over WebDriver BiDi with real key presses and pointer events."""

import itertools
import json
import os
import re
import shutil
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest
from waiting import PATIENCE, wait_for
from websockets.sync.client import connect

KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "Escape": "\ue00c",
    "Space": " ",
    "End": "\ue010",
    "Home": "\ue011",
    "Left": "\ue012",
    "Up": "\ue013",
    "Right": "\ue014",
    "Down": "\ue015",
}
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# ChromeDriver would add these, and a hidden tab would then be treated as no user's is.
CHROMIUM_UNWANTED = [
    "disable-backgrounding-occluded-windows",
    "disable-background-timer-throttling",
]
STEPS = 6  # in a drag
IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


class BrowserError(Exception):
    pass


@contextmanager
def _running(command, announcement, **environment):
    """Gives the process, and what it announces. It and its children are ended afterwards."""
    process = psutil.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | environment,
    )
    try:
        found = next(filter(None, (re.search(announcement, line) for line in process.stdout)))
        threading.Thread(target=process.stdout.read, daemon=True).start()
        yield process, found[1]
    finally:
        for each in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


def _chromium(stack, folder):
    if not (program := shutil.which("chromium")) or not shutil.which("chromedriver"):
        pytest.skip("needs chromium and chromedriver")
    process, port = stack.enter_context(
        _running(["chromedriver", "--port=0"], r"successfully on port (\d+)")
    )
    flags = [*CHROMIUM_FLAGS, f"--user-data-dir={folder}/profile"]
    options = {
        "binary": program,
        "args": [*flags, "--no-sandbox"] if IS_ROOT else flags,
        "excludeSwitches": CHROMIUM_UNWANTED,
        "prefs": {"download.default_directory": f"{folder}/downloads"},
    }
    wanted = {
        "capabilities": {"alwaysMatch": {"webSocketUrl": True, "goog:chromeOptions": options}}
    }
    request = Request(f"http://127.0.0.1:{port}/session", json.dumps(wanted).encode())
    with build_opener(ProxyHandler({})).open(request) as reply:
        return process, json.load(reply)["value"]["capabilities"]["webSocketUrl"]


def _silent_sound_card(stack, folder):
    """Firefox runs no audio without a device. Gives the address of a private PulseAudio with a dummy one."""
    modules = [
        "module-null-sink",
        f"module-native-protocol-unix socket={folder}/sound auth-anonymous=1",
    ]
    command = [
        "pulseaudio",
        "-n",
        "--exit-idle-time=-1",
        "--use-pid-file=no",
        "--log-level=info",
        "--log-target=stderr",
    ]
    command += [f"--load={module}" for module in modules]
    stack.enter_context(
        _running(
            command,
            "(Daemon startup complete)",
            HOME=str(folder),
            XDG_RUNTIME_DIR=str(folder),
            LC_ALL="C",
        )
    )
    return f"unix:{folder}/sound"


def _firefox(stack, folder):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox")
    if not shutil.which("pulseaudio"):
        pytest.skip("needs pulseaudio, for Firefox's sound")
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": f"{folder}/downloads",
        "browser.download.alwaysOpenPanel": False,  # it would take the keys, at some later moment
    }
    (profile := folder / "profile").mkdir()
    lines = [
        f"user_pref({json.dumps(name)}, {json.dumps(value)});"
        for name, value in preferences.items()
    ]
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--profile", str(profile), "--remote-debugging-port", "0"]
    sound = _silent_sound_card(stack, folder)
    process, address = stack.enter_context(
        _running(command, r"BiDi listening on (\S+)", PULSE_SERVER=sound, HOME=str(folder))
    )
    return process, f"{address}/session"


@contextmanager
def launched(name, folder):
    with ExitStack() as stack:
        process, address = {"chromium": _chromium, "firefox": _firefox}[name](stack, folder)
        socket = stack.enter_context(
            connect(address, max_size=None, ping_interval=None, proxy=None)
        )
        browser = Browser(name, process, socket, folder / "downloads")
        if name == "firefox":
            browser.ask("session.new", capabilities={})
        browser.ask("session.subscribe", events=["log.entryAdded"])
        yield browser


class Browser:
    def __init__(self, name, process, socket, downloads):
        self.name, self._downloads = name, downloads
        self.errors = []  # that any page's scripts have thrown
        self.tabs = []
        self._process, self._socket, self._numbers = process, socket, itertools.count(1)

    def ask(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(PATIENCE))).get("id") != number:
            if reply.get("params", {}).get("type") == "javascript":
                self.errors.append(reply["params"]["text"])
        if reply["type"] == "error":
            raise BrowserError(f"{method}: {reply['message']}")
        return reply["result"]

    def open(self, address, size=(1280, 720)):
        tab = Tab(self, self.ask("browsingContext.create", type="tab")["context"])
        self.tabs.append(tab)
        tab.resize(*size)
        tab.go(address)
        return tab

    def downloaded(self, name):
        """The file, once it is whole. Until then it has other names, and an empty one keeps its place."""
        path = self._downloads / name

        def is_whole():
            with suppress(FileNotFoundError):
                return path.stat().st_size

        wait_for(is_whole)
        return path

    def close_tabs(self):
        for tab in list(self.tabs):
            tab.close()

    @contextmanager
    def frozen(self):
        processes = [self._process, *self._process.children(recursive=True)]
        try:
            for each in processes:
                with suppress(psutil.NoSuchProcess):
                    each.suspend()
            yield
        finally:
            for each in processes:
                with suppress(psutil.NoSuchProcess):
                    each.resume()


class Tab:
    """A target is a CSS selector, or a selector and the text that the element starts with."""

    def __init__(self, browser, context):
        self.browser, self._context = browser, context

    def _ask(self, method, **params):
        return self.browser.ask(method, context=self._context, **params)

    def go(self, address):
        self._ask("browsingContext.navigate", url=address, wait="complete")

    def reload(self):
        self._ask("browsingContext.reload", wait="complete")

    def show(self):
        self._ask("browsingContext.activate")

    def close(self):
        self.browser.tabs.remove(self)
        self._ask("browsingContext.close")

    def resize(self, width, height):
        self._ask("browsingContext.setViewport", viewport={"width": width, "height": height})

    def screenshot(self, origin="viewport"):
        """A PNG file, in base 64."""
        return self._ask("browsingContext.captureScreenshot", origin=origin)["data"]

    # Looking

    def _evaluate(self, expression):
        target = {"context": self._context}
        reply = self.browser.ask(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        if reply["type"] != "success":
            raise BrowserError(reply["exceptionDetails"]["text"])
        return reply["result"]

    def js(self, expression):
        reply = self._evaluate(f"(async () => JSON.stringify(await ({expression}) ?? null))()")
        return json.loads(reply["value"])

    def until(self, expression, wanted=bool):
        """Waits until the expression's value is `wanted`, or passes that test."""
        deadline = time.monotonic() + PATIENCE
        while True:
            value = self.js(expression)
            if wanted(value) if callable(wanted) else value == wanted:
                return value
            assert time.monotonic() < deadline, f"{expression} is {value!r}, not {wanted!r}"
            time.sleep(0.04)

    @staticmethod
    def element(selector, text=""):
        """As an expression: the first that matches and is shown."""
        every = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return f"{every}.find(e => e.checkVisibility({{visibilityProperty: true}}) && e.textContent.startsWith({json.dumps(text)}))"

    def shows(self, selector, text):
        self.until(f"{self.element(selector)}?.textContent", text)

    def holds(self, selector, value):
        self.until(f"{self.element(selector)}?.value", value)

    def mentions(self, selector, text):
        self.until(f"{self.element(selector)}?.textContent ?? ''", lambda shown: text in shown)

    def record(self, selector):
        """Keeps each text that the element has from now on, since a look could miss a brief one."""
        self.js(
            f"""(e => {{
                e.shown = [];
                new MutationObserver(() => e.shown.push(e.textContent)).observe(e, {{childList: true}});
            }})(document.querySelector({json.dumps(selector)}))"""
        )

    def has_shown(self, selector, text):
        self.until(
            f"document.querySelector({json.dumps(selector)}).shown", lambda texts: text in texts
        )

    # Doing

    def _move_to(self, *target):
        """As an action, once the target is there to be pressed."""
        x, y = self.until(
            f"""(e => {{
                if (!e || e.disabled) return null;
                e.scrollIntoView({{block: "nearest"}});
                const box = e.getBoundingClientRect();
                const middle = [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
                return e.contains(document.elementFromPoint(...middle)) && middle;
            }})({self.element(*target)})"""
        )
        return {"type": "pointerMove", "x": x, "y": y}

    def _pointer(self, kind, name, actions):
        buttons = [
            {"type": each, "button": 0} if isinstance(each, str) else each for each in actions
        ]
        device = {"type": "pointer", "id": name, "parameters": {"pointerType": kind}}
        self._ask("input.performActions", actions=[device | {"actions": buttons}])

    def point(self, *target, actions):
        self.mouse(self._move_to(*target), *actions)

    def mouse(self, *actions):
        self._pointer("mouse", "mouse", actions)

    def touch(self, finger, *target):
        self._pointer("touch", finger, [self._move_to(*target), "pointerDown"])

    def drag(self, finger, across, down):
        """By so many pixels, in steps as a finger does."""
        step = {
            "type": "pointerMove",
            "origin": "pointer",
            "x": across // STEPS,
            "y": down // STEPS,
        }
        self._pointer("touch", finger, [step] * STEPS)

    def slide(self, finger, *target):
        self._pointer("touch", finger, [self._move_to(*target)])

    def lift(self, finger):
        self._pointer("touch", finger, ["pointerUp"])

    def tap(self, finger, *target):
        self._pointer("touch", finger, [self._move_to(*target), "pointerDown", "pointerUp"])

    def click(self, *target):
        self.point(*target, actions=["pointerDown", "pointerUp"])

    def _keys(self, moves):
        actions = [{"type": move, "value": KEYS.get(key, key)} for move, key in moves]
        self._ask(
            "input.performActions", actions=[{"type": "key", "id": "keyboard", "actions": actions}]
        )

    def key_down(self, *keys):
        self._keys(("keyDown", key) for key in keys)

    def key_up(self, *keys):
        self._keys(("keyUp", key) for key in keys)

    def press(self, *together):
        self._keys(
            [
                *(("keyDown", key) for key in together),
                *(("keyUp", key) for key in reversed(together)),
            ]
        )

    def type(self, text):
        keys = ["Enter" if each == "\n" else each for each in text]
        self._keys((move, key) for key in keys for move in ("keyDown", "keyUp"))

    def tab_to(self, *target):
        """By the keyboard alone: forwards or backwards, whichever way it lies."""
        self.until(f"!!{self.element(*target)}")
        for _ in range(100):
            way = self.js(
                f"document.activeElement.compareDocumentPosition({self.element(*target)})"
            )
            if not way:
                return
            is_before = way & 2  # Node.DOCUMENT_POSITION_PRECEDING
            self.press(*(["Shift", "Tab"] if is_before else ["Tab"]))
        raise AssertionError(f"Tab never reaches {target}")

    def go_to_view(self, name):
        self.click("nav a", name)
        self.shows("nav [aria-current]", name)

    def choose_files(self, selector, *paths):
        node = self._evaluate(f"document.querySelector({json.dumps(selector)})")
        self._ask(
            "input.setFiles", element={"sharedId": node["sharedId"]}, files=list(map(str, paths))
        )
