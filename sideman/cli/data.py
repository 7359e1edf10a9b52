"""`sideman data fetch` and `sideman data inspect`."""

from typing import Annotated

from typer import Argument, Option, Typer

from sideman.cli.options import Track
from sideman.errors import SidemanError

app = Typer(help="Fetch and inspect training data.", no_args_is_help=True)


@app.command()
def fetch(
    name: Annotated[str, Argument(help="weimar, nottingham or pop909.")],
    origin: Annotated[
        str | None,
        Option("--url", "--data", metavar="ZIP", help="A mirror's address, or a local copy."),
    ] = None,
) -> None:
    """Download a corpus, verify it and keep it in the cache."""
    from sideman.corpus.catalogue import CORPORA
    from sideman.corpus.fetch import fetch

    if name not in CORPORA:
        raise SidemanError(f"unknown corpus {name!r}: choose from {', '.join(CORPORA)}")
    corpus = CORPORA[name]
    print(fetch(corpus, origin))
    print(f"{corpus.credit}. Licence: {corpus.licence}")


@app.command()
def inspect(
    path: Annotated[str, Argument(help="A corpus's name, or a zip, folder or file.")],
    track: Track = None,
) -> None:
    """Say what would be read for training, and what would be skipped and why."""
    from sideman.corpus.dataset import load_dataset
    from sideman.corpus.own_signature import signature_of
    from sideman.music.signature import in_words

    dataset = load_dataset(path, track)
    for split, tunes in dataset.splits.items():
        for name, sheet, _ in tunes:
            counts = f"{len(sheet.meters)} bars of {sheet.meters[-1]}, {len(sheet.notes)} notes"
            chords = f"{len(sheet.changes)} chords"
            print(f"read     {name}: {sheet.title!r}, {counts}, {chords} ({split})")
            for remark in sheet.remarks:
                print(f"         {remark}")
    for name, reason in dataset.skipped:
        print(f"skipped  {name}: {reason}")
    if not dataset.corpus:
        for line in in_words(signature_of([tune.sheet for tune in dataset.tunes])):
            print(line)
    shares = ", ".join(f"{len(tunes)} {split}" for split, tunes in dataset.splits.items())
    print(f"{len(dataset.tunes)} tunes read ({shares}), {len(dataset.skipped)} skipped")
