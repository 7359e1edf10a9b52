"""Putting a live performance together: the engine, its ports, its companions and the panel."""

import threading
import webbrowser
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sideman.api.loading import controls_for
from sideman.api.options import SongOptions
from sideman.errors import SidemanError
from sideman.panel.bridge import Bridge
from sideman.panel.process import PanelProcess
from sideman.realtime.companions.collector import Collector
from sideman.realtime.companions.companion import Companion
from sideman.realtime.companions.hook_saver import HookSaver
from sideman.realtime.companions.model_worker import ModelWorker
from sideman.realtime.companions.pauser import Pauser
from sideman.realtime.companions.port_watcher import PortWatcher
from sideman.realtime.companions.prefetcher import AnswerPrefetcher
from sideman.realtime.companions.recorder import Recorder
from sideman.realtime.companions.settings_saver import SettingsSaver
from sideman.realtime.companions.status_line import StatusLine
from sideman.realtime.engine.engine import Engine
from sideman.realtime.engine.setup import Setup
from sideman.realtime.engine.view import EngineView
from sideman.realtime.loop import Loop
from sideman.realtime.midi.ports import Ports, Side
from sideman.realtime.on_stage import on_stage
from sideman.realtime.settings import Settings, load_settings, settings_path


class Session(NamedTuple):
    """What surrounds the music."""

    ports: Mapping[Side, str | None]  # None is a virtual port
    controller: str | None
    take: Path | None
    settings: str | Path | None
    panel: bool
    stop: threading.Event | None
    name: str | None = None  # for the virtual ports


def perform(setup: Setup, options: SongOptions, kind: type, session: Session) -> Path | None:
    """Play until stopped. `kind` is the set of options that the job takes. Gives the take's path."""
    settings = settings_path(session.settings)
    saved = load_settings(settings)
    with ExitStack() as stack:
        # The panel's process starts first, so that it loads while the models do.
        panel = stack.enter_context(closing(PanelProcess())) if session.panel else None
        controls, model_worker = (
            controls_for(options, saved.controls, kind, setup.set_list),
            ModelWorker(),
        )
        engine = Engine(controls, replace(setup, learnt=saved.bindings), model_worker.take)
        view, ports = engine.view, stack.enter_context(closing(Ports(session.name)))
        remarks = _open_ports(ports, session.ports, saved)
        if session.controller:
            ports.open_controller(session.controller)
        recorder, pauser = Recorder(view, session.take), Pauser()
        watcher, saver = PortWatcher(ports), SettingsSaver(view, settings)
        songbook = options.get("songbook")
        bridge = panel and Bridge(panel, view, ports, recorder, watcher, saver, songbook)
        address = bridge.address if bridge else ""
        status_line = StatusLine(view, _greeting(view, ports, address, remarks))
        companions: list[Companion] = [status_line, pauser, model_worker, recorder, watcher, saver]
        companions += [HookSaver(view), AnswerPrefetcher(view)]
        if bridge:
            companions.append(bridge)
        if setup.clock == "link":
            from sideman.realtime.midi.link import LinkFollower  # asyncio is slow to import

            companions.append(LinkFollower(view))
        companions.append(Collector())
        if setup.band == "full" and address:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        stop = session.stop or threading.Event()
        with on_stage(stop, pauser.is_asked):
            Loop(engine, ports, companions).run(stop)
    if recorder.failure:
        raise SidemanError(recorder.failure)
    return recorder.path


def _open_ports(ports: Ports, asked: Mapping[Side, str | None], saved: Settings) -> list[str]:
    """A saved port is used where none is named. Gives a remark for each that is not there."""
    remarks = []
    for side, name in asked.items():
        if name is None and side in saved.ports:
            try:
                ports.open(side, saved.ports[side])
                continue
            except SidemanError as error:
                remarks.append(f"a saved port is not used, since {error}")
        ports.open(side, name)
    return remarks


def _greeting(view: EngineView, ports: Ports, address: str, remarks: list[str]) -> str:
    facts = [f"{view.model.style} on {view.model.provider}", f"seed {view.setup.seed}"]
    facts += [f"{side} {port.name!r} ({port.system})" for side, port in ports.sides.items()]
    lines = [f"panel: {address}"] if address else []
    lines += [remark for tune in view.setup.set_list for remark in tune.sheet.remarks]
    return "\n".join([*lines, *remarks, f"ready: {', '.join(facts)}. Ctrl-C stops."])
