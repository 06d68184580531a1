"""The library: a collection's descriptors in one SQLite file, and the questions put to it."""

from samesong.errors import Skipped
from samesong.library.adding import Added
from samesong.library.checking import Report
from samesong.library.decisions import Decision
from samesong.library.entries import Entry
from samesong.library.groups import Container, Group, Groups, Member
from samesong.library.library import Library
from samesong.library.queries import Played
from samesong.library.scanning import PassedOver

__all__ = [
    "Added",
    "Container",
    "Decision",
    "Entry",
    "Group",
    "Groups",
    "Library",
    "Member",
    "PassedOver",
    "Played",
    "Report",
    "Skipped",
]
