"""A lead sheet as a piano-roll picture."""

import io

from matplotlib.figure import Figure

from sideman.music.pitch import pitch_name
from sideman.music.sheet import LeadSheet

_BARS_A_ROW, _MOST_ROWS = 8, 16
_PAPER, _LINES, _INK, _TONE, _PASSING = "#14161b", "#2c313b", "#d5d9e0", "#f0b35a", "#6fb7d6"


def draw_roll(sheet: LeadSheet) -> bytes:
    """A PNG of up to the first 128 bars: chord tones in amber, and other notes in blue."""
    rows = range(0, min(len(sheet.meters), _BARS_A_ROW * _MOST_ROWS), _BARS_A_ROW)
    figure = Figure((12, 0.4 + 1.9 * len(rows)), facecolor=_PAPER, layout="constrained")
    figure.suptitle(sheet.title, color=_INK, parse_math=False)
    pitches = [note.pitch for note in sheet.notes] or [60, 72]
    low, high, lines = min(pitches) - 2, max(pitches) + 2, sheet.bar_lines
    width = lines[min(_BARS_A_ROW, len(sheet.meters))]
    for first, axes in zip(rows, figure.subplots(len(rows), squeeze=False)[:, 0], strict=True):
        bars = lines[first : first + _BARS_A_ROW + 1]
        notes = [note for note in sheet.notes if note.end > bars[0] and note.onset < bars[-1]]
        for onset, duration, pitch in notes:
            chord = sheet.chord_at(onset)
            colour = _TONE if chord and chord.has(pitch) else _PASSING
            axes.barh(pitch, duration, 1.0, onset, color=colour, edgecolor=_PAPER, linewidth=0.5)
        for onset in {bars[0], *(at for at, _ in sheet.changes if bars[0] <= at < bars[-1])}:
            chord = sheet.chord_at(onset)
            axes.text(onset + 2, high + 0.5, chord.symbol if chord else "N.C.", color=_INK, size=9)
        octaves = range(low + -low % 12, high, 12)
        axes.set_xticks(bars[:-1], [str(first + at + 1) for at in range(len(bars) - 1)])
        axes.set_yticks(octaves, [pitch_name(pitch) for pitch in octaves])
        axes.set(xlim=(bars[0], max(bars[-1], bars[0] + width)), ylim=(low, high), axisbelow=True)
        axes.set_frame_on(False)
        axes.grid(color=_LINES)
        axes.tick_params(colors=_INK, length=0, labelsize=8)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
