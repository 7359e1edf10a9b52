"""The public corpora that Sideman knows by name."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from sideman.corpus.pop909 import read_pop909
from sideman.corpus.tunebooks import read_tunebooks
from sideman.corpus.tunes import Skipped, Tune
from sideman.corpus.weimar import read_weimar
from sideman.corpus.weimar_feel import fit_feel
from sideman.music.feel import Feel


@dataclass(frozen=True)
class Corpus:
    name: str
    style: str
    repository: str
    commit: str
    patterns: tuple[str, ...]  # its data files; the first identifies a local copy
    digest: str  # of those files' contents
    read: Callable[[dict[str, bytes]], Iterator[Tune | Skipped]]
    licence: str
    credit: str
    # From the data files and the names of some tunes, if the corpus has timing and loudness.
    fit_feel: Callable[[dict[str, bytes], Collection[str]], Feel] | None = None

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repository}/archive/{self.commit}.zip"


CORPORA = {
    corpus.name: corpus
    for corpus in (
        Corpus(
            name="weimar",
            style="jazz",
            repository="slSeanWU/jazz_transformer",
            commit="eb77f0971e653d7208ed708f704b4d3d4b3eeff0",
            patterns=("mcsv_melody/*.csv", "mcsv_beat/*.csv"),
            digest="602faaa3b25a5c3ed3a6ff1ecaf58a69c8828d026a6ed83912f0ac89512d764f",
            read=read_weimar,
            licence="ODbL-1.0",
            credit="Weimar Jazz Database, by the Jazzomat project "
            "(Pfleiderer, Frieler, Abeßer, Zaddach and others)",
            fit_feel=fit_feel,
        ),
        Corpus(
            name="nottingham",
            style="folk",
            repository="jukedeck/nottingham-dataset",
            commit="0992bb6cd864f6d4b90d6663e08c0ef53ffaa08f",
            patterns=("ABC_cleaned/*.abc",),
            digest="62c35e8a54ee7fc1bf5f86db6bc56c63f50580405bda91dab3a4931ea70960d9",
            read=read_tunebooks,
            licence="GPL-3.0",
            credit="Nottingham Music Database, collected by Eric Foxley and cleaned by Jukedeck",
        ),
        Corpus(
            name="pop909",
            style="pop",
            repository="Dsqvival/hierarchical-structure-analysis",
            commit="3a8d0d096e8dd2f62e38e48500bf0b230eeca585",
            patterns=(
                "POP909/*/finalized_chord.txt",
                "POP909/*/human_label1.txt",
                "POP909/*/melody.txt",
                "POP909/*/tempo.txt",
            ),
            digest="316340139cb3f0747f82da7ab6e65132c01688d40b04ae7e4b7e9c4ec6e4b769",
            read=read_pop909,
            licence="MIT",
            credit="POP909, by Music X Lab, aligned by Shuqi Dai and others; "
            "the songs themselves are in copyright",
        ),
    )
}
