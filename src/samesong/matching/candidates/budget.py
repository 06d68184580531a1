"""How many candidates are scored in full, and from what size of collection an index is used."""

MOST_WITHOUT_INDEX = 300  # tracks, whose pairs are about half a minute of work
SEARCH_CANDIDATES = 48
CANDIDATES_PER_RESULT = 4  # for each result that is asked for, if that is more
GROUP_CANDIDATES = 12  # that each track chooses; as many others choose it, on average


def needs_index(tracks: int) -> bool:
    return tracks > MOST_WITHOUT_INDEX


def search_candidates(results: int) -> int:
    """How many tracks a search for so many results scores in full."""
    return max(SEARCH_CANDIDATES, CANDIDATES_PER_RESULT * results)


def grouping_share(tracks: int) -> float:
    """About what share of the pairs among so many tracks grouping scores in full."""
    return 2 * GROUP_CANDIDATES / tracks if needs_index(tracks) else 1.0
