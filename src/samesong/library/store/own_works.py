"""The work ids that the user has given to tracks.

Each is kept under its track's id, so it follows that id when a file is moved, renamed or edited.
"""

import json
import re
from collections.abc import Iterable, Mapping
from sqlite3 import Connection

from samesong.errors import InputError

# For a row of `files JOIN recordings`: the user's work id, or else the one in the file's tags.
WORK = (
    "coalesce((SELECT work FROM own_works WHERE track = own_id), "
    "(SELECT work FROM own_works WHERE track = id), nullif(files.work, ''))"
)

_ISWC = re.compile(r"T(\d{3})(\d{3})(\d{3})(\d)", re.ASCII)


def spellings(work: str) -> tuple[str, ...]:
    """The ways to write one work id, the same for each of them. Only an ISWC has several."""
    if not (iswc := _ISWC.fullmatch(re.sub("[-. ]", "", work.upper()))):
        return (work,)
    forms = ("T{}{}{}{}", "T-{}.{}.{}-{}", "T-{}{}{}-{}", "T-{}.{}.{}.{}", "T {} {} {} {}")
    return tuple(form.format(*iswc.groups()) for form in forms)


def tidied(work: str) -> str:
    """A work id as it is stored: as it is, unless it is an ISWC in an unusual spelling."""
    return work if work in (known := spellings(work)) else known[1]


def checked(work: str | None) -> str | None:
    if work is not None and not (isinstance(work, str) and work.strip() and work.isprintable()):
        raise InputError(f"a work id must be printable text, not {work!r}")
    return work and tidied(work)


def give(db: Connection, works: Mapping[bytes, str | None]) -> None:
    """Set the work of each file that has an entry, by its resolved path. None takes it away."""
    query = "SELECT own_id, id FROM files JOIN recordings ON recording = number WHERE target = ?"
    for target, work in works.items():
        for own_id, name in db.execute(query, (target,)).fetchall():
            if work is None:
                db.execute("DELETE FROM own_works WHERE track IN (?, ?)", (own_id, name))
            else:
                db.execute("REPLACE INTO own_works VALUES (?, ?)", (own_id or name, work))


def rename(db: Connection, old: str, new: str) -> None:
    """Let a track that gets a new id of the user's keep its work, unless that id has one."""
    query = "INSERT OR IGNORE INTO own_works SELECT ?, work FROM own_works WHERE track = ?"
    db.execute(query, (new, old))


def forget_unused(db: Connection, names: Iterable[str] | None = None) -> None:
    """Drop the works of the ids that no track has any longer: all, or those among `names`."""
    among = "1" if names is None else "track IN (SELECT value FROM json_each(?))"
    db.execute(
        f"DELETE FROM own_works WHERE {among} "
        "AND NOT EXISTS (SELECT 1 FROM files WHERE own_id = track) "
        "AND NOT EXISTS (SELECT 1 FROM recordings WHERE id = track)",
        () if names is None else (json.dumps([*names]),),
    )


def recordings_of(db: Connection, work: str) -> list[int]:
    """The digests of the recordings that have a file of this work, in order."""
    spelt = "(SELECT value FROM json_each(?1))"
    named = f"(SELECT track FROM own_works WHERE work IN {spelt})"
    # One query for each way to have the work, so that each can use its own index.
    queries = (
        f"SELECT digest FROM files JOIN recordings ON recording = number WHERE {WORK} IN {spelt} "
        f"AND {way}"
        for way in (f"own_id IN {named}", f"id IN {named}", f"files.work IN {spelt}")
    )
    rows = db.execute(" UNION ".join(queries), (json.dumps(spellings(work)),))
    return sorted(digest for (digest,) in rows)
