"""Matching: from tracks to scores, verdicts, setlists and groups, unaware of any store.

A question passes through four steps, each a subpackage:

1. `candidates` chooses the few tracks that are worth comparing in full.
2. `features` measures each pair.
3. `scoring` weighs those features into a score, and has the thresholds.
4. `pair`, `retrieval` and `clustering` decide about one pair, one query and a whole collection. The
   last two go by what `works` infers.

`tracks` and `fingerprints` serve them all. The modules beside this one define the methods that
`evaluate` ranks with, the paper's among them.
"""

from typing import TYPE_CHECKING

from samesong import lazy
from samesong.matching.match import Match, Span

if TYPE_CHECKING:
    from samesong.matching.fingerprints.overlap import audible_seconds as audible_seconds
    from samesong.matching.fingerprints.overlap import same_master as same_master
    from samesong.matching.fingerprints.overlap import shared_sound as shared_sound
    from samesong.matching.fingerprints.overlap import signature as signature
    from samesong.matching.pair.verdict import compare as compare

# These import Numba, which listing or rescanning a library does not need. They load on first use.
_HOMES = {
    "audible_seconds": "fingerprints.overlap",
    "compare": "pair.verdict",
    "same_master": "fingerprints.overlap",
    "shared_sound": "fingerprints.overlap",
    "signature": "fingerprints.overlap",
}
__all__ = ["Match", "Span"]
__getattr__ = lazy.loader(__name__, _HOMES)
