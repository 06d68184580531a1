"""The library's commands as whole processes: time beside plain decoding, memory and size on disk.

python benchmarks/library.py COVERS80 [--only add rescan memory concert size]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import av
from processes import SAMESONG, measure
from workload import variations

import samesong
from samesong.compute import Compute

STEREO_FILES = 6
CORES = Compute().cores

DECODERS = {
    "PyAV's usual loop": """
import sys, av
for path in sys.argv[1:]:
    with av.open(path) as file:
        resampler = av.AudioResampler("flt", "mono", 16000)
        for frame in file.decode(audio=0):
            resampler.resample(frame)
""",
    "samesong's own decoder": """
import sys, samesong.audio
for path in sys.argv[1:]:
    for block in samesong.audio.Audio(path):
        pass
""",
}


def command(name, path, library):
    return measure([*SAMESONG, name, path, "--library", library])


def stereo_mp3s(sources, work):
    """A few sources as 44.1 kHz stereo at 192 kbit/s, with no header, so they can be joined."""
    paths = [work / f"stereo-{number}.mp3" for number in range(STEREO_FILES)]
    options = {"write_xing": "0", "id3v2_version": "0"}
    for source, path in zip(sources, paths, strict=False):
        if not path.exists():
            with av.open(source) as old, av.open(path, "w", options=options) as new:
                coding = {"compression_level": "9", "abr": "1"}  # see tests/sounds.py for why ABR
                stream = new.add_stream("libmp3lame", 44_100, coding)
                stream.layout, stream.bit_rate = "stereo", 192_000
                for frame in old.decode(audio=0):
                    frame.pts = None
                    new.mux(stream.encode(frame))
                new.mux(stream.encode(None))
    return paths


def add(sources, work):
    (folder := work / "albums").mkdir()
    for number, path in enumerate(stereo_mp3s(sources, work) * 10):
        (folder / f"{number}.mp3").write_bytes(path.read_bytes())
    paths = sorted(folder.iterdir())
    adding = command("add", folder, work / "add")
    busy = adding.cpu_seconds / adding.seconds
    print(
        f"add, {len(paths)} stereo MP3s: {adding.seconds:.1f} s, {busy:.2f} of {CORES} cores busy"
    )
    for name, script in DECODERS.items():
        peer = measure(*([sys.executable, "-c", script, *paths[i::CORES]] for i in range(CORES)))
        print(
            f"  {adding.seconds / peer.seconds:.2f}× the time of {name} on every core "
            f"({adding.cpu_seconds / peer.cpu_seconds:.2f}× in CPU time)"
        )


def rescan(sources, work):
    paths = [work / f"tree/artist {n // 50}/album {n // 10}/track {n}.mp3" for n in range(10_000)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(path.name)  # never opened
    track = samesong.describe(sources[0])
    samesong.Library(work / "rescan").add_tracks(zip(paths, variations(track, 10_000), strict=True))
    cost = command("add", work / "tree", work / "rescan")
    print(f"rescan, 10,000 files: {cost.seconds:.2f} s ({cost.cpu_seconds:.2f} s of CPU)")


def memory(sources, work):
    peaks = []
    for count in (100, 1000):
        (folder := work / f"clips-{count}").mkdir()
        for number in range(count):
            start = 20_000 * (1 + number // len(sources))
            sound = sources[number % len(sources)].read_bytes()
            (folder / f"{number}.mp3").write_bytes(sound[start : start + 120_000])
        peaks.append(command("add", folder, work / f"memory-{count}").megabytes)
    print(
        f"add, 100 and 1,000 clips: {peaks[0]:.0f} and {peaks[1]:.0f} MB "
        f"({peaks[1] / peaks[0]:.2f}×)"
    )


def concert(sources, work):
    programme = b"".join(path.read_bytes() for path in stereo_mp3s(sources, work))
    size = 3 * 3600 * 192_000 // 8
    (path := work / "concert.mp3").write_bytes((programme * (size // len(programme) + 1))[:size])
    samesong.Library(work / "concert").add(sources[1::2])
    for name in ("locate", "add"):
        cost = command(name, path, work / "concert")
        print(f"{name}, three hours: {cost.megabytes:.0f} MB, {cost.seconds:.0f} s")


def size(sources, work):
    library = samesong.Library(work / "size")
    library.add(sources)
    cost = measure([*SAMESONG, "groups", "--library", library.folder])
    again = measure([*SAMESONG, "groups", "--library", library.folder])
    print(f"groups, {len(sources)} tracks: {cost.seconds:.1f} s, and {again.seconds:.1f} s again")
    kilobytes = sum(path.stat().st_size for path in library.folder.iterdir()) / 1000
    seconds = sum(entry.duration for entry in library.tracks())
    print(f"size: {kilobytes * 240 / seconds:.1f} kB for four minutes")


def main():
    parts = {part.__name__: part for part in (add, rescan, memory, concert, size)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="Covers80: a folder of MP3s for each work")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    sources = sorted(options.folder.glob("*/*.mp3"))
    samesong.describe(sources[0])  # compile
    with tempfile.TemporaryDirectory() as work:
        for name in options.only:
            parts[name](sources, Path(work))


if __name__ == "__main__":
    main()
