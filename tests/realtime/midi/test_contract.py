"""What Sideman's ports do on every system: real ones where there are any, and stand-ins."""

import sys
import time
from contextlib import closing

import pytest
from studios import AlsaStandIn, CoreMidiStandIn, JackStudio, MacStudio, WinMMStandIn
from studios.rack import Rack
from studios.winmm_driver import WinMMDriver
from typer.testing import CliRunner
from waiting import wait_for

from sideman import SidemanError
from sideman.cli import app
from sideman.realtime.companions.port_watcher import PortWatcher
from sideman.realtime.engine.commands import EndNotes, LetGoOfKeys, Notify, SilenceOutput
from sideman.realtime.midi.backend import foreign_port_names, has_virtual_ports, port_names
from sideman.realtime.midi.ports import Ports

NOTE, OTHER_NOTE, CLOCK = (0x90, 60, 80), (0x90, 62, 80), (0xF8,)
REAL = {"linux": JackStudio, "darwin": MacStudio, "win32": WinMMDriver}[sys.platform]
EVERY_SYSTEM = [REAL, WinMMStandIn, CoreMidiStandIn, AlsaStandIn]
WINDOWS = [kind for kind in EVERY_SYSTEM if kind in (WinMMDriver, WinMMStandIn)]
WITH_VIRTUAL_PORTS = [kind for kind in EVERY_SYSTEM if kind not in WINDOWS]
IMAGINARY = [kind for kind in EVERY_SYSTEM if issubclass(kind, Rack)]


def only_on(kinds):
    return pytest.mark.parametrize("studio", kinds, indirect=True)


@pytest.fixture(params=EVERY_SYSTEM)
def studio(request):
    if request.param is JackStudio:
        request.getfixturevalue("jack")
    with request.param() as studio:
        yield studio


@pytest.fixture
def ports(studio):
    with closing(Ports()) as ports:
        yield ports


@pytest.fixture
def watcher(ports):
    with closing(PortWatcher(ports)) as watcher:
        yield watcher


def finish_work(watcher):
    """Play the loop's part until the watcher is idle. Gives its commands."""
    commands = []
    while watcher.is_busy:
        time.sleep(0.001)
        if watcher.due() < 0:
            commands += watcher.step(0, 0)
    return commands


def look(watcher):
    watcher.look(0)
    return finish_work(watcher)


def notices(commands):
    return [command.notice for command in commands if isinstance(command, Notify)]


def notice_from(watcher):
    return wait_for(lambda: notices(look(watcher)))[0]


def arrives(send, receive):
    """A new connection may take a cycle to carry anything, so a note is sent until it comes."""
    return wait_for(lambda: send(NOTE) or NOTE in receive())


def heard_by(ports):
    return [tuple(arrival.message) for arrival in ports.receive()]


def carries_in(device, ports):
    return arrives(device.send, lambda: heard_by(ports))


def carries_out(ports, device):
    return arrives(lambda note: ports.send([note]), device.received)


def test_notes_and_clock_come_in_order_with_their_times(studio, ports):
    keys = studio.plug("input", "Keystation 49")
    ports.open("input", "keystation")
    assert carries_in(keys, ports)
    start, arrivals = time.perf_counter(), []
    heard_by(ports)  # no message is timed before the last look that found nothing
    for message in (CLOCK, OTHER_NOTE, CLOCK):
        keys.send(message)
    wait_for(
        lambda: (
            arrivals.extend(each for each in ports.receive() if tuple(each.message) != NOTE)
            or len(arrivals) == 3
        )
    )
    assert [tuple(each.message) for each in arrivals] == [CLOCK, OTHER_NOTE, CLOCK]
    times = [each.time for each in arrivals]
    assert times == sorted(times) and start <= times[0] <= times[-1] <= time.perf_counter()


def test_a_name_must_pick_out_one_port_and_a_whole_name_always_does(studio, ports):
    studio.plug("output", "Bus 10")
    first = studio.plug("output", "Bus 1")
    with pytest.raises(SidemanError, match=r"'bus' matches several: 'Bus 10.*', 'Bus 1"):
        ports.open("output", "bus")
    with pytest.raises(SidemanError, match=r"'piano' is not among the ports: .*'Bus 10"):
        ports.open("output", "piano")
    ports.open("output", port_names("output")[-1])
    assert carries_out(ports, first)


@only_on([kind for kind in EVERY_SYSTEM if kind is not MacStudio])  # which cannot make such a port
def test_an_accented_name_is_listed_and_found(studio, ports):
    studio.plug("input", "Entrée")
    assert port_names("input")[0].startswith("Entrée")
    ports.open("input", "ENTRÉE")


def test_an_input_may_be_unplugged_and_plugged_in_again_and_again(studio, ports, watcher):
    keys = studio.plug("input", "Keys")
    ports.open("input", port_names("input")[-1])
    for number in range(2):
        keys.unplug()
        commands = wait_for(lambda: look(watcher))
        assert notices(commands)[0].endswith("has gone") and LetGoOfKeys("input") in commands
        assert not ports.sides["input"].connected and not heard_by(ports) and not look(watcher)
        studio.plug("input", f"Pads {number}")  # so that it comes back at another place
        keys = studio.plug("input", "Keys")
        assert notice_from(watcher).endswith("is back")
        assert carries_in(keys, ports)


def test_an_output_that_comes_back_is_silenced_and_played_to(studio, ports, watcher):
    synth = studio.plug("output", "Minilogue")
    ports.open("output", "logue")
    synth.unplug()
    ports.send([OTHER_NOTE])
    assert notice_from(watcher).endswith("has gone")
    ports.send([OTHER_NOTE])
    synth = studio.plug("output", "Minilogue")
    commands = wait_for(lambda: look(watcher))
    assert any(isinstance(command, SilenceOutput) for command in commands)
    assert carries_out(ports, synth) and OTHER_NOTE not in synth.received()


def test_unplugging_another_device_disturbs_nothing(studio, ports, watcher):
    others = [studio.plug(direction, f"Other {direction}") for direction in ("input", "output")]
    keys, synth = studio.plug("input", "Keys"), studio.plug("output", "Synth")
    ports.open("input", port_names("input")[-1])
    ports.open("output", "Synth")
    for other in others:
        other.unplug()
    assert not look(watcher)
    assert carries_in(keys, ports) and carries_out(ports, synth)


@only_on(IMAGINARY)
def test_a_port_that_has_gone_is_not_replaced_by_one_that_was_passed_over(studio, ports, watcher):
    chosen = studio.plug("output", "Bus 1")
    studio.plug("output", "Bus 10")
    ports.open("output", "Bus 1")
    chosen.unplug()
    assert notice_from(watcher) == "Bus 1 has gone"
    assert not look(watcher)


def test_the_output_can_be_changed_and_closed_while_playing(studio, ports, watcher):
    studio.plug("output", "Organ")
    piano = studio.plug("output", "Piano")
    ports.open("output", "Organ")
    watcher.change("output", "Theremin")
    assert "is not among the ports" in notices(finish_work(watcher))[0]
    watcher.change("output", "Piano")
    assert [type(command) for command in finish_work(watcher)] == [EndNotes]
    assert carries_out(ports, piano)
    watcher.close_port("output")
    assert [type(command) for command in finish_work(watcher)] == [EndNotes] and not ports.sides


@only_on(IMAGINARY)
def test_two_devices_of_one_name_can_be_told_apart(studio, ports):
    studio.plug("input", "Keys")
    second = studio.plug("input", "Keys")
    assert port_names("input") == ["Keys #1", "Keys #2"]
    ports.open("input", "keys #2")
    assert carries_in(second, ports)


@only_on(IMAGINARY)
def test_a_port_may_go_while_they_are_being_listed(studio, ports, watcher):
    other = studio.plug("input", "Other")
    studio.plug("input", "Keys")
    ports.open("input", "Keys")
    studio.on_next_count = other.unplug
    assert not look(watcher) and not other.is_plugged_in


@only_on(WITH_VIRTUAL_PORTS)
def test_each_sideman_has_virtual_ports_of_its_own(ports):
    with closing(Ports()) as second, closing(Ports("Horn")) as horn, closing(Ports()) as daw:
        for each in (ports, second, horn):
            each.open("input", None)
            each.open("output", None)
        assert [each.sides["output"].name for each in (ports, second, horn)] == [
            "Sideman Out",
            "Sideman 2 Out",
            "Sideman Horn Out",
        ]
        daw.open("output", "Horn In")
        daw.open("input", "Sideman Out")
        assert arrives(lambda note: daw.send([note]), lambda: heard_by(horn))
        assert arrives(lambda note: ports.send([note]), lambda: heard_by(daw))
        assert not heard_by(ports) and not heard_by(second)
        assert not any("Sideman" in name for name in foreign_port_names("input"))
    assert not any("Horn" in name for name in port_names("input"))


@pytest.mark.parametrize("name", ["", " ", "Café", "a:b", "x" * 21, "two  spaces", "end\n"])
def test_a_name_that_some_system_could_not_take_is_refused(name):
    with pytest.raises(SidemanError, match="unaccented letters"):
        Ports(name)


@only_on([CoreMidiStandIn])
def test_on_macos_a_virtual_port_has_the_same_identity_at_each_launch(studio):
    def identities(name):
        with closing(Ports(name)) as ports:
            ports.open("input", None)
            ports.open("output", None)
            return [device.unique_id for device in studio.devices]

    assert identities(None) == identities(None)
    assert len({*identities(None), *identities("Horn")}) == 4


@only_on(WINDOWS)
def test_on_windows_a_virtual_port_is_refused_with_the_cure(ports):
    assert not has_virtual_ports()
    with pytest.raises(SidemanError, match="loopMIDI"):
        ports.open("input", None)


@only_on(WINDOWS)
def test_on_windows_a_name_with_rtmidis_number_is_followed_when_that_changes(
    studio, ports, watcher
):
    first, second = studio.plug("input", "Pads"), studio.plug("input", "Keys")
    ports.open("input", "Keys 1")
    first.unplug()
    second.unplug()
    assert notice_from(watcher) == "Keys has gone"
    studio.plug("input", "Keys")
    assert notice_from(watcher) == "Keys is back"


@only_on(WINDOWS)
def test_on_windows_an_output_that_went_and_came_back_unseen_is_opened_again(
    studio, ports, watcher
):
    synth = studio.plug("output", "Synth")
    ports.open("output", "Synth")
    synth.unplug()
    synth = studio.plug("output", "Synth")
    ports.send([OTHER_NOTE])
    assert [notice_from(watcher), notice_from(watcher)] == ["Synth has gone", "Synth is back"]
    assert carries_out(ports, synth)


@only_on(WINDOWS)
def test_on_windows_panic_goes_on_past_a_port_that_a_daw_holds(studio):
    held, free = studio.plug("output", "Held"), studio.plug("output", "Free")
    held.is_open = True
    result = CliRunner().invoke(app, ["panic"])
    assert result.stdout == "silenced Free\n" and (0x8F, 127, 0) in free.received()
    assert str(result.exception) == "cannot open 'Held': another program may be holding it"
