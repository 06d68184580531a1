"""From file to descriptors: beside Essentia, beside bare decoding, on two cores, and for hours.

python benchmarks/front_end.py COVERS80 [--files 3] [--hours 3]
"""

import argparse
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import av
import numpy as np

from samesong.audio import RATE, Audio
from samesong.compute import Compute
from samesong.descriptors import describe, describe_files
from samesong.errors import AudioError

REPEATS = 3  # of the quick contenders, whose best time counts
BATCH_FILES = 60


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


def our_samples(path):
    for _ in Audio(path):
        pass


def cpu_seconds(function, paths, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        for path in paths:
            function(path)
        times.append(time.process_time() - start)
    return min(times)


def as_stereo_mp3(source, target):
    """Encode at 44.1 kHz and 192 kbit/s with no header, so that such files can be joined."""
    with av.open(target, "w", options={"write_xing": "0", "id3v2_version": "0"}) as container:
        stream = container.add_stream("libmp3lame", 44_100, layout="stereo")
        stream.codec_context.bit_rate = 192_000
        for block in Audio(source):
            channels = np.stack([block, 0.8 * block + 0.2 * np.roll(block, 200)])
            frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout="stereo")
            frame.sample_rate = RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return target


def one_core(label, paths):
    minutes = sum(describe(path).duration for path in paths) / 60
    ours = cpu_seconds(describe, paths, REPEATS)
    essentia = cpu_seconds(essentia_descriptors, paths, 1)
    pyav, decoding = (cpu_seconds(f, paths, REPEATS) for f in (pyav_samples, our_samples))
    print(
        f"| {label} | {4 * ours / minutes:.2f} s | {essentia / ours:.0f}× "
        f"| {ours / pyav:.2f}× | {ours / decoding:.2f}× |"
    )


def two_cores(paths):
    paths = (paths * BATCH_FILES)[:BATCH_FILES]
    seconds = []
    for threads in (1, 2):
        start = time.perf_counter()
        for _ in describe_files(paths, compute=Compute(threads)):
            pass
        seconds.append(time.perf_counter() - start)
    print(f"Two cores are {seconds[0] / seconds[1]:.2f}× as fast as one on {len(paths)} files.")


def describe_and_weigh(path):
    start = time.process_time()
    try:
        outcome = f"{describe(path).duration / 3600:.1f} hours analysed"
    except AudioError as error:
        outcome = f"refused ({error.reason})"
    seconds = time.process_time() - start
    kilobytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return f"{outcome} in {seconds:.1f} s, with a peak of {kilobytes / 1000:.0f} MB."


def long_file(song, hours, target):
    data = song.read_bytes()
    with target.open("wb") as file:
        for _ in range(int(hours * 3600 / describe(song).duration) + 1):
            file.write(data)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        print("One long file:", fresh.submit(describe_and_weigh, target).result())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder of MP3s, such as Covers80")
    parser.add_argument("--files", type=int, default=3, help="how many to time")
    parser.add_argument("--hours", type=float, default=3, help="the length of the long file")
    arguments = parser.parse_args()
    found = sorted(arguments.folder.rglob("*.mp3"))
    paths = found[:: max(len(found) // arguments.files, 1)][-arguments.files :]
    with tempfile.TemporaryDirectory() as scratch:
        stereo = [as_stereo_mp3(path, Path(scratch, f"{i}.mp3")) for i, path in enumerate(paths)]
        print("| Files | Four minutes | Faster than Essentia | Of PyAV's time | Of our decoder's |")
        print("|---|---|---|---|---|")
        one_core("As given", paths)
        one_core("44.1 kHz stereo MP3", stereo)
        two_cores(stereo)
        long_file(stereo[0], arguments.hours, Path(scratch, "long.mp3"))


if __name__ == "__main__":
    main()
