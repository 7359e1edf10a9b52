"""The tiny bundles in tests/stored: one of each family."""

import zipfile
from pathlib import Path

STORED = Path(__file__).with_name("stored")
FORMAT_1 = STORED / "format1"


def unpacked(family, folder):
    (path,) = STORED.glob(f"format*/{family}.zip")
    with zipfile.ZipFile(path) as archive:
        archive.extractall(folder / family)
    return folder / family
