"""POP909-CL: piano accompaniments beside the chords that experts heard in them."""

from collections import defaultdict
from collections.abc import Iterator

from sideman.corpus.comping import Accompaniment
from sideman.corpus.splits import Split
from sideman.follower.voicings import read_voicing
from sideman.formats.midi.tracks import read_recording
from sideman.music import midi
from sideman.music.sheet import Change, LeadSheet

PATTERN = "POP909_processed/*.mid"


def read_accompaniments(files: dict[str, bytes], split: Split) -> Iterator[Accompaniment]:
    """Songs whose number ends in 0 or 5 are the test split, and those in 1 the validation split."""
    for path, data in files.items():
        name = path.rpartition("/")[2].removesuffix(".mid")
        if split != {"0": "test", "5": "test", "1": "validation"}.get(name[-1], "train"):
            continue
        recording = read_recording(data)
        if len(recording.tracks) != 2:
            continue
        piano, labels = recording.tracks
        blocks = defaultdict(list)
        for played in labels.playing:
            if midi.kind_of(played.message) == midi.NOTE_ON:
                blocks[round(played.tick)].append(played.message[1])
        # Dropped by two octaves, the labels' close voicings cannot be taken as rootless.
        readings = {
            at: read_voicing(tuple(sorted(p - 24 for p in block)), None)
            for at, block in blocks.items()
        }
        changes = tuple(Change(at, each.chord if each else None) for at, each in readings.items())
        yield Accompaniment(name, piano.playing, LeadSheet(recording.meters, changes))
