"""The ABC paper's survey: a blind listening page, and the tally of what listeners save from it."""

import hashlib
import json
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from sideman.errors import SidemanError
from sideman.files import MEGABYTE, decode, read_bytes, write_atomically
from sideman.formats.abc import read_tune, split_tunebook
from sideman.music.sheet import Note
from sideman.schema import Record

PAGE, KEY = "listening.html", "listening-key.json"
_CLIPS = 4  # from each source
Stored = TypeVar("Stored", bound=Record)


class Key(Record):
    survey: str
    sources: list[str]  # of each clip


class Answers(Record):
    survey: str
    listener: str
    ratings: list[dict[Literal["coherence", "recurrence"], Annotated[int, Field(ge=1, le=5)]]]


def write_survey(samples: Mapping[str, Sequence[str]], folder: Path, seed: int) -> None:
    """The page holds only notes. No two clips are from one tune, if there are tunes enough."""
    draw, clips = random.Random(seed), []
    order = draw.sample(range(count := len(next(iter(samples.values())))), count)
    for number, (source, texts) in enumerate(samples.items()):
        first = number * count // len(samples)
        playable = _melodies([texts[at] for at in order[first:] + order[:first]])
        clips += [(source, notes) for _, notes in zip(range(_CLIPS), playable, strict=False)]
    draw.shuffle(clips)
    melodies = [notes for _, notes in clips]
    survey = hashlib.sha256(json.dumps(melodies).encode()).hexdigest()[:12]
    page = Path(__file__).with_name(PAGE).read_text(encoding="utf-8")
    page = page.replace('"DATA"', json.dumps({"survey": survey, "clips": melodies}))
    key = Key(survey=survey, sources=[source for source, _ in clips])
    write_atomically(folder / PAGE, page.encode())
    write_atomically(folder / KEY, key.model_dump_json().encode())


def _melodies(texts: Sequence[str]) -> Iterator[tuple[Note, ...]]:
    """With no meter, so that a bar of the wrong length sounds as it was written."""
    for text in texts:
        with suppress(SidemanError):
            yield read_tune(next(split_tunebook(text.replace("\nK:", "\nM:none\nK:", 1)))).notes


def tally_answers(folder: Path, files: Sequence[Path]) -> dict[str, Any]:
    """Mean ratings for each source. A listener who saved twice counts once, by the later file."""
    key, listeners = _read(Key, folder / KEY), {}
    for path in files:
        answers = _read(Answers, path)
        if (answers.survey, len(answers.ratings)) != (key.survey, len(key.sources)):
            raise SidemanError(f"{path} answers another listening page than the one in {folder}")
        listeners[answers.listener] = answers.ratings
    given: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for ratings in listeners.values():
        for source, rating in zip(key.sources, ratings, strict=True):
            for question, score in rating.items():
                given[source][question].append(score)
    return {"listeners": len(listeners)} | {
        source: {
            question: {"mean": round(fmean(scores), 2), "ratings": len(scores)}
            for question, scores in questions.items()
        }
        for source, questions in sorted(given.items())
    }


def _read(kind: type[Stored], path: Path) -> Stored:
    try:
        return kind.checked(json.loads(decode(read_bytes(path, MEGABYTE))), path)
    except (ValueError, RecursionError):
        raise SidemanError(f"{path} is not JSON") from None
