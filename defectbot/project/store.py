"""Text kept by key, in memory and, where there is a folder for it, between runs.

The file only ever saves time. Whatever goes wrong with it, a value is right or absent.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from zlib import crc32

FILE_NAME = "cache.sqlite3"
MAX_FILE_BYTES = 256 * 2**20
_SECONDS_TO_WAIT = 0.2
_KEYS_A_QUERY = 500
_ENGINE = ("core", "syntax", "ir", "flow", "inference", "project")


class Store:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._values: dict[str, str | None] = {}
        self._unsaved: set[str] = set()

    def get(self, key: str) -> str | None:
        if key not in self._values:
            self.load([key])
        return self._values[key]

    def put(self, key: str, value: str) -> None:
        self._values[key] = value
        self._unsaved.add(key)

    def load(self, keys: Sequence[str]) -> None:
        """Fetches many at once."""
        missing = [key for key in keys if key not in self._values]
        self._values |= dict.fromkeys(missing)
        for start in range(0, len(missing) if self._folder else 0, _KEYS_A_QUERY):
            wanted = {_encoded(key): key for key in missing[start : start + _KEYS_A_QUERY]}
            query = f"SELECT key, value, checksum FROM entries WHERE key IN ({','.join('?' * len(wanted))})"
            with self._best_effort():
                for key, value, checksum in self._database.execute(query, list(wanted)):
                    if key in wanted and isinstance(value, bytes) and checksum == self._checksum(key, value):
                        self._values[wanted[key]] = value.decode(errors="surrogateescape")

    def save(self) -> None:
        if not self._folder or not self._unsaved:
            return
        rows = [(_encoded(key), _encoded(self._values[key] or "")) for key in self._unsaved]
        self._unsaved.clear()
        with self._best_effort(), self._database as database:
            insert = "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)"
            database.executemany(insert, [(*row, self._checksum(*row)) for row in rows])
            (pages,), (page_bytes,) = (
                database.execute(f"PRAGMA {each}").fetchone() for each in ("page_count", "page_size")
            )
            if pages * page_bytes > MAX_FILE_BYTES:
                database.rollback()
                raise ValueError("the cache is full")

    def close(self) -> None:
        if database := vars(self).pop("_database", None):
            database.close()

    def _checksum(self, key: bytes, value: bytes) -> int:
        """It fails for what is damaged, and for what another version of defectbot wrote."""
        return crc32(value, crc32(key, self._engine_checksum))

    @cached_property
    def _engine_checksum(self) -> int:
        packages = (Path(__file__).parent.parent / name for name in _ENGINE)
        sources = sorted(path for folder in packages for path in folder.iterdir() if path.is_file())
        return crc32(b"".join(path.read_bytes() for path in sources))

    @cached_property
    def _database(self) -> sqlite3.Connection:
        assert self._folder
        self._folder.mkdir(exist_ok=True)
        path = self._folder / FILE_NAME
        database = sqlite3.connect(path, timeout=_SECONDS_TO_WAIT)
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB, checksum)")
        return database

    @contextmanager
    def _best_effort(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:
            folder, self._folder = self._folder, None
            self.close()
            is_busy_or_read_only = getattr(error, "sqlite_errorname", "").startswith(
                ("SQLITE_BUSY", "SQLITE_READONLY")
            )
            if folder and not is_busy_or_read_only:
                with suppress(OSError):
                    (folder / FILE_NAME).unlink()


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
