"""What one call to a library scores with, and the key under which its results are cached."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from samesong.compute import Compute
from samesong.library.cache.given_index import GivenIndex
from samesong.library.cache.memory import Memory
from samesong.library.store.recordings import StoredTracks
from samesong.matching.candidates import budget
from samesong.matching.retrieval.cascade import Cascade
from samesong.matching.scoring.model import ScoreModel, default_model


@dataclass(frozen=True)
class Matcher:
    """What one call to a library scores with.

    Attributes
    ----------
    index
        The user's own candidate index, if there is one, which replaces that of the `memory`.
    is_exhaustive
        Whether every pair is scored in full, with no index at all.
    may_save
        Whether what the stored index lacks is written, once it has been made.
    """

    model: ScoreModel
    compute: Compute
    memory: Memory
    index: GivenIndex | None = None
    is_exhaustive: bool = False
    may_save: bool = False

    @property
    def key(self) -> str:
        """Names the model, and the index too unless that is the stored one."""
        given = None if self.is_exhaustive else self.index
        return self.model.key + (f" {given.name}" if given else "")

    @property
    def is_default(self) -> bool:
        """Only the default drops what is cached under other keys, so experiments lose nothing."""
        return self.key == default_model().key

    def exhaustive(self, tracks: StoredTracks) -> Cascade:
        """A cascade in which every track is a candidate."""
        return Cascade(tracks, self.model, self.compute)

    @contextmanager
    def cascade(self, tracks: StoredTracks) -> Iterator[Cascade]:
        """A cascade over these tracks, which has an index if they are many."""
        if self.is_exhaustive or not budget.needs_index(len(tracks)):
            yield self.exhaustive(tracks)
        elif self.index:
            with self.index.holding(tracks) as index:
                yield Cascade(tracks, self.model, self.compute, index)
        else:
            stored = self.memory.index.over(tracks, self.compute, save=self.may_save)
            yield Cascade(tracks, self.model, self.compute, stored)
