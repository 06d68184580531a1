"""One evaluation, from a dataset to its table."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path

import numpy as np

from samesong import descriptors, fusion, progress
from samesong.compute import Compute
from samesong.errors import InputError, Skipped
from samesong.evaluation.ablation import ablate
from samesong.evaluation.cache import Cache, CachedCollection
from samesong.evaluation.dataset import Dataset, Entry
from samesong.evaluation.formats import read_dataset
from samesong.evaluation.outside import Kind, Outside, Source, read_outside
from samesong.evaluation.result import Evaluation
from samesong.evaluation.systems import Bench, choose_methods, runnable
from samesong.evaluation.tracks import load_tracks
from samesong.extras import require
from samesong.lyrics import Lyrics, model_of
from samesong.matching.methods import Method

PathLike = str | os.PathLike[str]


def evaluate(
    dataset: PathLike | Iterable[object],
    methods: str | Method | Iterable[str | Method] = (),
    *,
    distances: Mapping[str, Source] | None = None,
    scores: Mapping[str, Source] | None = None,
    embeddings: Mapping[str, Source] | None = None,
    fuse: str | Sequence[str] = (),
    protocol: str = "all-vs-all",
    ablation: bool = False,
    report: PathLike | None = None,
    root: PathLike | None = None,
    cache: PathLike | None = None,
    lyrics: Lyrics | None = False,
    compute: Compute | None = None,
) -> Evaluation:
    """Measure how well methods find the covers in a labelled dataset.

    `dataset` is a folder or list in one of the field's formats, whose files lie under `root` if not
    beside it, or just each track's work. `methods` are names, `"all"` or `Method`s; with nothing
    else to score, `default`. `distances`, `scores` and `embeddings` name arrays or files of your
    own. Each of `fuse`, such as `"default+mine"`, is one more row. `ablation` adds TLSFP's steps,
    `report` writes an HTML page, and `cache` keeps finished work for the next run. `lyrics`
    adds what is sung to `default`: True, or a Whisper model's name or folder.
    """
    if isinstance(dataset, str | os.PathLike):
        data = read_dataset(Path(dataset), root=Path(root) if root else None)
    else:
        data = Dataset.of_labels("the dataset", dataset)
    if report:
        require("matplotlib", extra="plot")
        from samesong.evaluation.report import check_report

        check_report(Path(report), [file for entry in data.entries for file in entry.files])
    given: dict[Kind, Mapping[str, Source]] = {
        "distances": distances or {},
        "scores": scores or {},
        "embeddings": {**data.embeddings, **(embeddings or {})},
    }
    outside = _read_all(given, data)
    wanted = [methods] if isinstance(methods, str | Method) else list(methods)
    fuse = [fuse] if isinstance(fuse, str) else fuse
    chosen = _choose(wanted, fuse, outside)
    if lyrics and "default" not in chosen:
        raise InputError("only the default method uses lyrics: add it to the methods")
    sides = data.sides(protocol)
    staged = choose_methods(["tlsfp"] if chosen and (ablation or report) else [])

    with nullcontext(cache) if cache else tempfile.TemporaryDirectory() as folder:
        store = Cache(Path(folder))
        bench, skipped = _prepare(
            data, staged | chosen, outside, store, compute or Compute(), lyrics
        )
        names = [*runnable(bench, list(chosen), optional="all" in wanted), *outside, *fuse]
        results = {}
        with progress.task("Evaluating", len(names)) as advance:
            for name in names:
                results[name] = bench.judge(bench.scores(name), sides, name)
                advance(1)
        inputs = bench.inputs() if ablation or report else []
        steps = ablate(inputs, lambda matrix: bench.judge(matrix, sides)) if inputs else {}
    entries = tuple(data.entries[number] for number in bench.numbers)
    settings = _settings(bench, names, given)
    if model := model_of(lyrics):
        settings["lyrics"] = model
    evaluation = Evaluation(data, protocol, entries, tuple(skipped), results, steps, settings)
    if report:
        from samesong.evaluation.report import write_report

        write_report(Path(report), evaluation, inputs, bench.works)
    return evaluation


def _read_all(given: Mapping[Kind, Mapping[str, Source]], data: Dataset) -> dict[str, Outside]:
    outside = {}
    for kind, sources in given.items():
        for name, source in sources.items():
            if name in outside or "+" in name:
                raise InputError(f"each matrix needs a name of its own, with no '+': not {name!r}")
            outside[name] = read_outside(source, kind, data, name=name)
    return outside


def _choose(
    wanted: Sequence[str | Method], fuse: Sequence[str], outside: Mapping[str, Outside]
) -> dict[str, Method]:
    """The methods that were asked for, and those that only a fusion names."""
    chosen = choose_methods(wanted or ([] if outside or fuse else ["default"]))
    for row in fuse:
        at_hand = [*chosen, *outside]
        try:
            chosen |= choose_methods(name for name in row.split("+") if name not in at_hand)
        except InputError as error:
            own = f", or from {', '.join(outside)}" if outside else ""
            raise InputError(f"cannot fuse {row}: {error}{own}") from error
    if clash := chosen.keys() & outside.keys():
        raise InputError(f"{min(clash)} is one of our methods: give your matrix another name")
    return chosen


def _prepare(
    data: Dataset,
    methods: Mapping[str, Method],
    outside: Mapping[str, Outside],
    cache: Cache,
    compute: Compute,
    lyrics: Lyrics | None,
) -> tuple[Bench, list[Skipped]]:
    """Outside matrices alone need no files. Beside our methods, they get the same tracks."""
    _check_covers(data, [entry for entry in data.entries if entry.files or not methods])
    needed = list(dict.fromkeys(name for method in methods.values() for name in method.descriptors))
    tracks, skipped = load_tracks(data.entries if methods else [], needed, cache, compute, lyrics)
    numbers = np.array(list(tracks) if methods else range(len(data.entries)), np.intp)
    _check_covers(data, [data.entries[number] for number in numbers], skipped)
    works = np.unique([data.entries[number].work for number in numbers], return_inverse=True)[1]
    collection = CachedCollection(list(tracks.values()), cache, compute)
    return Bench(numbers, works, collection, methods, outside), skipped


def _check_covers(data: Dataset, usable: Sequence[Entry], skipped: Sequence[Skipped] = ()) -> None:
    works = len({entry.work for entry in usable})
    if 1 < works < len(usable):
        return
    lack = "no work has two tracks" if works == len(usable) else "there is only one work"
    cause = f"{data.source} ({data.format}): {lack}"
    if len(usable) == len(data.entries):
        raise InputError(f"{cause}, so nothing can be measured")
    absent = next((entry.name for entry in data.entries if not entry.files), "")
    example = (
        f"{skipped[0].path}: {skipped[0].reason}"
        if skipped
        else f"{absent} was not found; --root says where to look"
    )
    raise InputError(
        f"{cause} among the {len(usable)} of {len(data.entries)} that can be used ({example})"
    )


def _settings(
    bench: Bench, names: Sequence[str], given: Mapping[Kind, Mapping[str, Source]]
) -> dict[str, str]:
    settings = {"samesong": f"{version('samesong')}, descriptors {descriptors.VERSION}"}
    settings["graph stages"] = repr(fusion.Settings())
    users: dict[str, list[str]] = {}
    for name in filter(bench.methods.__contains__, names):
        for view in bench.methods[name].views:
            users.setdefault(repr(view), []).append(name)
    for number, (description, methods) in enumerate(users.items(), start=1):
        settings[f"view {number}"] = f"{description}\nfor {', '.join(methods)}"
    for kind, sources in given.items():
        for name, source in sources.items():
            settings[name] = (
                f"{kind} from {source if isinstance(source, str | os.PathLike) else 'an array'}"
            )
    return settings
