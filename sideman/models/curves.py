"""A picture of a run's losses."""

import io
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from sideman.files import write_atomically
from sideman.models.checkpoint import Check


def draw_curves(curve: Sequence[Check], path: Path) -> None:
    checks = [check for check in curve if check.training]
    if not checks:
        return
    figure = Figure((6, 3.5))
    axes, events = figure.subplots(), [check.events for check in checks]
    for number, name in enumerate(checks[0].validation):
        held_out = [check.validation[name] for check in checks]
        training = [check.training.get(name, float("nan")) for check in checks]
        axes.plot(events, held_out, f"C{number}.-", label=f"{name}, held out")
        axes.plot(events, training, f"C{number}:", label=f"{name}, training")
    axes.set(xlabel="events", ylabel="nats an event")
    axes.legend(frameon=False)
    figure.subplots_adjust(bottom=0.15, top=0.97, right=0.97)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_atomically(path, picture.getvalue())
