"""The server under load, and browsing a large library. Linux only.

    python benchmarks/web.py load MUSIC [--seconds 60] [--clients 8]
    python benchmarks/web.py browse [--tracks 100000]

`load` adds every second file of a folder to a library and searches for the others over HTTP.
"""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import numpy as np
from processes import cpu_seconds, serving

from samesong import Library, Track
from samesong.audio.files import audio_files
from samesong.descriptors import Chromagram

PAGE = ["/", "/static/page.js", "/api/library", "/api/tracks?words=a"]


def timed(request, *arguments, **options):
    start = time.perf_counter()
    return request(*arguments, **options), time.perf_counter() - start


def spread(seconds):
    median, high, worst = 1000 * np.percentile(seconds, [50, 95, 100])
    return f"median {median:,.0f} ms, 95% {high:,.0f} ms, worst {worst:,.0f} ms"


def load(library, options):
    files = list(audio_files(options.music))
    library.add(files[::2])
    queries = files[1::2][: 2 * options.clients]
    direct = [timed(library.search, file, top=3, keep_unrelated=True) for file in queries]
    right = {f: [m.to_json() for m in found] for f, (found, _) in zip(queries, direct, strict=True)}

    def search(client, file):
        sent = {"file": (file.name, file.read_bytes())}
        response, seconds = timed(client.post, "/api/search?top=3&all=true", files=sent)
        if response.status_code != 200:
            return "error", seconds
        found = [{k: match[k] for k in right[file][0]} for match in response.json()["matches"]]
        return "right" if found == right[file] else "wrong", seconds

    def searcher(number):
        answers, turns = [], cycle(queries[number :: options.clients])
        with page.another() as client:
            while time.monotonic() < deadline:
                answers.append(search(client, next(turns)))
        return answers

    with serving(library) as page:
        alone = [search(page, file)[1] for file in queries]
        idle = [timed(page.get, path)[1] for path in PAGE * 10]
        busy, memory, start = [], [], time.monotonic()
        deadline = start + options.seconds
        with ThreadPoolExecutor(options.clients) as pool:
            running = pool.map(searcher, range(options.clients))
            for path in cycle(PAGE):
                if time.monotonic() > deadline:
                    break
                response, seconds = timed(page.get, path)
                response.raise_for_status()
                busy.append(seconds)
                memory.append(page.megabytes())
                time.sleep(0.1)
            outcomes, waits = zip(*(a for answers in running for a in answers), strict=True)
        rate = len(outcomes) / (time.monotonic() - start)
    print(f"{library.count()} tracks, {options.clients} clients, {options.seconds} s")
    print("answers:", {word: outcomes.count(word) for word in ("right", "wrong", "error")})
    print(f"searches a second: {rate:.1f}")
    print("Library.search, alone:", spread([seconds for _, seconds in direct][1:]))
    print("HTTP search, alone:", spread(alone[1:]))
    print("HTTP search, under load:", spread(waits))
    print("page, idle:", spread(idle))
    print("page, under load:", spread(busy))
    print("peak MB in each sixth:", [round(part.max()) for part in np.array_split(memory, 6)])
    return int(set(outcomes) != {"right"})


def browse(library, options):
    def track(number):
        tags = {"artist": f"Artist {number // 100}", "title": f"Song number {number}"}
        values = np.frombuffer(number.to_bytes(12), np.uint8).reshape(1, 12)
        return Track({"hpcp": Chromagram(values, 1.0)}, 240.0, tags=tags)

    folder = library.folder / "music"
    library.add_tracks((folder / f"{n // 10}/{n}.flac", track(n)) for n in range(options.tracks))
    with serving(library) as client:
        client.get("/api/tracks")
        for label, query, repeats in [
            ("first page", "", 20),
            ("last page", f"offset={options.tracks - 50}", 10),
            ("first filter", "words=artist+77", 1),
            ("later filters", "words=song+number+123", 20),
        ]:
            before = cpu_seconds(client.process)
            seconds = [timed(client.get, f"/api/tracks?{query}")[1] for _ in range(repeats)]
            cpu = 1000 * (cpu_seconds(client.process) - before) / repeats
            print(f"{label}: {spread(seconds)}; {cpu:.0f} ms of CPU, {client.megabytes():.0f} MB")
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    runs = parser.add_subparsers(required=True)
    loading, browsing = runs.add_parser("load"), runs.add_parser("browse")
    loading.add_argument("music", type=Path)
    loading.add_argument("--seconds", type=int, default=60)
    loading.add_argument("--clients", type=int, default=8)
    loading.set_defaults(run=load)
    browsing.add_argument("--tracks", type=int, default=100_000)
    browsing.set_defaults(run=browse)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return options.run(Library(folder), options)


if __name__ == "__main__":
    sys.exit(main())
