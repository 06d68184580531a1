"""Qmax and Dmax on the GPU, as `alignment.recurrence` defines them, in 32 bits.

A team of lanes takes a job and goes down its plot, each lane with `WIDTH` columns in registers.
After each row a lane hands its last columns to the next, through a box in shared memory. The last
lane's go to the next pass through the job's border, which the team moves `TEAM` rows at a time:
main memory is slow at anything less than a cache line. Cells outside the plot hold no match, so
they never score best.
"""

from functools import cache
from typing import Any

from samesong.alignment.gpu.layout import BORDER_WORDS, EVERY_LANE, WARP
from samesong.alignment.gpu.toolkit import Array, cuda, index, int32, kernel, step, uint32

TEAM = 8  # lanes; a pass of 128 columns wastes little on short sequences
WIDTH = 16  # more columns would cost more in registers than they save in handing over
LEFT = BORDER_WORDS - 1  # columns that a cell looks back; the other word is their matches
SPAN = LEFT + WIDTH

# A warp's boxes are [word, row, member, team]. Those of members 0 and TEAM are the borders.
TEAMS = WARP // TEAM
BOXES = WARP + TEAMS
WARP_WORDS = BORDER_WORDS * TEAM * BOXES

Points = tuple[int, int, int]


@cache
def recurrence_kernel(dmax: bool, one_penalty: bool) -> Any:
    """The kernel for Dmax or Qmax. Jobs that are neighbours in `chosen` should be alike in size."""

    def best_alignment(
        jobs: Array, chosen: Array, points: Points, work: Array, scores: Array
    ) -> None:
        task = (cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x) // TEAM
        number = chosen[min(task, len(chosen) - 1)]
        job = jobs[number]
        rows = int32(job["rows"] if task < len(chosen) else 0)
        steps = largest(rows, WARP)  # the teams of a warp keep in step
        best = int32(0)
        for first in range(0, largest(int32(job["columns"]), WARP), TEAM * WIDTH):
            best = max(best, _pass(job, first, rows, steps, points, dmax, one_penalty, work))
        best = largest(best, TEAM)
        if rows:
            scores[2 * number + dmax] = best

    return kernel(best_alignment)


@step
def largest(value: int, lanes: int) -> int:
    """The largest value in each run of `lanes` lanes."""
    for stage in range(5):
        if 1 << stage < lanes:
            value = max(value, cuda.shfl_xor_sync(EVERY_LANE, value, 1 << stage))
    return value


@step
def _pass(
    job: Any,
    first: int,
    rows: int,
    steps: int,
    points: Points,
    dmax: bool,
    one_penalty: bool,
    work: Array,
) -> int:
    """The best score in this lane's columns of the pass that starts at column `first`."""
    member = cuda.threadIdx.x % TEAM
    column = first + member * WIDTH
    plot_at = job["plot_at"] + column // WARP * ((rows + WARP - 1) & -WARP)
    plotted = rows if column < job["columns"] else int32(0)
    inherited = rows if 0 < first < job["columns"] else int32(0)
    bequeathed = rows if first + TEAM * WIDTH < job["columns"] else int32(0)
    border_at = job["border_at"] + member
    boxes = cuda.shared.array(0, int32)
    team_at = cuda.threadIdx.x // WARP * WARP_WORDS + cuda.threadIdx.x % WARP // TEAM
    inbox, end_at = team_at + member * TEAMS, team_at + member * BOXES

    scores, edge = cuda.local.array(SPAN, int32), cuda.local.array(BORDER_WORDS, int32)
    free, gap = cuda.local.array((2, SPAN), int32), cuda.local.array((2, SPAN), int32)
    for j in range(SPAN):
        scores[j] = free[0, j] = free[1, j] = 0
        gap[0, j] = gap[1, j] = -points[2]
    _fetch(work, border_at, inherited > 0, edge)
    matches = above = best = int32(0)
    for top in range(0, steps + 1, TEAM):  # a row's matches arrive as the row above it is scored
        for n in range(BORDER_WORDS):
            boxes[index(end_at + n * TEAM * BOXES)] = edge[n]
        _fetch(work, border_at + (top + TEAM) * BORDER_WORDS, top + TEAM < inherited, edge)
        for row in range(TEAM):
            inside = int32(row) < int32(plotted - top)
            word = work[index(plot_at + top + row)] if inside else uint32(0)
            _score_row(scores, free, gap, matches, above, points, dmax, one_penalty)
            for j in range(LEFT, SPAN):
                best = max(best, scores[j])
            own = int32(word >> column % WARP & (1 << WIDTH) - 1)
            matches, above = _hand_over(scores, own, boxes, inbox + row * BOXES), matches
        if top < bequeathed:
            for n in range(BORDER_WORDS):
                handed = boxes[index(end_at + n * TEAM * BOXES + WARP)]
                work[index(border_at + top * BORDER_WORDS + n * TEAM)] = handed
        cuda.syncwarp(EVERY_LANE)
    return best


@step
def _fetch(work: Array, at: int, present: bool, edge: Array) -> None:
    """Read one row's border, well before it is needed."""
    for n in range(BORDER_WORDS):
        edge[n] = work[index(at + n * TEAM)] if present else uint32(0)


@step
def _hand_over(scores: Array, matches: int, boxes: Array, inbox: int) -> int:
    """Fill in the scores to the left of this lane's own, and return `matches` extended likewise."""
    for n in range(BORDER_WORDS):
        handed = scores[WIDTH + n] if n < LEFT else int32(matches >> WIDTH - LEFT)
        boxes[index(inbox + TEAMS + n * TEAM * BOXES)] = handed
    cuda.syncwarp(EVERY_LANE)
    for n in range(LEFT):
        scores[n] = boxes[index(inbox + n * TEAM * BOXES)]
    return int32(matches << LEFT | boxes[index(inbox + LEFT * TEAM * BOXES)])


@step
def _score_row(
    scores: Array,
    free: Array,
    gap: Array,
    matches: int,
    above: int,
    points: Points,
    dmax: bool,
    one_penalty: bool,
) -> None:
    """Replace the row above with this one. Bit j of `matches` is R in column j, as is `above`'s."""
    match, onset, extension = points
    bonus, penalised = cuda.local.array(SPAN, int32), cuda.local.array(SPAN, int32)
    for j in range(SPAN):
        bonus[j] = match if dmax and matches & 1 << j else int32(0)
        penalised[j] = scores[j] - (onset if above & 1 << j else extension)
    for j in range(SPAN - 1, LEFT - 1, -1):
        reached = _best_step(scores, free, bonus, j, dmax)
        if one_penalty:
            score = int32(reached + (match if matches & 1 << j else int32(-onset)))
        else:
            missed = _best_step(penalised, gap, bonus, j, dmax)
            score = int32(reached + match) if matches & 1 << j else missed
        scores[j] = max(score, int32(0))


@step
def _best_step(above: Array, steep: Array, bonus: Array, j: int, dmax: bool) -> int:
    """max(Q[p] + bonus(p)) for column j, given Q in the row above.

    `steep[0, j]` carries the best step from higher rows on to the next row, and `steep[1, j]` the
    step from two rows up alone.
    """
    flat, down = int32(above[j - 2] + bonus[j - 1]), int32(above[j - 1] + bonus[j])
    if dmax:
        flat = max(flat, int32(int32(above[j - 3] + bonus[j - 2]) + bonus[j - 1]))
    best: int = max(steep[0, j], flat, above[j - 1])
    steep[0, j] = max(down, int32(steep[1, j] + bonus[j])) if dmax else down
    steep[1, j] = down
    return best
