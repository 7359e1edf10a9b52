"""The panel's ready-made charts, and the pads that go with a chart."""

from typing import Any

from sideman.formats.chart import read_chart

PRESETS = {
    "Blues": {
        "style": "jazz",
        "tempo": 132,
        "text": "| F7 | Bb7 | F7 | Cm7 F7 |\n| Bb7 | Bdim7 | F7 | D7 |\n| Gm7 | C7 | F7 D7 | Gm7 C7 |",
    },
    "ii-V-I": {
        "style": "jazz",
        "tempo": 150,
        "text": "| Dm7 | G7 | Cmaj7 | % |\n| Bm7b5 | E7b9 | Am7 | A7 |",
    },
    "Pop loop": {"style": "pop", "tempo": 84, "text": "| C | G | Am | F |\n| C | G | F | G |"},
    "Jig": {
        "style": "folk",
        "tempo": 165,
        "text": "Meter: 6/8\n| D | G | D | A |\n| D | G | Em A7 | D |",
    },
}
_SPARE_PADS = "C | Dm | Em | F | G | Am | G7 | E7"
_PADS = 8


def pads_for(text: str) -> list[dict[str, Any]]:
    """The chart's own chords first, in the order that they come."""
    charts = [read_chart(each) for each in (text, _SPARE_PADS) if each.strip()]
    chords = dict.fromkeys(chord for chart in charts for _, chord in chart.changes if chord)
    return [{"symbol": chord.symbol, "pitches": chord.voicing()} for chord in list(chords)[:_PADS]]
