"""The tunes that `--data` names, read and split."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sideman.corpus.catalogue import CORPORA, Corpus
from sideman.corpus.fetch import fetch
from sideman.corpus.own import read_own_tunes
from sideman.corpus.source import Source
from sideman.corpus.splits import Selection, Split, split_tunes
from sideman.corpus.tunes import Skipped, Tune
from sideman.errors import SidemanError
from sideman.music.meter import Meter
from sideman.music.sheet import LeadSheet


@dataclass(frozen=True)
class Dataset:
    name: str
    corpus: Corpus | None  # None for a user's own tunes
    source: Source
    tunes: list[Tune]
    skipped: list[Skipped]

    @cached_property
    def splits(self) -> dict[Split, list[Tune]]:
        return split_tunes(self.tunes)

    def sheets(self, split: Selection, meter: str | None = None) -> list[LeadSheet]:
        """The split's lead sheets. With a meter, only those that keep to it throughout."""
        if split == "both":
            return self.sheets("validation", meter) + self.sheets("test", meter)
        sheets = [tune.sheet for tune in self.splits[split]]
        if not meter:
            return sheets
        wanted = {Meter.parse(meter)}
        return [sheet for sheet in sheets if set(sheet.meters) == wanted]


def load_dataset(data: str, track: str | None = None) -> Dataset:
    """Read a corpus by name, or a zip, folder or file. A copy of a corpus is known by its layout."""
    source = Source(_locate(data))
    corpus = _corpus_in(source)
    if corpus:
        name = corpus.name
        results = list(corpus.read(source.read(*corpus.patterns)))
    else:
        name = source.path.resolve().stem
        results = list(read_own_tunes(source, track))
    tunes = [result for result in results if isinstance(result, Tune)]
    skipped = [result for result in results if isinstance(result, Skipped)]
    return Dataset(name, corpus, source, tunes, skipped)


def _locate(data: str) -> Path:
    if Path(data).exists():
        return Path(data)
    if data in CORPORA:
        return fetch(CORPORA[data])
    raise SidemanError(f"{data} is not a file, a folder or a corpus ({', '.join(CORPORA)})")


def _corpus_in(source: Source) -> Corpus | None:
    for corpus in CORPORA.values():
        if source.names(corpus.patterns[0]):
            return corpus
    return None
