"""Makes the library in this folder, and records its answers. Run it with release 0.1.0 (7e65972):

    python tests/library/format1/make.py /music

The folder named is filled with synthesised tunes, added, and then deleted.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from samesong import Library, describe, tunes

PERFORMANCES = {
    "joy-a": ("ode-to-joy", "chapel", -5),
    "joy-b": ("ode-to-joy", "band", -3),
    "sleeves-a": ("greensleeves", "ballad", 0),
    "sleeves-b": ("greensleeves", "chapel", 2),
    "syne": ("auld-lang-syne", "ballad", 2),
    "grace": ("amazing-grace", "chapel", 0),
    "removed": ("korobeiniki", "dance", 0),
}
QUERIES = {
    "a copy": PERFORMANCES["joy-a"],
    "a cover": ("greensleeves", "band", 3),
    "a rejected pair": PERFORMANCES["sleeves-a"],
    "a confirmed pair": PERFORMANCES["syne"],
}


def play(tune, arrangement, semitones):
    return tunes.perform(tune, arrangement=arrangement, semitones=semitones, seconds=40)


def write_music(folder):
    folder.mkdir()
    for name, performance in PERFORMANCES.items():
        tunes.write_wav(folder / f"{name}.wav", *play(*performance))
    samples, rate = play(*PERFORMANCES["joy-a"])
    shutil.copy(folder / "joy-a.wav", folder / "joy-a identical.wav")
    tunes.write_wav(folder / "joy-a padded.wav", np.pad(samples / 2, (rate, 0)), rate)
    tunes.write_wav(folder / "joy-a clip.wav", samples[5 * rate : 25 * rate], rate)


def answers(library):
    def stem(result):
        return Path(result.path).stem

    return {
        "tracks": {stem(e): [e.id, e.recording, e.duration] for e in library.tracks()},
        "decisions": [[stem(d.first), stem(d.second), d.same] for d in library.decisions()],
        "groups": sorted(sorted(map(stem, group.tracks)) for group in library.groups()),
        "searches": {
            name: {stem(match): match.verdict for match in library.search(describe(wav(query)))}
            for name, query in QUERIES.items()
        },
    }


def wav(performance):
    """As a 16-bit file holds it."""
    samples, rate = play(*performance)
    return (samples.clip(-1, 1) * 32767).round().astype(np.float32) / 32768, rate


def main(music):
    write_music(music)
    with tempfile.TemporaryDirectory() as folder:
        library = Library(folder)
        library.add(music, ids={music / "joy-b.wav": "ISRC-1"})
        library.reject(music / "sleeves-a.wav", music / "sleeves-b.wav")
        library.confirm(music / "syne.wav", music / "grace.wav")
        library.confirm(music / "removed.wav", music / "sleeves-b.wav")
        library.remove(music / "removed.wav")
        Path(__file__).with_name("answers.json").write_text(json.dumps(answers(library), indent=1))
        shutil.copy(Path(folder, "library.sqlite3"), Path(__file__).parent)
    shutil.rmtree(music)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
