"""The library: a collection's descriptors in one SQLite file, and the queries that use them.

A *recording* is one distinct sound, identified by the *digest* (a hash) of its descriptors. An
*entry* is a file that holds a recording, and several files may hold the same one. Recordings are
*copies* of one *master* if they are different encodings of the same performance.
"""

from samesong.errors import Skipped
from samesong.library.checking import Report
from samesong.library.decisions.records import Decision
from samesong.library.ingest.adding import Added
from samesong.library.ingest.scanning import PassedOver
from samesong.library.library import Library
from samesong.library.query.disagreements import Disagreement
from samesong.library.query.group_results import Container, Group, Groups, Member
from samesong.library.query.played import Played
from samesong.library.query.searched import Searched
from samesong.library.store.entries import Entry

__all__ = [
    "Added",
    "Container",
    "Decision",
    "Disagreement",
    "Entry",
    "Group",
    "Groups",
    "Library",
    "Member",
    "PassedOver",
    "Played",
    "Report",
    "Searched",
    "Skipped",
]
