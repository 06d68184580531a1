"""Matching: views and methods, verdicts, evidence and groups."""

from typing import TYPE_CHECKING

from samesong import lazy
from samesong.matching.match import Match, Span

if TYPE_CHECKING:
    from samesong.matching.ensemble import score_pairs as score_pairs
    from samesong.matching.grouping import Container as Container
    from samesong.matching.grouping import Member as Member
    from samesong.matching.grouping import find_groups as find_groups
    from samesong.matching.neighbours import NEIGHBOURS as NEIGHBOURS
    from samesong.matching.neighbours import Neighbours as Neighbours
    from samesong.matching.nomination import nominate as nominate
    from samesong.matching.ranking import search as search
    from samesong.matching.recording import audible_seconds as audible_seconds
    from samesong.matching.recording import same_master as same_master
    from samesong.matching.recording import shared_sound as shared_sound
    from samesong.matching.recording import signature as signature
    from samesong.matching.setlist import locate as locate
    from samesong.matching.shortlist import is_worthwhile as is_worthwhile
    from samesong.matching.shortlist import scored_share as scored_share
    from samesong.matching.shortlist import second_hand as second_hand
    from samesong.matching.shortlist import survivors as survivors
    from samesong.matching.sketches import Sketch as Sketch
    from samesong.matching.sketches import sketch as sketch
    from samesong.matching.verdicts import compare as compare
    from samesong.matching.word_links import add_words as add_words
    from samesong.matching.word_links import held_by_words as held_by_words

SCORING = "default-3"  # changes with every release that changes a pair's score or verdict

# These load Numba, which listing or rescanning a library does not need.
_HOMES = {
    "Container": "grouping",
    "Member": "grouping",
    "NEIGHBOURS": "neighbours",
    "Neighbours": "neighbours",
    "Sketch": "sketches",
    "add_words": "word_links",
    "audible_seconds": "recording",
    "compare": "verdicts",
    "find_groups": "grouping",
    "held_by_words": "word_links",
    "is_worthwhile": "shortlist",
    "locate": "setlist",
    "nominate": "nomination",
    "same_master": "recording",
    "score_pairs": "ensemble",
    "scored_share": "shortlist",
    "search": "ranking",
    "second_hand": "shortlist",
    "shared_sound": "recording",
    "signature": "recording",
    "sketch": "sketches",
    "survivors": "shortlist",
}
__all__ = ["SCORING", "Match", "Span"]
__getattr__ = lazy.loader(__name__, _HOMES)
