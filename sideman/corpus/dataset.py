"""Whatever `--data` names, read and split."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sideman.corpus.catalogue import CORPORA, Corpus
from sideman.corpus.fetch import fetch
from sideman.corpus.own import read_own_tunes
from sideman.corpus.source import Source
from sideman.corpus.splits import Split, split_tunes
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

    def sheets(self, split: Split, meter: str | None = None) -> list[LeadSheet]:
        """The split's lead sheets, or only those that are in one meter throughout."""
        sheets = (tune.sheet for tune in self.splits[split])
        return [sheet for sheet in sheets if not meter or set(sheet.meters) == {Meter.parse(meter)}]


def load_dataset(data: str, track: str | None = None) -> Dataset:
    """Read a corpus by name, or a zip, folder or file. A copy of a corpus is known by its layout."""
    path = Path(data)
    if data in CORPORA and not path.exists():
        path = fetch(CORPORA[data])
    elif not path.exists():
        raise SidemanError(f"{data} is not a file, a folder or a corpus ({', '.join(CORPORA)})")
    source = Source(path)
    corpus = next((each for each in CORPORA.values() if source.names(each.patterns[0])), None)
    if corpus:
        results = list(corpus.read(source.read(*corpus.patterns)))
    else:
        results = list(read_own_tunes(source, track))
    return Dataset(
        corpus.name if corpus else path.resolve().stem,
        corpus,
        source,
        [result for result in results if isinstance(result, Tune)],
        [result for result in results if isinstance(result, Skipped)],
    )
