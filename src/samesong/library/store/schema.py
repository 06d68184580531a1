"""The tables of a library, and how an older library is brought up to date."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import closing
from sqlite3 import Connection

APPLICATION_ID = int.from_bytes(b"SAME")

TABLES = """
-- Every format keeps this table, so that any release can name the one that wrote a library.
CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO settings VALUES ('revision', 0);

-- One row for each distinct sound, however many files hold it.
CREATE TABLE recordings (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,         -- derived from its first digest, and kept through re-analysis
    digest INTEGER NOT NULL UNIQUE,  -- a hash of its packed descriptors
    version INTEGER NOT NULL,        -- of the analysis that made them
    duration REAL NOT NULL,          -- in seconds
    audible REAL,                    -- its seconds that are not silent
    signature BLOB                   -- with `audible`, for finding its copies: see masters.py
);
CREATE TABLE descriptors (
    recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    packed BLOB NOT NULL
);
-- Band levels at a fine time step, which tell an edit from a copy.
-- A recording added in format 1 has none until one of its files is added again.
CREATE TABLE envelopes (
    recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    checksum INTEGER NOT NULL,
    packed BLOB NOT NULL
);

-- Lyrics: see lyric_index.py. Each transcribed recording has a row here, even an instrumental.
CREATE TABLE words (
    recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE,
    version INTEGER NOT NULL,        -- of the transcription
    size INTEGER NOT NULL,           -- its number of different n-grams
    floor REAL NOT NULL              -- the gain that another must exceed to be in its `nominees`
);
-- The inverted index: each hashed n-gram of a recording's lyrics, its weight and its time.
CREATE TABLE grams (
    recording INTEGER NOT NULL REFERENCES words ON DELETE CASCADE,
    hash INTEGER NOT NULL,
    weight INTEGER NOT NULL,
    second INTEGER NOT NULL,
    PRIMARY KEY (recording, hash, weight, second)
) WITHOUT ROWID;
CREATE INDEX grams_by_hash ON grams (hash);
-- Each recording's candidates by lyrics, and the gain that shared lyrics add to the pair's score.
CREATE TABLE nominees (
    recording INTEGER NOT NULL REFERENCES words ON DELETE CASCADE,
    other INTEGER NOT NULL REFERENCES words ON DELETE CASCADE,
    gain REAL NOT NULL,
    PRIMARY KEY (recording, other)
) WITHOUT ROWID;
CREATE INDEX nominees_by_other ON nominees (other);

-- The file entries, with what change detection needs: see change_detection.py.
CREATE TABLE files (
    path BLOB NOT NULL UNIQUE,       -- absolute, as the user named it
    target BLOB NOT NULL UNIQUE,     -- with its links resolved
    volume BLOB NOT NULL,            -- the mount point of its drive
    recording INTEGER NOT NULL REFERENCES recordings,
    own_id TEXT,                     -- the user's own id for the file
    artist TEXT,
    title TEXT,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,       -- st_mtime_ns
    changed INTEGER NOT NULL,        -- st_ctime_ns
    sample INTEGER NOT NULL,         -- a checksum of a few parts of the file
    inode INTEGER,                   -- this and the rest are NULL for a file added in format 1
    checksum INTEGER,                -- of all of its bytes
    damage TEXT,
    quality BLOB,
    work TEXT                        -- from its tags: empty if none, and NULL before format 5
);
CREATE INDEX files_by_recording ON files (recording);
CREATE INDEX files_by_size ON files (size, sample);
CREATE INDEX files_by_inode ON files (inode);
CREATE INDEX files_by_own_id ON files (own_id) WHERE own_id IS NOT NULL;
CREATE INDEX files_by_work ON files (work);

-- The work ids that the user has given, under the track's own id or else its recording's.
CREATE TABLE own_works (track TEXT PRIMARY KEY, work TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX own_works_by_work ON own_works (work);

-- The pairs that the user confirmed (`same` is 1) or rejected (0). They are keyed by recording id
-- and outlive their recordings, so a decision applies again if those are added back.
CREATE TABLE decisions (
    first TEXT NOT NULL,
    second TEXT NOT NULL CHECK (first < second),
    same INTEGER NOT NULL,
    PRIMARY KEY (first, second)
) WITHOUT ROWID;

-- The fingerprint of each sound that has a decision and is not among the recordings, so that the
-- decision still applies to its copies.
CREATE TABLE absent (
    id TEXT PRIMARY KEY,
    duration REAL NOT NULL,
    audible REAL,
    signature BLOB,
    packed BLOB NOT NULL
);

-- The remaining tables are caches. In each, `scoring` is a hash of the score model or of the rules
-- that gave the results, and rows with another hash are not used.

-- The neighbour cache: see cache/neighbour_cache.py. A scope is a set of recordings that were
-- grouped together. Its name is a hash of their paths, or empty for the whole library.
CREATE TABLE scopes (
    number INTEGER PRIMARY KEY,
    name BLOB NOT NULL UNIQUE,
    scoring TEXT NOT NULL,
    share REAL NOT NULL              -- at least this fraction of its pairs was scored in full
);
-- Each recording's best scores within a scope: see cache/neighbour_lists.py.
CREATE TABLE neighbours (
    scope INTEGER NOT NULL REFERENCES scopes ON DELETE CASCADE,
    digest INTEGER NOT NULL,
    turn INTEGER NOT NULL,           -- the order in which recordings joined the scope
    reached INTEGER NOT NULL,        -- it has been compared with every turn before this one
    packed BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    UNIQUE (scope, digest)
);
-- The music's scores of pairs that lyrics made candidates: see cache/pair_scores.py.
CREATE TABLE scores (
    first INTEGER NOT NULL,          -- the lower of two digests
    second INTEGER NOT NULL,
    scoring TEXT NOT NULL,
    score REAL NOT NULL,
    PRIMARY KEY (first, second)
) WITHOUT ROWID;
-- Whether all of one recording's audio is inside another: see cache/containments.py.
CREATE TABLE containments (
    part INTEGER NOT NULL,           -- two digests
    whole INTEGER NOT NULL,
    scoring TEXT NOT NULL,
    inside INTEGER NOT NULL,
    PRIMARY KEY (part, whole)
) WITHOUT ROWID;
-- A cache of what `groups` inferred, which searches use: see cache/known_works.py.
CREATE TABLE works (
    scoring TEXT NOT NULL,
    lyrics INTEGER NOT NULL,         -- whether lyrics took part
    decisions BLOB NOT NULL,         -- a hash of the user's decisions at the time
    checksum INTEGER NOT NULL,
    packed BLOB NOT NULL,
    UNIQUE (scoring, lyrics)
);
"""


def add_quality_and_envelopes(db: Connection) -> None:
    """Migrate to format 2. The new columns stay empty until `add` meets each file again."""
    for statement in (
        "ALTER TABLE recordings ADD COLUMN audible REAL",
        "ALTER TABLE recordings ADD COLUMN signature BLOB",
        "ALTER TABLE files ADD COLUMN inode INTEGER",
        "ALTER TABLE files ADD COLUMN checksum INTEGER",
        "ALTER TABLE files ADD COLUMN damage TEXT",
        "ALTER TABLE files ADD COLUMN quality BLOB",
        "DROP INDEX files_by_size",
        "CREATE INDEX files_by_size ON files (size, sample)",
        "CREATE INDEX files_by_inode ON files (inode)",
        "CREATE TABLE envelopes (recording INTEGER PRIMARY KEY "
        "REFERENCES recordings ON DELETE CASCADE, checksum INTEGER NOT NULL, packed BLOB NOT NULL)",
        "CREATE TABLE absent (id TEXT PRIMARY KEY, duration REAL NOT NULL, audible REAL, "
        "signature BLOB, packed BLOB NOT NULL)",
        "CREATE TABLE containments (part INTEGER NOT NULL, whole INTEGER NOT NULL, "
        "scoring TEXT NOT NULL, inside INTEGER NOT NULL, PRIMARY KEY (part, whole)) WITHOUT ROWID",
    ):
        db.execute(statement)


def add_known_works(db: Connection) -> None:
    """Format 3. The next `groups` fills the table."""
    db.execute(
        "CREATE TABLE works (scoring TEXT NOT NULL, lyrics INTEGER NOT NULL, "
        "decisions BLOB NOT NULL, checksum INTEGER NOT NULL, packed BLOB NOT NULL, "
        "UNIQUE (scoring, lyrics))"
    )


def drop_index_blocks(db: Connection) -> None:
    """Format 4. The candidate index is in files of its own, which are made when first needed."""
    db.execute("DROP TABLE shelves")


def add_work_ids(db: Connection) -> None:
    """Format 5. A file's work is read from its tags when `add` next meets it."""
    for statement in (
        "ALTER TABLE files ADD COLUMN work TEXT",
        "CREATE INDEX files_by_work ON files (work)",
        "CREATE TABLE own_works (track TEXT PRIMARY KEY, work TEXT NOT NULL) WITHOUT ROWID",
        "CREATE INDEX own_works_by_work ON own_works (work)",
    ):
        db.execute(statement)


# Entry i takes format i + 1 to format i + 2. TABLES always describes the newest.
MIGRATIONS: list[Callable[[Connection], None]] = [
    add_quality_and_envelopes,
    add_known_works,
    drop_index_blocks,
    add_work_ids,
]


def newest_format() -> int:
    return 1 + len(MIGRATIONS)


def stored_format(db: Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def release() -> str:
    """Return the version of samesong that is installed."""
    from importlib.metadata import version

    return version("samesong")


def create(db: Connection) -> None:
    db.executescript(
        f"PRAGMA auto_vacuum = FULL; PRAGMA application_id = {APPLICATION_ID};"
        f"BEGIN; {TABLES} COMMIT;"
    )
    _sign(db)


def migrate(db: Connection) -> None:
    """Update an older library to the newest format. Call it inside a transaction."""
    for migration in MIGRATIONS[stored_format(db) - 1 :]:
        step = migration.__name__.replace("_", " ").strip()
        logging.getLogger("samesong").info("Updating the library's format: %s.", step)
        migration(db)
    _sign(db)


def emulate(db: Connection) -> None:
    """Let this connection read an older library that cannot be written, as if it were migrated.

    Temporary tables and views, which take precedence over the stored ones, supply the missing
    tables as empty and the missing columns as NULL. This works because no migration adds any data.
    """
    with closing(sqlite3.connect(":memory:")) as newest:
        newest.executescript(TABLES)
        for (table,) in newest.execute("SELECT name FROM sqlite_schema WHERE type = 'table'"):
            wanted, stored = (_columns(connection, table) for connection in (newest, db))
            if not stored:
                db.execute(f"CREATE TEMP TABLE {table} ({', '.join(wanted)})")
            elif nulls := "".join(f", NULL AS {name}" for name in wanted if name not in stored):
                db.execute(f"CREATE TEMP VIEW {table} AS SELECT *{nulls} FROM main.{table}")


def _columns(db: Connection, table: str) -> list[str]:
    return [name for _, name, *_ in db.execute(f"PRAGMA main.table_info({table})")]


def _sign(db: Connection) -> None:
    """Record the library's format and the release that wrote it."""
    db.execute(f"PRAGMA user_version = {newest_format()}")
    db.execute("REPLACE INTO settings VALUES ('release', ?)", (release(),))
