"""From file to descriptors: beside Essentia, beside bare decoding, on two cores, and for hours.

python benchmarks/front_end.py COVERS80 [--only essentia formats cores hours] [--files 2]
"""

import argparse
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np

from samesong.audio import RATE, Audio
from samesong.compute import Compute
from samesong.descriptors import describe, describe_files

REPEATS = 3  # of the quick contenders, whose best time counts
BATCH_FILES = 60
HOURS = 3
NO_HEADER = {"write_xing": "0", "id3v2_version": "0"}  # so that MP3s can be joined
CODECS = {
    "MP3": ("mp3", "libmp3lame", {"b": "192k", "abr": "1"}, NO_HEADER),  # ABR: see tests/sounds.py
    "AAC": ("m4a", "aac", {"b": "256k", "aac_coder": "fast"}, {}),
    "Opus": ("opus", "libopus", {"b": "128k", "compression_level": "3"}, {}),
    "FLAC": ("flac", "flac", {}, {}),
}
RATES = {  # of 44.1, 48 and 96 kHz, those that each format has
    "MP3": (44_100, 48_000),
    "AAC": (44_100, 48_000, 96_000),
    "Opus": (48_000,),
    "FLAC": (44_100, 48_000, 96_000),
}
SONG_SECONDS = 120

on_one_core = partial(describe, compute=Compute(1))


def essentia_descriptors(path):
    """Its loader, HPCP and Melodia, all at their defaults, on its usual 2,048-sample frames."""
    import essentia.standard as es

    samples = es.MonoLoader(filename=str(path))()
    window, spectrum, peaks, hpcp = es.Windowing(), es.Spectrum(), es.SpectralPeaks(), es.HPCP()
    for frame in es.FrameGenerator(samples, frameSize=2048, hopSize=2048):
        hpcp(*peaks(spectrum(window(frame))))
    es.PredominantPitchMelodia()(samples)


def pyav_samples(path):
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            resampler.resample(frame)


def pyav_frames(path):
    with av.open(path) as container:
        for _ in container.decode(audio=0):
            pass


def best_seconds(function, paths, repeats=REPEATS, clock=time.process_time):
    times = []
    for _ in range(repeats):
        start = clock()
        for path in paths:
            function(path)
        times.append(clock() - start)
    return min(times)


def as_stereo(samples, name, stem, rate=44_100):
    """Encode over a faint hiss that fills the band which `samples` lack."""
    suffix, codec, coding, options = CODECS[name]
    target, random = f"{stem}.{suffix}", np.random.default_rng(0)
    resampler = av.AudioResampler("fltp", "stereo", rate)
    with av.open(target, "w", options=options) as container:
        stream = container.add_stream(codec, rate, coding, layout="stereo")
        for block in np.array_split(samples, len(samples) // (5 * RATE)):
            channels = np.stack([block, 0.8 * block + 0.2 * np.roll(block, 200)])
            for out in resampler.resample(stereo_frame(channels, RATE)):
                hiss = 1e-3 * random.standard_normal((2, out.samples), np.float32)
                container.mux(stream.encode(stereo_frame(out.to_ndarray() + hiss, rate)))
        container.mux(stream.encode(None))
    return Path(target)


def stereo_frame(channels, rate):
    frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout="stereo")
    frame.sample_rate = rate
    return frame


def samples_of(path):
    return np.concatenate(list(Audio(path)))


def beside_essentia(sets, scratch):
    given = sets["As given"][0]
    song, files = samples_of(given)[: SONG_SECONDS * RATE], {"As given": given}
    for name, rates in RATES.items():
        for rate in rates:
            files[f"{name}, {rate / 1000:g} kHz"] = as_stereo(song, name, scratch / str(rate), rate)
    print("| File | Four minutes | Faster than Essentia | Of bare decoding | With resampling |")
    print("|---" * 5 + "|")
    for label, path in files.items():
        ours, bare, resampled = (
            best_seconds(function, [path]) for function in (on_one_core, pyav_frames, pyav_samples)
        )
        faster = "It cannot read Opus"
        if path.suffix != ".opus":
            faster = f"{best_seconds(essentia_descriptors, [path], 1) / ours:.0f}×"
        print(
            f"| {label} | {240 * ours / describe(path).duration:.2f} s | {faster} "
            f"| {ours / bare:.2f}× | {ours / resampled:.2f}× |"
        )


def formats(sets, scratch):
    print("| 44.1 kHz stereo | 10 seconds | 20 minutes | 20 minutes on two cores |")
    print("|---" * 4 + "|")
    song, on_two_cores = samples_of(sets["As given"][0]), partial(describe, compute=Compute(2))
    for name in (name for name, rates in RATES.items() if 44_100 in rates):
        short, long = (
            [as_stereo(np.resize(song, seconds * RATE), name, scratch / f"{seconds}s")]
            for seconds in (10, 1200)
        )
        print(
            f"| {name} | {best_seconds(on_one_core, short):.3f} s "
            f"| {best_seconds(on_one_core, long):.2f} s "
            f"| {best_seconds(on_two_cores, long, clock=time.perf_counter):.2f} s |"
        )


def two_cores(sets, scratch):
    for label, paths in sets.items():
        batch, seconds = list(islice(cycle(paths), BATCH_FILES)), []
        for threads in (1, 2):
            start = time.perf_counter()
            for _ in describe_files(batch, compute=Compute(threads)):
                pass
            seconds.append(time.perf_counter() - start)
        print(f"{label}: two cores are {seconds[0] / seconds[1]:.2f}× one on {len(batch)} files.")


def describe_and_weigh(path):
    start, cpu = time.perf_counter(), time.process_time()
    hours = describe(path).duration / 3600
    kilobytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return (
        f"{hours:.1f} hours take {time.perf_counter() - start:.1f} s and "
        f"{time.process_time() - cpu:.1f} CPU seconds, with a peak of {kilobytes / 1000:.0f} MB."
    )


def long_file(sets, scratch):
    song, target = sets["44.1 kHz stereo MP3"][0], scratch / "long.mp3"
    with target.open("wb") as file:
        for _ in range(int(HOURS * 3600 / describe(song).duration) + 1):
            file.write(song.read_bytes())
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        print(fresh.submit(describe_and_weigh, target).result())


PARTS = {"essentia": beside_essentia, "formats": formats, "cores": two_cores, "hours": long_file}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of MP3s, such as Covers80")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--files", type=int, default=2, help="how many different ones to time")
    arguments = parser.parse_args()
    found = sorted(arguments.folder.rglob("*.mp3"))
    paths = found[:: max(len(found) // arguments.files, 1)][-arguments.files :]
    describe(paths[0])  # compile and load
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        stereo = [as_stereo(samples_of(p), "MP3", scratch / str(n)) for n, p in enumerate(paths)]
        for part in arguments.only:
            PARTS[part]({"As given": paths, "44.1 kHz stereo MP3": stereo}, scratch)


if __name__ == "__main__":
    main()
