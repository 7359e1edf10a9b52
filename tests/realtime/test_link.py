"""Link multicasts, so it is only ever switched on inside a network namespace made here."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import needs

pytestmark = needs("ip")
ISOLATED = 'ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo && exec "$@"'
SESSION = """
import asyncio, json, threading, time
from aalink import Link
from scripted import engine_for
from sideman.formats.chart import read_chart
from sideman.realtime.loop import Loop
from sideman.realtime.midi.link import LinkFollower
from sideman.realtime.midi.ports import Ports
from waiting import wait_for

async def join():
    return Link(150)

daw = asyncio.new_event_loop().run_until_complete(join())
daw.quantum, daw.start_stop_sync_enabled, daw.enabled = 4, True, True
time.sleep(1)  # the session that is clearly the older keeps its tempo
phases, stop = [], threading.Event()

class Out(Ports):
    def send(self, messages, side="output"):
        phases.extend(daw.phase for each in messages if each[0] == 0x90)

def conduct():
    try:
        wait_for(lambda: round(engine.view.tempo) == 150)
        daw.playing = True
        wait_for(lambda: follower._shares_transport)
        phases.clear()
        wait_for(lambda: len(phases) >= 12)
        daw.playing = False
        wait_for(lambda: not engine.view.running)
        result["phases"] = list(phases)
        time.sleep(0.8)
        result["notes after the stop"] = len(phases) - len(result["phases"])
    finally:
        stop.set()

engine, result = engine_for(clock="link", chart=read_chart("C | F"), tempo=90), {}
follower = LinkFollower(engine.view)
threading.Thread(target=conduct).start()
Loop(engine, Out(), [follower]).run(stop)
print(json.dumps({"tempo": engine.view.tempo, "running": engine.view.running, **result}))
"""
NEW_METER = """
import json
from scripted import engine_for
from sideman.formats.chart import read_chart
from sideman.realtime.engine.commands import ReplaceChart
from sideman.realtime.midi.link import LinkFollower

engine = engine_for(clock="link", chart=read_chart("C | F"), tempo=20)
follower = LinkFollower(engine.view)
follower._link.request_beat(10)
quanta = [follower._link.quantum]
engine.command(ReplaceChart(read_chart("Meter: 3/4\\nC | F")), 0)
(reading,) = follower.step(0, 1)
quanta.append(follower._link.quantum)
print(json.dumps({"quanta": quanta, "ticks": reading.position.ticks}))
follower.close()
"""


def run_in_isolation(program):
    """Gives what it prints, as JSON."""
    pytest.importorskip("aalink")
    namespace = ["unshare", "--net", "--map-root-user", "sh", "-c", ISOLATED, "sh"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode:
        pytest.skip("cannot make a network namespace")
    command = [*namespace, sys.executable, "-W", "error::DeprecationWarning", "-c", program]
    tests = Path(__file__).parents[1]
    done = subprocess.run(command, stdout=subprocess.PIPE, cwd=tests, timeout=240, check=True)
    return json.loads(done.stdout)


def test_a_chart_in_a_new_meter_changes_the_quantum_and_starts_from_its_top():
    result = run_in_isolation(NEW_METER)
    assert result["quanta"] == [4, 3] and 0 <= result["ticks"] < 24


def test_it_follows_a_link_peers_tempo_beat_and_stop():
    result = run_in_isolation(SESSION)
    assert (round(result["tempo"]), result["running"]) == (150, False)
    on_grid = [abs((phase + 0.125) % 0.25 - 0.125) < 0.04 for phase in result["phases"]]
    assert sum(on_grid) > 0.7 * len(on_grid)
    assert result["notes after the stop"] == 0
