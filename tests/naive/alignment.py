import numpy as np

from samesong.alignment.sequences import OFFSET

QMAX_STEPS = [(1, 1), (2, 1), (1, 2)]
DMAX_STEPS = [*QMAX_STEPS, (3, 1), (1, 3)]


def transpose(frames, shift):
    blocks = frames.reshape(len(frames), frames.shape[1] // 12, 12)
    return np.roll(blocks, shift, axis=2).reshape(frames.shape)


def likeliest_shift(query, reference):
    query, reference = query.astype(int) - OFFSET, reference.astype(int) - OFFSET
    return int(np.argmax([query.sum(0) @ transpose(reference, s).sum(0) for s in range(12)]))


def stack(frames, window):
    stacks = [frames[i : i + window].ravel() for i in range(len(frames) - window + 1)]
    return np.array(stacks, frames.dtype).reshape(-1, window * frames.shape[1])


def closest(levels, kappa):
    """Which cells are among the closest fraction of their row, ties left out."""
    keep = int(kappa * (levels.shape[1] - 1)) + 1
    thresholds = [[*sorted(row, reverse=True), 0, 0][keep] for row in levels.tolist()]
    return levels > np.array(thresholds).reshape(-1, 1)


def levels(query, reference, shift, window):
    """From quantised frames."""
    query = stack(query.astype(int) - OFFSET, window)
    reference = stack(transpose(reference.astype(int) - OFFSET, shift), window)
    return np.clip(query @ reference.T // 128, 0, 255)


def plot(query, reference, shift, settings):
    cells = levels(query, reference, shift, settings.window)
    return closest(cells, settings.kappa) & closest(cells.T, settings.kappa).T


def accumulate(plot, settings, dmax):
    """Every cell's score, in hundredths of a point."""
    onset, extension = round(100 * settings.gap_onset), round(100 * settings.gap_extension)
    r = np.pad(plot.astype(int), ((3, 0), (3, 0))).tolist()
    q = np.zeros_like(r).tolist()
    for i in range(3, len(r)):
        for j in range(3, len(r[0])):
            for up, left in DMAX_STEPS if dmax else QMAX_STEPS:
                value = q[i - up][j - left]
                if dmax:
                    value += 100 * sum(r[i - k][j] for k in range(1, up))
                    value += 100 * sum(r[i][j - k] for k in range(1, left))
                value += 100 if r[i][j] else -onset if r[i - up][j - left] else -extension
                q[i][j] = max(q[i][j], value)
    return np.array(q)[3:, 3:]


def scores(query, reference, shift, settings):
    """Qmax and Dmax in points."""
    cells = plot(query, reference, shift, settings)
    return [np.float32(accumulate(cells, settings, d).max(initial=0) / 100) for d in (False, True)]


def graded(query, reference, shift, settings):
    """The graded score in points."""
    one, floor, detour = settings.points
    cells = levels(query, reference, shift, settings.window)
    g = np.zeros((cells.shape[0] + 2, cells.shape[1] + 2), int).tolist()
    for (i, j), level in np.ndenumerate(cells):
        before = max(g[i + 1][j + 1], g[i][j + 1] - detour, g[i + 1][j] - detour)
        g[i + 2][j + 2] = max(0, int(level) - floor + before)
    return np.float32(np.max(g) / one)
