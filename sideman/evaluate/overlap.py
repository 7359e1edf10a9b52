"""How much two sequences share: BLEU, ROUGE, and the figures that an answer takes from a call."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise
from statistics import fmean

from sacrebleu.metrics.bleu import BLEU

from sideman.music.sheet import Note

Tokens = Sequence[Hashable]
_FIGURE = 3  # intervals or gaps


def ngrams(tokens: Tokens, size: int) -> Counter[tuple[Hashable, ...]]:
    return Counter(tuple(tokens[at : at + size]) for at in range(len(tokens) - size + 1))


def corpus_bleu(generated: Sequence[Tokens], originals: Sequence[Tokens]) -> list[float]:
    """BLEU 1 to 4, from 0 to 1, each tune against its own original. Zeros if there are no tunes."""
    if not generated:
        return [0.0] * 4
    texts, references = (
        [" ".join(map(str, tune)) for tune in tunes] for tunes in (generated, originals)
    )
    metrics = (BLEU(tokenize="none", smooth_method="none", max_ngram_order=n) for n in range(1, 5))
    return [metric.corpus_score(texts, [references]).score / 100 for metric in metrics]


def recall(generated: Tokens, original: Tokens, size: int) -> float:
    """The share of the original's n-grams that were generated too, each counted once at most."""
    wanted = ngrams(original, size)
    return (wanted & ngrams(generated, size)).total() / max(wanted.total(), 1)


def rouge(generated: Sequence[Tokens], originals: Sequence[Tokens]) -> list[float]:
    """ROUGE 1 and 2: the mean recall over tunes."""
    pairs = list(zip(generated, originals, strict=True))
    return [fmean(recall(*pair, size) for pair in pairs) for size in (1, 2)]


def kinship(calls: Sequence[Sequence[Note]], answers: Sequence[Sequence[Note]]) -> dict[str, float]:
    """The share of an answer's three-step figures that are in its own call, and in the others.

    `echoes` is the share of answers that are their call again, at any pitch.
    """
    lines = [[_steps(notes) for notes in side] for side in (calls, answers)]
    result = {}
    for part, name in enumerate(("intervals", "rhythm")):
        table = [
            [recall(call[part], answer[part], _FIGURE) for call in lines[0]] for answer in lines[1]
        ]
        own, count = sum(row[at] for at, row in enumerate(table)), len(table)
        result[f"{name}_own"] = own / count
        result[f"{name}_other"] = (sum(map(sum, table)) - own) / max(count * (count - 1), 1)
    return result | {"echoes": fmean(call == answer for call, answer in zip(*lines, strict=True))}


def _steps(notes: Sequence[Note]) -> tuple[list[int], list[int]]:
    pairs = list(pairwise(notes))
    return [b.pitch - a.pitch for a, b in pairs], [b.onset - a.onset for a, b in pairs]
