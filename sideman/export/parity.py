"""The check that a bundle, played note by note, agrees with its PyTorch network."""

import random
from itertools import islice

import numpy as np
import torch

from sideman.errors import SidemanError
from sideman.models.families import FAMILIES, Network
from sideman.models.loop import tensors_of
from sideman.music.chord import QUALITIES, Chord
from sideman.music.events import Step, steps_of
from sideman.music.meter import COMMON_TIME, WHOLE
from sideman.music.sheet import LeadSheet, Note, changes_of
from sideman.music.styles import STYLES
from sideman.soloist.soloist import Soloist

EVENTS = 2000
TOLERANCE = 2e-3  # in logits


def trial_steps() -> list[Step]:
    """A wandering tune whose bars come back, so that the memory is exercised too."""
    draw = random.Random(0)
    rhythms = ((24, 12, 12, 48), (8, 8, 8, 36, 12, 18, 6), (12,) * 8)
    motifs = [[(draw.randint(55, 80), ticks) for ticks in draw.choice(rhythms)] for _ in range(40)]
    notes, chords, tick = list[Note](), [], 0
    while len(notes) < EVENTS:
        root = draw.randrange(12)
        chords.append((tick, Chord(root, draw.choice(list(QUALITIES.values())), root)))
        for pitch, ticks in draw.choice(motifs):
            notes += [Note(tick, ticks, pitch)] * (pitch % 9 > 0)
            tick += ticks
    sheet = LeadSheet((COMMON_TIME,) * (tick // WHOLE), changes_of(chords), tuple(notes), tempo=140)
    return list(islice(steps_of(sheet), EVENTS))


def check_parity(network: Network, soloist: Soloist) -> float:
    """The largest difference in any logit over a long sequence; an error if it is too large."""
    steps, manifest = trial_steps(), soloist.manifest
    arrays = FAMILIES[manifest.family].encode(steps, STYLES.index(manifest.style))
    with torch.no_grad():
        expected = network.eval().logits(
            tensors_of({name: each[None] for name, each in arrays.items()})
        )
    state, rows = soloist.begin(0), []
    for place, harmony, event in steps:
        plan = soloist.prepare(state, place)
        rows.append(np.concatenate(soloist.logits(plan, harmony, event.pitch)))
        state = soloist.commit(plan, harmony, event)
    worst = float(np.abs(np.array(rows) - torch.cat(list(expected.values()), 1).numpy()).max())
    if not worst <= TOLERANCE:
        raise SidemanError(
            f"ONNX and PyTorch disagree by {worst:.3g} over {EVENTS} events "
            f"(the limit is {TOLERANCE:g}); nothing was written"
        )
    return worst
