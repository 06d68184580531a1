"""Train the embedding on the Songbook's train split, and write its weights.

python benchmarks/train_embedding.py --cache DIR --out FILE

It needs PyTorch: `pip install --group training`. Performing the Songbook twice takes 25 minutes on
two cores, and training takes 40 on one. Both are kept in `--cache`, and go on where they stopped.
"""

import argparse
from pathlib import Path

import faiss
import large_sets
import numpy as np
import torch
from embedding_examples import aligned_pairs, rearranged
from embedding_network import Batches, Network, loss

from samesong.matching.candidates import embedding, entries, inverted_lists

# The steps and the learning rate of each stage. The last adds clips, and windows in a wrong key.
STAGES = (8500, 4e-3), (1500, 1.2e-3)
WEIGHT_DECAY = 0.1
RISING, FALLING = 0.02, 0.7  # the shares of a stage in which its rate rises from 0, and falls
SAVED_STEPS = 500  # between checkpoints
QUANTISED_TRACKS = 7000  # whose embeddings the inverted lists are fitted to


def train(songs, cache):
    """`songs` is two takes of each file, one after the other."""
    torch.manual_seed(0)
    network, checkpoint, done = Network(), cache / "embedding.pt", 0
    optimiser = torch.optim.AdamW(
        network.parameters(), weight_decay=WEIGHT_DECAY, betas=(0.9, 0.98)
    )
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        for part, state in zip((network, optimiser), states, strict=True):
            part.load_state_dict(state)
    pairs, start = aligned_pairs(songs, cache / "aligned.pickle"), 0
    files, losses = np.tile(np.arange(len(songs) // 2), 2), []
    for steps, rate in STAGES:
        if done < start + steps:
            batches = Batches(songs, pairs, files, done, is_last_stage=start > 0)
        while done < start + steps:
            done += 1
            passed = (done - start) / steps
            optimiser.param_groups[0]["lr"] = rate * min(passed / RISING, (1 - passed) / FALLING, 1)
            losses.append(learn(network, optimiser, batches))
            if done % SAVED_STEPS == 0:
                print(f"Step {done}: loss {np.mean(losses[-SAVED_STEPS:]):.3f}", flush=True)
                draft = checkpoint.with_suffix(".part")
                torch.save((done, network.state_dict(), optimiser.state_dict()), draft)
                draft.replace(checkpoint)
        start += steps
    return network.arrays()


def learn(network, optimiser, batches):
    places, windows, works = batches.draw()
    embedded = network(windows)
    optimiser.zero_grad()
    (cost := loss(embedded, works)).backward()
    optimiser.step()
    batches.remember(places, embedded)
    return cost.item()


def quantisers(songs, arrays):
    """The centroids and the codes of the inverted lists, from plain and rearranged performances."""
    embedding.weights, random, vectors = lambda: arrays, np.random.default_rng(0), []
    for number, row in enumerate(random.permutation(len(songs))[:QUANTISED_TRACKS]):
        track = songs.tracks[row]
        if number % 3:
            track, _ = rearranged(track, songs.tracks[row - 1], number % 3 == 1, random)
        vectors.append(entries.as_bytes(embedding.embed(track)[0]))
    vectors = np.concatenate(vectors).astype("f4")
    cells = faiss.Kmeans(embedding.DIMENSIONS, inverted_lists.CELLS, niter=12, spherical=True)
    cells.train(vectors)
    codes = faiss.ProductQuantizer(
        embedding.DIMENSIONS, inverted_lists.CODE_PARTS, inverted_lists.CODE_BITS
    )
    codes.train(vectors)
    return {
        "centroids": entries.as_bytes(cells.centroids),
        "codes": faiss.vector_to_array(codes.centroids),
    }


def save(songs, arrays, file):
    halves = {name: array.astype("f2") for name, array in arrays.items()}
    as_loaded = {name: array.astype("f4") for name, array in halves.items()}
    np.savez(file, **halves, **quantisers(songs, as_loaded))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", type=Path, required=True, help="keep work in progress here")
    parser.add_argument("--out", type=Path, required=True, help="the .npz file to write")
    args = parser.parse_args()
    first = large_sets.songbook(args.cache)
    songs = first.only(np.flatnonzero(first.seen)) + large_sets.songbook(args.cache, 1, "train")
    save(songs, train(songs, args.cache), args.out)


if __name__ == "__main__":
    main()
