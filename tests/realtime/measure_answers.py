"""Prints the table in docs/hooks.md. Run it as `PYTHONPATH=tests python` and this file's path."""

import random
from collections import Counter
from itertools import pairwise

from riffs import exchange, is_recognisable

from sideman.music.sheet import Note

CHARTS = {
    "jazz": "C7 | F7 | C7 | C7 | F7 | F7 | C7 | A7 | Dm7 | G7 | C7 A7 | Dm7 G7",
    "folk": "C | F | G | C | Am | Dm | G7 | C",
    "pop": "Am | F | C | G",
}
ROWS = {
    "twos": {},
    "fours": {"turn": 4},
    "free": {"turn": "free"},
    "45 ms late": {"lag": 0.045, "scatter": 0.015},
    "35 ms early": {"lag": -0.035, "scatter": 0.015},
    "swung": {"offbeat": 16, "scatter": 0.015},
    "left hand": {"comps": True, "scatter": 0.015},
}
PITCHES = (67, 69, 71, 72, 74, 76, 77, 79, 81)


def made_up_riff(draw):
    """Five to seven notes in one bar, which wander by up to a fourth."""
    onsets = sorted(draw.sample(range(0, 84, 12), draw.randint(5, 7)))
    notes, index = [], draw.randrange(len(PITCHES))
    for onset, following in pairwise([*onsets, 84]):
        notes.append(Note(onset, min(following - onset, 24), PITCHES[index]))
        index = draw.choice([each for each in range(len(PITCHES)) if abs(each - index) <= 3])
    return notes


def measure(name, how, styles):
    draw, counts = random.Random(name), Counter()
    figures = [made_up_riff(draw) for _ in range(15)]
    period = 96 * {2: 4, 4: 8, "free": 6}[how.get("turn", 2)]
    for number, figure in enumerate(figures):
        style = styles[number % len(styles)]
        chart = CHARTS.get(style, CHARTS["folk"])
        take, answers = exchange(figure, chart, style, draw.randrange(10_000), **how)
        others = figures[:number] + figures[number + 1 :]
        for turn, answer in enumerate(answers, 1):
            last = answer[-1]
            line = [(note.onset % 96, note.pitch) for note in answer[: len(figure)]]
            counts["answers"] += 1
            counts["own riff"] += is_recognisable(figure, answer)
            counts["other riffs"] += sum(is_recognisable(each, answer) for each in others) / 14
            counts["note for note"] += line == [(note.onset, note.pitch) for note in figure]
            counts["still running"] += last.end > turn * period - 12
            counts["on a chord tone"] += take.chord_at(last.onset).has(last.pitch)
    print(f"{name}:", ", ".join(f"{what} {count:.3g}" for what, count in counts.items()))


if __name__ == "__main__":
    for row, hands in ROWS.items():
        measure(row, hands, list(CHARTS))
    measure("GPT-2", {}, ["abc"])
