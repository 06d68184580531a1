"""Kill `add`, `remove` and `groups` on an indexed library, and compare it with a twin.

python benchmarks/kills.py [--kills 50]

Both libraries get the same commands. The twin's run undisturbed. The other's are killed, with all
their children, and run again: at a random moment, or as soon as a file of the index changes.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import synthetic
from processes import SAMESONG

import samesong
from samesong import tunes
from samesong.library.store import database, index_files
from samesong.matching.tracks.segments import cut

FILLER, FILLER_SECONDS = 320, 45
FILES, FILE_SECONDS = 30, 20  # that each round adds; it removes half of the round's before
KILLS_EACH = 3  # of each command
POLL_SECONDS = 0.0005


def answers(library, queries):
    with database.opened(library.folder) as db:
        lists = db.execute("SELECT digest, packed FROM neighbours ORDER BY 1").fetchall()
    found = [library.search(query, top=3, keep_unrelated=True) for query in queries]
    return [(entry.id, entry.path) for entry in library.tracks()], lists, found


def is_killed(command, library, seconds, watching):
    """Run a command for so many seconds at most, or if `watching` until the index changes."""
    folder, deadline = library.folder / index_files.FOLDER, time.monotonic() + seconds
    before = set(folder.iterdir())
    process = psutil.Popen(
        [*command, library.folder], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        if time.monotonic() > deadline or (watching and set(folder.iterdir()) != before):
            with suppress(psutil.NoSuchProcess):
                for victim in (process, *process.children()):
                    victim.kill()
            return process.wait() != 0
        time.sleep(POLL_SECONDS)
    return False


def write_round(folder, number):
    """Two arrangements of each of some tunes, in two folders."""
    for tune in range(number * FILES, number * FILES + FILES // 2):
        for style in ("ballad", "band"):
            (folder / style).mkdir(parents=True, exist_ok=True)
            sound = tunes.perform(tunes.invent(tune), arrangement=style, seconds=FILE_SECONDS)
            tunes.write_wav(folder / style / f"{tune}.wav", *sound)


def run(scratch, wanted):
    random, kills, twin = np.random.default_rng(0), Counter(), samesong.Library(scratch / "twin")
    filler = (cut(synthetic.track(n), 0, FILLER_SECONDS).track for n in range(FILLER))
    twin.add_tracks((f"/filler/{number}", track) for number, track in enumerate(filler))
    library, number = samesong.Library(shutil.copytree(twin.folder, scratch / "killed")), 0
    while kills.total() < wanted:
        write_round(music := scratch / f"music-{number}", number)
        queries = [samesong.describe(file) for file in sorted(music.glob("band/*"))[:3]]
        for name, *paths in (("add", music), ("groups",), ("remove", music / "band")):
            command, start = [*SAMESONG, name, *paths, "--library"], time.monotonic()
            subprocess.run([*command, twin.folder], check=True, capture_output=True)
            seconds, is_done = time.monotonic() - start, False
            for attempt in range(KILLS_EACH):
                watching = attempt == 1 and name != "groups"
                patience = seconds * (2 if watching else random.uniform(0.3, 0.9))
                if is_done := not is_killed(command, library, patience, watching):
                    break
                kills[name] += 1
                assert library.check().ok, library.check().problems
                if is_done := name == "remove" and library.count() == twin.count():
                    break
            if not is_done:
                subprocess.run([*command, library.folder], check=True, capture_output=True)
            assert answers(library, queries) == answers(twin, queries), f"after {name}"
        number += 1
    print(f"{kills.total()} kills lost nothing and changed no answer: {dict(kills)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50, help="at least")
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), parser.parse_args().kills)


if __name__ == "__main__":
    main()
