"""What was measured in each picture file, kept on disk. A cache that fails only costs time."""

import sqlite3
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..stage import Integers
from ..vision.map import Plane

LARGEST = 2 * 2**30
"""Bytes that it keeps. The oldest entries go first."""
_WRITTEN_AT_ONCE = 2**22
_HEAD = struct.Struct("<16s4I")


class Measured(NamedTuple):
    """One picture."""

    digest: bytes
    """16 bytes that pictures with the same pixels share."""
    shape: tuple[int, ...]
    words: Integers
    cells: Plane
    """(maps, cells), and empty if the recipe has none."""


class PictureCache:
    def __init__(self, file: Path) -> None:
        self._file, self._unwritten, self._unwritten_bytes = file, [], 0
        self._database: Any = None
        for _ in range(2):  # the first try removes a damaged file
            with suppress(OSError), self._forgiving():
                file.parent.mkdir(parents=True, exist_ok=True)
                self._database = self._database or _open(file)

    def __contains__(self, key: bytes) -> bool:
        return bool(self._ask("SELECT 1 FROM pictures WHERE key = ?", key))

    def get(self, key: bytes) -> Measured | None:
        for entry, checksum in self._ask("SELECT entry, checksum FROM pictures WHERE key = ?", key):
            if isinstance(entry, bytes) and zlib.crc32(entry, zlib.crc32(key)) == checksum:
                digest, height, width, count, maps = _HEAD.unpack_from(entry)
                words = np.frombuffer(entry, "<i8", count, _HEAD.size)
                cells = np.frombuffer(entry[_HEAD.size + words.nbytes :], np.uint8)
                return Measured(digest, (height, width), words, cells.reshape(maps, -1))
        return None

    def put(self, key: bytes, picture: Measured) -> None:
        head = _HEAD.pack(picture.digest, *picture.shape, len(picture.words), len(picture.cells))
        entry = head + picture.words.astype("<i8").tobytes() + picture.cells.tobytes()
        self._unwritten.append((key, entry, zlib.crc32(entry, zlib.crc32(key))))
        self._unwritten_bytes += len(entry)
        if self._unwritten_bytes > _WRITTEN_AT_ONCE:
            self._write()

    def close(self) -> None:
        self._write()
        # Only now, so that a set that is larger than the cache does not push out what it has yet to read.
        sizes = "SELECT rowid AS age, sum(length(entry)) OVER (ORDER BY rowid DESC) AS newer FROM pictures"
        self._ask(f"DELETE FROM pictures WHERE rowid <= (SELECT max(age) FROM ({sizes}) WHERE newer > ?)", LARGEST)
        if self._database:
            self._database.close()

    def _write(self) -> None:
        rows, self._unwritten, self._unwritten_bytes = self._unwritten, [], 0
        if rows and self._database:
            with self._forgiving(), self._database:
                self._database.executemany("INSERT OR REPLACE INTO pictures VALUES (?, ?, ?)", rows)

    def _ask(self, query: str, value: object) -> list[Any]:
        if self._database:
            with self._forgiving(), self._database, closing(self._database.execute(query, (value,))) as answer:
                return answer.fetchall()
        return []

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        """After an error it does without the file. One that is damaged, and not just busy or full, is removed."""
        try:
            yield
        except sqlite3.Error as error:
            if self._database:
                self._database.close()
            self._database = None
            if not isinstance(error, sqlite3.OperationalError):
                with suppress(OSError):
                    self._file.unlink()


def _open(file: Path) -> sqlite3.Connection:
    database = sqlite3.connect(file)
    try:
        return database.executescript(
            "PRAGMA auto_vacuum = FULL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS pictures (key BLOB UNIQUE, entry BLOB, checksum INTEGER);"
        ).connection
    except sqlite3.Error:
        database.close()
        raise
