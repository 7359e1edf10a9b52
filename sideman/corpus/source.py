"""A zip, a folder or a single file, seen as one set of named files."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from sideman.errors import SidemanError
from sideman.files import MEGABYTE, read_bytes

LARGEST_FILE = 20 * MEGABYTE
LARGEST_TOTAL = 500 * MEGABYTE  # of the files that are read, unpacked


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._zipped = path.suffix.lower() == ".zip" and not path.is_dir()
        self._root = path if path.is_dir() else path.parent
        if self._zipped:
            with self._archive() as archive:
                sizes = {info.filename: info.file_size for info in archive.filelist}
        else:
            files = filter(Path.is_file, path.rglob("*")) if path.is_dir() else [path]
            sizes = {file.relative_to(self._root).as_posix(): file.stat().st_size for file in files}
        # Hidden files include the `._name` companions that macOS puts in zips.
        self._sizes = {
            name: sizes[name]
            for name in sorted(sizes)
            if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
        }

    def names(self, *patterns: str) -> list[str]:
        """The files whose paths end in one of the glob patterns."""
        return [
            name
            for name in self._sizes
            if any(PurePosixPath(self._root.name, name).match(pattern) for pattern in patterns)
        ]

    def read(self, *patterns: str) -> dict[str, bytes]:
        names = self.names(*patterns)
        sizes = [self._sizes[name] for name in names]
        if sum(sizes) > LARGEST_TOTAL or max(sizes, default=0) > LARGEST_FILE:
            raise SidemanError(
                f"{self.path} is too large: the limits are {LARGEST_FILE // MEGABYTE} MB "
                f"a file and {LARGEST_TOTAL // MEGABYTE} MB in all, unpacked"
            )
        if not self._zipped:
            return {name: read_bytes(self._root / name, LARGEST_FILE) for name in names}
        with self._archive() as archive:
            return {name: archive.read(name) for name in names}

    def digest(self, *patterns: str) -> str:
        """SHA-256 over the matching files' contents, however they are named and packed."""
        digests = sorted(hashlib.sha256(data).digest() for data in self.read(*patterns).values())
        return hashlib.sha256(b"".join(digests)).hexdigest()

    @contextmanager
    def _archive(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                yield archive
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise SidemanError(f"{self.path} is not a readable zip: {error}") from error
