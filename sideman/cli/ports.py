"""`sideman doctor`, `sideman panic` and `sideman learn`: the commands that look after the ports."""

from contextlib import closing
from typing import Annotated

from typer import Argument, Option, Typer

from sideman.cli.options import Input, Name, Output, Settings
from sideman.errors import SidemanError

app = Typer()
Seconds = Annotated[float, Option(min=0, max=600, help="How long to listen.")]


@app.command()
def doctor(
    input: Input = None, output: Output = None, name: Name = None, seconds: Seconds = 8
) -> None:
    """Measure this machine and its ports, listen to the DAW, and say what to change."""
    from sideman.realtime.midi.backend import port_names
    from sideman.realtime.midi.ports import Ports
    from sideman.realtime.tools import daw_check, machine_check

    with closing(Ports(name)) as ports:
        _say(*machine_check.describe_software())
        _say(*machine_check.measure_timing())
        _say(*machine_check.try_gpus())
        for direction in ("input", "output"):
            names = port_names(direction) or ["none"]
            _say(f"{direction} ports:", *(f"  {each}" for each in names))
        ports.open("input", input)
        ports.open("output", output)
        _say(machine_check.measure_loop(ports))
        port = ports.sides["input"]
        _say(f"listening to {port.name!r} ({port.system}) for {seconds:g} s: play the DAW now")
        _say(*daw_check.diagnose(daw_check.listen(ports, seconds), repr(port.name)))


def _say(*lines: str) -> None:
    print(*lines, sep="\n", flush=True)


@app.command()
def panic(
    port: Annotated[
        str | None, Argument(help="The port to silence; by default, every one.")
    ] = None,
    output: Output = None,
) -> None:
    """End every note on every channel of a port."""
    from sideman.realtime.midi.backend import port_names
    from sideman.realtime.tools.panic import silence_port

    named = port or output
    names = [named] if named else port_names("output")
    if not names:
        raise SidemanError("there are no output ports to silence")
    refusals = []
    for name in names:
        try:
            _say(f"silenced {silence_port(name)}")
        except SidemanError as error:  # on Windows a DAW holds its ports, but the rest can be done
            refusals.append(str(error))
    if refusals:
        raise SidemanError("; ".join(refusals))


@app.command()
def learn(
    control: Annotated[str, Argument(help="The control to give a knob or pedal to.")],
    input: Input = None,
    name: Name = None,
    settings: Settings = None,
    seconds: Seconds = 30,
) -> None:
    """MIDI learn: the next controller that moves is saved as this control's."""
    from sideman.realtime.tools.learn import learn_control

    binding = learn_control(control, input, name, settings, seconds)
    print(f"{control} is now {binding.label} on channel {binding.channel}")
