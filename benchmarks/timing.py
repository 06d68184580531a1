"""Time every feature as a command, in Python and over HTTP, and check its growth. Linux only.

    python benchmarks/timing.py [--keep DIR] [--only TABLE...] [--cpu]

It prints Markdown tables, and fails if an operation grows faster than its job.
"""

import argparse
import ctypes
import gc
import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import fmean

import operations
from processes import SAMESONG, Cost, cpu_seconds, measure
from workload import Workload

ENOUGH_SECONDS, MOST_REPEATS = 0.3, 20  # a quick call is repeated, and the first is left out
LEEWAY = 1.5  # times the job's growth, for noise and for sorting
LEAST_SECONDS, LEAST_MEGABYTES = 0.01, 4  # a smaller cost is counted as this: it is mostly noise


@dataclass(frozen=True)
class Table:
    """The last size is ten times the one before. `tracks` is the library's size, if it is fixed."""

    heading: str
    operations: Callable
    sizes: tuple[int, ...]
    tracks: int | None = None
    lyrics: bool = False


TABLES = {
    "length": Table("Seconds of audio", operations.length, (10, 120, 1200), 200),
    "size": Table("Tracks in the library", operations.size, (2, 200, 2000, 20_000)),
    "files": Table("Files", operations.files, (10, 100), 200),
    "results": Table("Results", operations.results, (10, 100), 200),
    "decisions": Table("Decisions", operations.decisions, (500, 5000), 20_000),
    "groups": Table("Tracks", operations.first_groups, (2, 20, 200)),
    "lyrics": Table("Tracks with lyrics", operations.lyrics, (200, 2000), lyrics=True),
}


def own_cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def megabytes(process, name):
    return int(re.search(rf"{name}:\s*(\d+)", (process / "status").read_text())[1]) / 1000


def call(work, reset, server=None):
    """The mean cost to this process or a server. Memory is how far its peak rose."""
    process = Path("/proc", str(server.pid) if server else "self")
    spent = (lambda: cpu_seconds(server)) if server else own_cpu_seconds
    gc.collect()
    costs = []
    while sum(cost.seconds for cost in costs) < ENOUGH_SECONDS and len(costs) < MOST_REPEATS:
        reset()
        ctypes.CDLL(None).malloc_trim(0)  # or memory that was freed would be used again unseen
        (process / "clear_refs").write_text("5")  # forget the peak
        held, cpu, start = megabytes(process, "VmRSS"), spent(), time.perf_counter()
        work()
        seconds, cpu = time.perf_counter() - start, spent() - cpu
        costs.append(Cost(seconds, cpu, megabytes(process, "VmHWM") - held))
    seconds, cpu, rises = zip(*map(astuple, costs[1:] or costs), strict=True)
    return Cost(fmean(seconds), fmean(cpu), max(rises))


def run(operation, library, client):
    """The cost of each way that there is."""
    costs = {}
    if operation.peer:  # first, since it brings the files into memory
        costs["peer"] = call(operation.peer, lambda: None)
    if operation.python:
        costs["python"] = call(operation.python, operation.reset)
    if operation.http:
        costs["http"] = call(operation.http, operation.reset, client.process)
    if operation.command:
        operation.reset()
        where = [] if operation.command[0] == "compare" else ["--library", library.folder]
        costs["command"] = measure([*SAMESONG, *map(str, operation.command), *where])
    return costs


def fill(table, inputs):
    """Each operation's job, and its costs at each size."""
    rows = {}
    with ExitStack() as stack:
        for size in table.sizes:
            if not (table.tracks and rows):
                stack.close()
                bench = operations.bench(inputs, table.tracks or size, table.lyrics)
                library, client = stack.enter_context(bench)
            for operation in table.operations(inputs, library, client, size):
                costs = run(operation, library, client)
                rows.setdefault((operation.name, operation.job), []).append(costs)
    return rows


def growth(small, large, quantity, least):
    """Of the way that grows most."""
    ways = small.keys() - {"peer"}
    floored = [[max(getattr(at[way], quantity), least) for at in (small, large)] for way in ways]
    return max(after / before for before, after in floored)


def figure(number):
    """To two digits or so."""
    return f"{number:,.{sum(number < edge for edge in (9.95, 0.995, 0.0995))}f}"


def report(table, rows, clock):
    """Print a table, and return the names of the operations that grow too fast."""
    heads = [table.heading, *(f"{size:,}" for size in table.sizes)]
    heads += ["× peer", "MB", "Job", "Time", "Memory"]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    too_fast = []
    for (name, job), costs in rows.items():
        *_, small, large = costs
        cells = [
            " / ".join(
                figure(getattr(at[way], clock)) if way in at else "–"
                for way in ("command", "python", "http")
            )
            for at in costs
        ]
        ours, peer = large.get("python") or large["http"], large.get("peer")
        cells.append(figure(getattr(ours, clock) / getattr(peer, clock)) if peer else "")
        cells.append(f"{large['command'].megabytes:.0f}" if "command" in large else "")
        grown = [
            growth(small, large, "cpu_seconds", LEAST_SECONDS),
            growth(small, large, "megabytes", LEAST_MEGABYTES),
        ]
        cells += [f"{job}×", *(f"{times:.1f}×" for times in grown)]
        print(f"| {name} | {' | '.join(cells)} |")
        too_fast += [f"{name} ({table.heading.lower()})"] * (max(grown) > LEEWAY * job)
    print(flush=True)
    return too_fast


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, help="make the inputs here, or reuse them")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--cpu", action="store_true", help="print CPU time, for a busy machine")
    options = parser.parse_args()
    too_fast = []
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Workload(options.keep or Path(scratch))
        for table in map(TABLES.get, options.only):
            rows = fill(table, inputs)
            too_fast += report(table, rows, "cpu_seconds" if options.cpu else "seconds")
    print(f"Growing faster than their jobs: {'; '.join(too_fast) or 'none'}.")
    return bool(too_fast)


if __name__ == "__main__":
    sys.exit(main())
