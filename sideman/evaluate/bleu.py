"""Corpus BLEU between generated tunes and their originals, pitches and durations apart."""

from collections.abc import Sequence

from sacrebleu.metrics.bleu import BLEU


def corpus_bleu(
    generated: Sequence[Sequence[int]], originals: Sequence[Sequence[int]]
) -> list[float]:
    """BLEU 1 to 4, from 0 to 1, each tune against its own original. Zeros if there are no tunes."""
    if not generated:
        return [0.0] * 4
    texts, references = (
        [" ".join(map(str, tune)) for tune in tunes] for tunes in (generated, originals)
    )
    metrics = (BLEU(tokenize="none", smooth_method="none", max_ngram_order=n) for n in range(1, 5))
    return [metric.corpus_score(texts, [references]).score / 100 for metric in metrics]
