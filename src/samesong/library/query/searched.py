"""The result for one of many queries."""

from dataclasses import dataclass
from typing import Any, Literal

from samesong.matching import Match


@dataclass(frozen=True)
class Searched:
    """What `Library.search_files` found for one file.

    Attributes
    ----------
    query
        The file's path, as it was given or found.
    matches
        As from `Library.search`.
    reason
        Why the file cannot be used, or None if it can.
    damage
        How the file is damaged, if it is. What could be decoded was searched for.
    """

    query: str
    matches: tuple[Match, ...] = ()
    reason: str | None = None
    damage: str | None = None

    @property
    def status(self) -> Literal["matched", "none", "unusable"]:
        if self.reason is not None:
            return "unusable"
        return "matched" if any(m.verdict != "unrelated" for m in self.matches) else "none"

    def to_json(self) -> dict[str, Any]:
        return {
            "query": self.query,
            "status": self.status,
            "matches": [match.to_json() for match in self.matches],
            "reason": self.reason,
            "damage": self.damage,
        }
