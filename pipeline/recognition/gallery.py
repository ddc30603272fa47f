"""Enrolled people and the attendance log, in one SQLite file (docs/recognition.md)."""

import hashlib
import os
import sqlite3
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from eyeshine.hardware.face.landmarks import FRONTAL_CAMERA
from eyeshine.hardware.support.arrays import Array
from eyeshine.hardware.support.errors import InputError
from eyeshine.pipeline.recognition.cohort import MAX_PEOPLE
from eyeshine.pipeline.recognition.matchers import MATCHERS
from eyeshine.pipeline.recognition.roster import Roster
from eyeshine.pipeline.recognition.views import ViewKind, Views

APPLICATION_ID, SCHEMA_VERSION = int.from_bytes(b"EyeS"), 3
UNKNOWN = "unknown"
MAX_NAME_LENGTH = 200
LOCK_PATIENCE_S = 120.0
REPEAT_AFTER = timedelta(seconds=60)  # someone who stays in view is logged no more often
_REFRESH_BATCH = 200

# A view is kept so that a later model can make its own template from it.
_SCHEMA = (
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE,"
    " enrolled_at TEXT NOT NULL, is_stranger INTEGER NOT NULL DEFAULT 0)",
    "CREATE TABLE views (id INTEGER PRIMARY KEY, person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,"
    " kind TEXT NOT NULL, pixels BLOB NOT NULL, camera TEXT)",
    "CREATE TABLE templates (view INTEGER NOT NULL REFERENCES views ON DELETE CASCADE, model TEXT NOT NULL,"
    " vector BLOB NOT NULL, UNIQUE (view, model))",
    "CREATE TABLE log (time TEXT NOT NULL, person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,"
    " event TEXT NOT NULL, score REAL NOT NULL, checked TEXT)",
    "CREATE INDEX views_by_person ON views (person, kind)",
    "CREATE INDEX log_by_person ON log (person, time)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)

_FROM_VERSION = {
    1: ("ALTER TABLE log ADD COLUMN checked TEXT", "PRAGMA user_version = 2"),
    2: (
        "ALTER TABLE people ADD COLUMN is_stranger INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE views ADD COLUMN camera TEXT",
        "PRAGMA user_version = 3",
    ),
}


@dataclass(frozen=True)
class LogEntry:
    time: str
    name: str
    event: str
    score: float
    checked: tuple[str, ...] | None  # the signs of life that were tested; version 1 did not record them

    @property
    def checked_words(self) -> str:
        return "not recorded" if self.checked is None else " ".join(self.checked) or "nothing"


@dataclass(frozen=True)
class CohortSize:
    view: ViewKind
    camera: str
    members: int
    strangers: int


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= MAX_NAME_LENGTH or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise InputError(f"{name!r:.60}: a name has 1 to {MAX_NAME_LENGTH} printable characters")
    if name.casefold() == UNKNOWN:
        raise InputError(f"{name}: is what strangers are called; choose another name")
    return name


@contextmanager
def open_gallery(path: Path, create: bool = False) -> Iterator["Gallery"]:
    try:
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        if not path.is_file():
            raise InputError(f"{path}: no such gallery; `eyeshine gallery enroll` makes one")
        connection = sqlite3.connect(path.resolve(), timeout=LOCK_PATIENCE_S, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{path}: cannot be opened: {error}") from error
    try:
        yield Gallery(path, connection)
    except sqlite3.Error as error:
        raise InputError(f"{path}: cannot be used as a gallery: {error}") from error
    finally:
        connection.close()


class Gallery:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self._path, self._db = path, connection
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA temp_store = MEMORY")  # or VACUUM would copy faces to another folder
        is_new = not self._one("SELECT count(*) FROM sqlite_master")
        if not is_new and self._one("PRAGMA application_id") != APPLICATION_ID:
            raise InputError(f"{path}: is another program's database, not a gallery")
        if not is_new and (version := self._version) not in (*_FROM_VERSION, SCHEMA_VERSION):
            raise InputError(f"{path}: has schema version {version}, which needs a later Eyeshine")
        if path.stat().st_mode & 0o077:  # as after a copy
            try:
                path.chmod(path.stat().st_mode & 0o700)
            except OSError as error:
                raise InputError(
                    f"{path}: others can read it, and that cannot be changed: {error.strerror}"
                ) from error
        if is_new:
            with self.writing():
                for statement in () if self._one("SELECT count(*) FROM sqlite_master") else _SCHEMA:
                    connection.execute(statement)
        elif (
            self._version in _FROM_VERSION
            and os.access(path, os.W_OK)
            and os.access(path.resolve().parent, os.W_OK)
        ):
            with self.writing():  # another process may have come first
                for older in range(self._version, SCHEMA_VERSION):
                    for statement in _FROM_VERSION[older]:
                        connection.execute(statement)

    def enroll(self, name: str, samples: Sequence[Views]) -> str:
        """Stores views, which `enrolment.enrol` has checked. Returns the name as the gallery spells it."""
        return self._stored(checked_name(name), samples, is_stranger=False)

    def add_stranger(self, samples: Sequence[Views]) -> bool:
        """Someone who is never accepted, and joins the cohort. False if these views were added before."""
        digest = hashlib.sha256(b"".join(view.tobytes() for view in samples[0].pixels.values())).hexdigest()
        with self.writing():
            name = f"\t{digest}"  # which no person can have
            is_new = not self._one("SELECT count(*) FROM people WHERE key = ?", name)
            if is_new:
                self._stored(name, samples, is_stranger=True)
        return is_new

    def forget_strangers(self) -> int:
        with self.writing():
            count = self._db.execute("DELETE FROM people WHERE is_stranger").rowcount
        self._db.execute("VACUUM")
        return count

    def cohorts(self) -> list[CohortSize]:
        if not self._knows_cameras:
            return []
        rows = self._db.execute(
            "SELECT kind, camera, sum(NOT is_stranger), sum(is_stranger) FROM people"
            " JOIN (SELECT DISTINCT person, kind, camera FROM views) ON person = id"
            " WHERE camera IS NOT NULL GROUP BY kind, camera"
        )
        return [CohortSize(*row) for row in rows]

    def seen_by(self, matcher: str, camera: str, but: str = "") -> list[tuple[str, Array]]:
        """The templates of the first people whom a camera saw, members and strangers alike."""
        if not self._knows_cameras:
            return []
        self._refresh(matcher)
        rows = self._db.execute(
            "SELECT name, vector FROM people JOIN views ON person = people.id"
            " JOIN templates ON view = views.id"
            " WHERE kind = ?1 AND camera = ?2 AND model = ?3 AND key != ?4 AND person IN"
            " (SELECT DISTINCT person FROM views WHERE kind = ?1 AND camera = ?2 ORDER BY person LIMIT ?5)"
            " ORDER BY views.id",
            (MATCHERS[matcher].view, camera, MATCHERS[matcher].version, but.casefold(), MAX_PEOPLE),
        )
        return [(name, np.frombuffer(vector, "<f2")) for name, vector in rows]

    def _stored(self, name: str, samples: Sequence[Views], is_stranger: bool) -> str:
        rows = [
            (kind, view, views.cameras.get(kind), matcher.version, matcher.template(view))
            for views in samples
            for kind, view in views.pixels.items()
            for matcher in [next(each for each in MATCHERS.values() if each.view == kind)]
        ]
        with self.writing():
            self._db.execute(
                "INSERT OR IGNORE INTO people (name, key, enrolled_at, is_stranger) VALUES (?, ?, ?, ?)",
                (name, name.casefold(), _stamp(_now()), is_stranger),
            )
            person = self._one("SELECT id FROM people WHERE key = ?", name.casefold())
            for kind, view, camera, model, template in rows:
                added = self._db.execute(
                    "INSERT INTO views (person, kind, pixels, camera) VALUES (?, ?, ?, ?)",
                    (person, kind, view.tobytes(), camera),
                )
                self._db.execute(
                    "INSERT INTO templates VALUES (?, ?, ?)", (added.lastrowid, model, template.tobytes())
                )
            return self._one("SELECT name FROM people WHERE id = ?", person)

    def views_of(self, name: str) -> list[tuple[ViewKind, Array]]:
        """Empty for a name that is not enrolled."""
        rows = self._db.execute(
            "SELECT kind, pixels FROM views JOIN people ON person = people.id WHERE key = ?",
            (checked_name(name).casefold(),),
        )
        return [(kind, _as_view(pixels)) for kind, pixels in rows]

    def roster(self, matchers: Collection[str], only: str | None = None) -> Roster:
        """Templates of today's models alone. Any that are missing are first made from the views."""
        person = None if only is None else self._id_of(only)
        for name in matchers:
            self._refresh(name)
        query = (
            "SELECT name, vector FROM people JOIN views ON person = people.id"
            " JOIN templates ON view = views.id"
            f" WHERE kind = ?1 AND model = ?2 AND (?3 IS NULL OR person = ?3) AND {self._is_member}"
        )
        templates = (
            (who, name, np.frombuffer(vector, "<f2"))
            for name in matchers
            for who, vector in self._db.execute(query, (MATCHERS[name].view, MATCHERS[name].version, person))
        )
        return Roster(templates, self.seen_by)

    @property
    def revision(self) -> int:
        """Changes when another process writes."""
        return self._one("PRAGMA data_version")

    def people(self) -> list[dict[str, Any]]:
        listed = {
            name: {"name": name, "enrolled_at": time, "views": {}}
            for name, time in self._db.execute(
                f"SELECT name, enrolled_at FROM people WHERE {self._is_member} ORDER BY key"
            )
        }
        counts = (
            "SELECT name, kind, count(*) FROM people JOIN views ON person = people.id GROUP BY person, kind"
        )
        for name, kind, count in self._db.execute(counts):
            if name in listed:  # another process may be enrolling
                listed[name]["views"][kind] = count
        return list(listed.values())

    def forget(self, name: str) -> None:
        with self.writing():
            self._db.execute("DELETE FROM people WHERE id = ?", (self._id_of(name),))
        self._db.execute("VACUUM")  # rebalanced pages may hold stale copies of a row

    def note(self, name: str, event: str, score: float, checked: Sequence[str] = ()) -> None:
        """Adds to the attendance log, unless the person was logged in the last minute, or is forgotten."""
        self._db.execute(
            "INSERT INTO log SELECT ?, id, ?, ?, ? FROM people WHERE key = ?"
            " AND NOT EXISTS (SELECT 1 FROM log WHERE person = people.id AND time > ?)",
            (
                _stamp(_now()),
                event,
                round(score, 2),
                " ".join(checked),
                name.casefold(),
                _stamp(_now() - REPEAT_AFTER),
            ),
        )

    def log(self) -> list[LogEntry]:
        column = "NULL" if self._version == 1 else "checked"  # a read-only file is not migrated
        rows = self._db.execute(
            f"SELECT time, name, event, score, {column} FROM log JOIN people ON person = id"
            " ORDER BY log.rowid"
        )
        return [
            LogEntry(time, name, event, score, None if checked is None else tuple(checked.split()))
            for time, name, event, score, checked in rows
        ]

    @property
    def _version(self) -> int:
        return self._one("PRAGMA user_version")

    @property
    def _knows_cameras(self) -> bool:
        return self._version >= 3  # a read-only file is not migrated

    @property
    def _is_member(self) -> str:
        return "NOT is_stranger" if self._knows_cameras else "1"

    def _refresh(self, name: str) -> None:
        matcher = MATCHERS[name]
        stale = self._db.execute(
            "SELECT id FROM views INDEXED BY views_by_person WHERE kind = ?"
            " AND NOT EXISTS (SELECT 1 FROM templates WHERE view = views.id AND model = ?)",
            (matcher.view, matcher.version),
        ).fetchall()
        for start in range(0, len(stale), _REFRESH_BATCH):
            with self.writing():
                for (view,) in stale[start : start + _REFRESH_BATCH]:
                    for (pixels,) in self._db.execute(
                        "SELECT pixels FROM views WHERE id = ?", (view,)
                    ).fetchall():
                        template = matcher.template(_as_view(pixels))
                        self._db.execute(
                            "INSERT OR IGNORE INTO templates VALUES (?, ?, ?)",
                            (view, matcher.version, template.tobytes()),
                        )

    def _id_of(self, name: str) -> int:
        person = self._one("SELECT max(id) FROM people WHERE key = ?", checked_name(name).casefold())
        if person is None:
            raise InputError(f"{self._path}: nobody called {name} is enrolled")
        return person

    def _one(self, query: str, *values: Any) -> Any:
        return self._db.execute(query, values).fetchone()[0]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction, or a part of the one that is open."""
        if self._db.in_transaction:
            yield
            return
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield


def _as_view(pixels: bytes) -> Array:
    return np.frombuffer(pixels, np.uint8).reshape(FRONTAL_CAMERA.shape)


def _now() -> datetime:
    return datetime.now(UTC)


def _stamp(time: datetime) -> str:
    return time.isoformat(timespec="seconds")
