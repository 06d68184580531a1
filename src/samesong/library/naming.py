"""What to call a group of files."""

from pathlib import Path

from samesong.library.groups import Group

LEAST_LETTERS = 4  # in a name: fewer are likely to be a word such as "the"


def song_name(group: Group) -> str:
    """The title in its tags, or the longest run of words in its files' names, or the first name."""
    if group.title:
        return group.title
    first, *others = (_words(Path(track.path).stem) for track in group.versions or group.tracks)
    texts = [f" {' '.join(words).casefold()} " for words in others]
    runs = (" ".join(first[i:j]) for i in range(len(first)) for j in range(i + 1, len(first) + 1))
    shared = [run for run in runs if all(f" {run.casefold()} " in text for text in texts)]
    best = max((run for run in shared if not run.split()[0].isdigit()), key=len, default="")
    return best if sum(map(str.isalpha, best)) >= LEAST_LETTERS else Path(group.tracks[0].path).stem


def _words(name: str) -> list[str]:
    return name.translate(str.maketrans("_+-.", "    ")).split()
