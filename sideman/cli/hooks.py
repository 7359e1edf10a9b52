"""`sideman hooks list`, `load`, `save` and `clear`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import sideman
from sideman.cli.options import FORMATS, Force, Track
from sideman.errors import SidemanError
from sideman.music.pitch import pitch_name
from sideman.soloist.controls import HOOK_SLOTS

app = Typer(help="Keep your bank of hooks.", no_args_is_help=True)

Slot = Annotated[int, Argument(help=f"From 1 to {HOOK_SLOTS[-1]}.")]


@app.command("list")
def list_hooks() -> None:
    """Show each slot's notes, and where the clips are."""
    from sideman.realtime.hook_files import hooks_folder, read_slot

    for slot in HOOK_SLOTS:
        try:
            hook = read_slot(slot)
        except SidemanError as error:
            print(f"{slot}  cannot be read: {error}")
        else:
            print(
                f"{slot} ", *[pitch_name(note.pitch) for note in hook.notes] if hook else ["empty"]
            )
    print(f"The clips are in {hooks_folder()}")


@app.command()
def load(
    slot: Slot,
    clip: Annotated[Path, Argument(help="A MIDI, ABC or MusicXML file with a melody.")],
    bars: Annotated[
        str | None, Option(metavar="FIRST-LAST", help="Only these bars, such as 5-6.")
    ] = None,
    track: Track = None,
) -> None:
    """Put a clip's melody in a slot. What the slot held is kept among the earlier hooks."""
    hook = sideman.hook(clip, bars=_bars_in(bars) if bars else None, track=track)
    hook.store(slot)
    print(f"hook {slot} has {len(hook.motif.notes)} notes")


@app.command()
def save(slot: Slot, output: Annotated[Path, Argument(help=FORMATS)], force: Force = False) -> None:
    """Write a slot's hook to a file of your own."""
    sideman.hook(slot).save(output, force)


@app.command()
def clear(slot: Slot) -> None:
    """Empty a slot. What it held is kept among the earlier hooks."""
    from sideman.realtime.hook_files import write_slot

    write_slot(slot, None)


def _bars_in(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d{1,6})\s*(?:-\s*(\d{1,6})\s*)?", text)):
        raise SidemanError(f"unknown bars {text!r}: write them like 5 or 5-6")
    return int(match[1]), int(match[2] or match[1])
