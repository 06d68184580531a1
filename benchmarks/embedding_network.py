"""The embedding's network in PyTorch, and the batches and the loss that train it."""

from itertools import pairwise

import numpy as np
import torch
from embedding_examples import example
from torch import nn
from torch.nn import functional

from samesong.matching.candidates.embedding import (
    DIMENSIONS,
    INPUTS,
    STRIDE,
    TAPS,
    WINDOW_FRAMES,
    key_scores,
    lowered,
)

CHANNELS, HIDDEN = (128, 256, 384), 512  # of each convolution, and of the first dense layer

PAIRS = 160  # of windows, in a batch
JITTER = 0.2  # of a window's length: the most that it lies off the place that corresponds
BLANKED, LEAST_FRAMES = 0.1, 24  # the share of the pairs with a window's ends blanked; what is left
# In the last stage: the shares of the examples that have a clip, and of the pairs whose windows
# are each put in the key that they themselves suggest.
CLIPS, OWN_KEYS = 0.3, 0.3
POOL, RENEWED = 1500, 12  # examples that batches are drawn from; those replaced at each step
OTHER_FILE = 8.0  # how much likelier a pair is to be drawn if it is not two takes of one file
REMEMBERED = 30  # batches, among whose windows hard negatives are looked for
HARD_SETS, HARD_EACH = 16, 5  # sets of those in a batch, and the works in each
TEMPERATURE = 0.07
CROWDING = 0.2  # the weight of the loss that spreads embeddings over all their dimensions


class Network(nn.Module):
    """`embedding.network`, with a batch normalisation after each layer."""

    def __init__(self):
        super().__init__()
        shapes = [(TAPS * before, after) for before, after in pairwise((INPUTS, *CHANNELS))]
        shapes += [(CHANNELS[-1], HIDDEN), (HIDDEN, DIMENSIONS)]
        self.layers = nn.ModuleList(nn.Linear(*shape, bias=False) for shape in shapes)
        # The last convolution is normalised after its maximum, with which only a positive scale
        # commutes. The embedding is to have a mean of zero.
        self.norms = nn.ModuleList(
            nn.BatchNorm1d(size, affine=number not in (len(CHANNELS) - 1, len(shapes) - 1))
            for number, (_, size) in enumerate(shapes)
        )

    def forward(self, x):
        # As products of matrices, convolutions train twice as fast as in `nn.Conv1d`.
        for number in range(len(CHANNELS)):
            strides = x.reshape(len(x), x.shape[1] // STRIDE, -1)
            x = self.layers[number](torch.cat([strides[:, :-1], strides[:, 1:]], dim=2))
            if number < len(CHANNELS) - 1:
                x = self.norms[number](x.flatten(0, 1)).relu_().view(x.shape)
        hidden = self.norms[-2](self.layers[-2](self.norms[-3](x.max(dim=1).values))).relu_()
        return functional.normalize(self.norms[-1](self.layers[-1](hidden)))

    def arrays(self):
        """The weights for `embedding.network`, with each normalisation folded into its layer."""
        arrays = {}
        for number, (layer, norm) in enumerate(zip(self.layers, self.norms, strict=True)):
            scale = (norm.weight if norm.affine else 1) / (norm.running_var + norm.eps).sqrt()
            biases = (norm.bias if norm.affine else 0) - scale * norm.running_mean
            arrays[f"weights_{number}"] = (layer.weight.T * scale).detach().contiguous().numpy()
            arrays[f"biases_{number}"] = biases.detach().numpy()
        return arrays


def loss(embedded, works):
    """InfoNCE, and a cost for crowding. The first half of the windows is paired with the second."""
    pairs = len(works)
    works, partners = torch.cat([works, works]), torch.arange(2 * pairs).roll(pairs)
    is_ignored = works[:, None] == works
    is_ignored[torch.arange(2 * pairs), partners] = False
    cosines = embedded @ embedded.T
    logits = (cosines / TEMPERATURE).masked_fill(is_ignored, -torch.inf)
    crowding = cosines.square().mean() * DIMENSIONS
    return functional.cross_entropy(logits, partners) + CROWDING * crowding


class Batches:
    """Pairs of windows, from a pool of examples that is slowly renewed."""

    def __init__(self, songs, pairs, files, seed, is_last_stage):
        self.is_last_stage = is_last_stage
        self.songs, self.pairs, self.random = songs, pairs, np.random.default_rng(seed)
        odds = np.array([OTHER_FILE ** (files[a] != files[b]) for (a, b), *_ in pairs])
        self.edges = odds.cumsum() / odds.sum()
        self.pool = [self._example() for _ in range(POOL)]
        self.places, self.embedded = [], np.zeros((0, DIMENSIONS), "f4")

    def draw(self):
        """The places of a batch, its `(2 * PAIRS, frames, INPUTS)` windows, and their works.

        Half of the places are hard negatives: sets that lay close together in earlier batches.
        """
        random, places = self.random, []
        self.pool = self.pool[RENEWED:] + [self._example() for _ in range(RENEWED)]
        if len(self.places) >= REMEMBERED * PAIRS // 2:
            seeds = self.embedded[random.integers(len(self.places), size=HARD_SETS)]
            for closest in np.argsort(-seeds @ self.embedded.T, axis=1)[:, : 8 * HARD_EACH]:
                by_work = {self.places[n][0].work: self.places[n] for n in closest}
                places += list(by_work.values())[:HARD_EACH]
        hard = len(places)
        for number in random.choice(POOL, PAIRS - hard, replace=False):
            places.append((self.pool[number], random.integers(len(self.pool[number].frames))))
        size = WINDOW_FRAMES
        windows = np.zeros((2, PAIRS, size, INPUTS), "f4")
        offsets = (size * random.uniform(0.5 - JITTER, 0.5 + JITTER, (2, PAIRS))).astype(int)
        for number, (one, cell) in enumerate(places):
            for side, frames in enumerate(one.inputs):
                start = min(one.frames[cell, side] - offsets[side, number], len(frames) - size)
                some = frames[max(start, 0) :][:size]
                windows[side, number, : len(some)] = some
        for number in np.flatnonzero(random.random(PAIRS) < BLANKED):
            cut = random.integers(size - LEAST_FRAMES) // 2
            windows[0, number, :cut] = windows[0, number, size - cut :] = 0
        # Both windows are put in the key that one of them suggests, which may be wrong.
        keys = np.array([key_scores(side).argmax(axis=1) for side in windows])
        if self.is_last_stage:
            keys[0] = np.where(random.random(PAIRS) < OWN_KEYS, *keys)
        else:
            keys[1] = keys[0]
        for side, number in np.ndindex(keys.shape):
            windows[side, number] = lowered(windows[side, number], keys[side, number])
        works = torch.tensor([one.work for one, _ in places])
        return places[hard:], torch.from_numpy(windows).flatten(0, 1), works

    def remember(self, places, embedded):
        """Keep the embeddings of a batch's new places, to find hard negatives by."""
        both = embedded.detach().view(2, PAIRS, -1).sum(dim=0)[-len(places) :]
        most = REMEMBERED * PAIRS
        self.places = [*self.places, *places][-most:]
        self.embedded = np.vstack([self.embedded, functional.normalize(both).numpy()])[-most:]

    def _example(self):
        pair = self.pairs[self.edges.searchsorted(self.random.random())]
        is_clip = self.is_last_stage and self.random.random() < CLIPS
        return example(self.songs, pair, self.random, is_clip)
