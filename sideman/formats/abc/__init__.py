"""Lead sheets in ABC notation, to the 2.1 standard."""

from sideman.formats.abc.tune import TuneText, read_tune, split_tunebook

__all__ = ["TuneText", "read_tune", "split_tunebook"]
