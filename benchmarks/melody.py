"""`samesong.melody` beside Essentia's Melodia under mir_eval, from file to pitch track.

python benchmarks/melody.py ADC2004
"""

import argparse
import time
from pathlib import Path

import essentia.standard
import mir_eval
import numpy as np

import samesong

MEASURES = (
    "Raw Pitch Accuracy",
    "Raw Chroma Accuracy",
    "Overall Accuracy",
    "Voicing Recall",
    "Voicing False Alarm",
)


def melodia(path, **options):
    samples = essentia.standard.EqloudLoader(filename=str(path))()
    hertz, confidence = essentia.standard.PredominantPitchMelodia(**options)(samples)
    return np.arange(len(hertz)) * 128 / 44_100, np.where(confidence < 0, -hertz, hertz)


TRACKERS = {
    "samesong": samesong.melody,
    "Melodia": melodia,
    "Melodia, `guessUnvoiced`": lambda path: melodia(path, guessUnvoiced=True),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="NAME.flac with its melody in NAME.txt")
    clips = sorted(parser.parse_args().folder.glob("*.flac"))
    truths = [mir_eval.io.load_time_series(clip.with_suffix(".txt")) for clip in clips]
    print("| |", " | ".join(MEASURES), "| CPU seconds |")
    print("|---" * (len(MEASURES) + 2) + "|")
    for name, tracker in TRACKERS.items():
        tracker(clips[0])  # compile and load
        start = time.process_time()
        tracks = [tracker(clip) for clip in clips]
        seconds = time.process_time() - start
        scores = [mir_eval.melody.evaluate(*a, *b) for a, b in zip(truths, tracks, strict=True)]
        means = (f"{np.mean([score[measure] for score in scores]):.3f}" for measure in MEASURES)
        print(f"| {name} |", " | ".join(means), f"| {seconds:.1f} |")


if __name__ == "__main__":
    main()
