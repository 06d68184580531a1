import numpy as np


def best_total(rewards, glide, leap):
    """What the best path earns, by trying every move."""
    bins = np.arange(rewards.shape[1])
    costs = np.minimum(glide * np.abs(bins[:, None] - bins), leap)
    totals = np.zeros(len(bins))
    for row in rewards:
        totals = (totals - costs).max(axis=1) + row
    return totals.max()
