"""Step 1: among many tracks, choose the few that are worth scoring in full.

`index` defines what a candidate index must do, and `budget` says how many candidates are asked for.
The rest is the one that libraries use, `EmbeddingIndex`. It keeps an *entry* for each track, with
its `embedding` and its sketch (see `sketches`), in `shards` that each have their `inverted_lists`.
"""
