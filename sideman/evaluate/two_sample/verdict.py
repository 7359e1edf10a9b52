"""The test itself, as a pure function of pairs of passages."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from sideman.corpus.splits import plain_title
from sideman.evaluate.held_out import confidence_interval
from sideman.evaluate.two_sample.classifier import FOLDS, Table, share_right
from sideman.evaluate.two_sample.passages import Pair
from sideman.evaluate.two_sample.traits import Trait, describe, traits_of

FEWEST_PAIRS = 60  # with fewer, the classifier learns too little, and any model seems to pass
FEWEST_TITLES = FOLDS
_RAREST_TRAIT = 0.08  # the share of the passages that must have it
_MOST_TELLS = 6
_FALSE_TELL_CHANCE = 0.05  # over all the traits together


class Tell(NamedTuple):
    """A trait that gives the model away, and its mean share on each side."""

    what: str
    people: float
    sideman: float


class Verdict(NamedTuple):
    pairs: int
    titles: int
    accuracy: float | None = None  # 0.5 is a guess; None with too few pairs or titles
    interval: Sequence[float] = ()  # 95%, bootstrapped over titles
    tells: Sequence[Tell] = ()  # the plainest first


def tell_apart(pairs: Sequence[Pair]) -> Verdict:
    """Each passage is judged alone, by a classifier that saw no passage with its person's title."""
    names, titles = np.unique(
        [plain_title(person.title) for person, _ in pairs], return_inverse=True
    )
    if len(pairs) < FEWEST_PAIRS or len(names) < FEWEST_TITLES:
        return Verdict(len(pairs), len(names))

    traits, people, sideman = _tables(pairs)
    right = share_right(
        np.concatenate([people, sideman]),
        [trait.family for trait in traits],
        is_person=np.repeat([True, False], len(pairs)),
        titles=np.tile(titles, 2),
    )
    right_by_pair = right.reshape(2, len(pairs)).mean(axis=0)
    interval = confidence_interval(
        np.bincount(titles, right_by_pair).tolist(), np.bincount(titles).tolist()
    )
    tells = _tells(traits, people, sideman, titles)
    return Verdict(len(pairs), len(names), float(right.mean()), interval, tells)


def _tables(pairs: Sequence[Pair]) -> tuple[list[Trait], Table, Table]:
    """The traits that are common enough to learn from, and each side's shares of them."""
    people = [traits_of(person) for person, _ in pairs]
    sideman = [traits_of(generated) for _, generated in pairs]
    counts = Counter(trait for passage in people + sideman for trait in passage)
    common = [trait for trait, count in counts.items() if count >= _RAREST_TRAIT * 2 * len(pairs)]

    def table(passages: list[dict[Trait, float]]) -> Table:
        return np.array([[passage.get(trait, 0.0) for trait in common] for passage in passages])

    return common, table(people), table(sideman)


def _tells(
    traits: Sequence[Trait], people: Table, sideman: Table, titles: NDArray[np.intp]
) -> list[Tell]:
    """The traits whose difference is too steady from title to title for chance, one to a family."""
    count = int(titles.max()) + 1
    differences = np.sqrt(people) - np.sqrt(sideman)
    by_title = np.array([differences[titles == title].mean(axis=0) for title in range(count)])
    errors = np.maximum(stats.sem(by_title), np.finfo(float).eps)
    strengths = np.abs(by_title.mean(axis=0)) / errors
    threshold = stats.t.isf(_FALSE_TELL_CHANCE / 2 / len(traits), df=count - 1)

    tells: dict[str, Tell] = {}
    for column in np.argsort(-strengths):
        trait = traits[column]
        if strengths[column] > threshold and trait.family not in tells:
            means = float(people[:, column].mean()), float(sideman[:, column].mean())
            tells[trait.family] = Tell(describe(trait), *means)
    return list(tells.values())[:_MOST_TELLS]
