"""The graph stages, as their formulas read."""

import numpy as np


def normalise(graph):
    graph = graph - np.diag(np.diag(graph))
    graph = graph / (2 * graph.sum(axis=1, keepdims=True)) + np.eye(len(graph)) / 2
    return (graph + graph.T) / 2


def affinity(distances, neighbours):
    d = (distances + distances.T) / 2
    n = len(d)
    radius = [np.mean(sorted(np.delete(d[i], i))[:neighbours]) for i in range(n)]
    graph = np.zeros((n, n))
    for i, j in np.ndindex(n, n):
        deviation = 0.4 * (radius[i] + radius[j] + d[i, j]) / 3
        graph[i, j] = np.exp(-(d[i, j] ** 2) / (2 * deviation**2)) / deviation / np.sqrt(2 * np.pi)
    return normalise(graph)


def transitions(scores, neighbours):
    walk = np.zeros(scores.shape)
    for i, row in enumerate(scores):
        for j, score in enumerate(row):
            if i == j or (np.delete(row, i) >= score).sum() <= neighbours:
                walk[i, j] = score
    return walk / walk.sum(axis=1, keepdims=True)


def snf(distances, neighbours, iterations):
    graphs = [affinity(matrix, neighbours) for matrix in distances]
    walks = [transitions(graph, neighbours) for graph in graphs]
    for _ in range(iterations):
        graphs = [
            normalise(walk @ np.mean(graphs[:v] + graphs[v + 1 :] or graphs, axis=0) @ walk.T)
            for v, walk in enumerate(walks)
        ]
    return np.mean(graphs, axis=0)


def graph_weights(graphs):
    margins = np.zeros((len(graphs), len(graphs[0])))
    for i, q in np.ndindex(margins.shape):
        scores = np.delete(graphs[i][q], q) / graphs[i].sum(axis=1).mean()
        margins[i, q] = scores.max() - scores.mean() + 1e-6
    return margins / margins.sum(axis=0)


def markov_transitions(graphs, weights):
    """Equation 3, from equations 4 to 7."""
    stationary = np.array([graph.sum(axis=1) / graph.sum() for graph in graphs])
    switch = weights * stationary / (weights * stationary).sum(axis=0)
    return sum(
        graph / graph.sum(axis=1, keepdims=True) * chance[:, None]
        for graph, chance in zip(graphs, switch, strict=True)
    )


def mixture_markov(graphs, weights):
    return sum(w[:, None] * graph / graph.sum() for graph, w in zip(graphs, weights, strict=True))


def diffuse(scores, neighbours, steps):
    diffused = walk = transitions(scores, neighbours)
    for _ in range(steps):
        diffused = walk @ diffused @ walk.T
    return diffused


def mutual_proximity(s):
    n = len(s)
    return np.array(
        [[np.sum((s[x] < s[x, y]) & (s[y] < s[y, x])) / n for y in range(n)] for x in range(n)]
    )
