import numpy as np
import pytest

from samesong.alignment import Sequences, Settings, accumulate, align, best_path, recurrence_plot
from tests.alignment.test_jobs import PENALTIES, random_case, related_sequences
from tests.naive import alignment as naive


@pytest.mark.parametrize("seed", range(21))
def test_plot_equals_naive_and_path_earns_its_score(seed):
    sequences, jobs = random_case(seed)
    settings = sequences.settings
    for (query, reference, shift), qmax in zip(jobs, align(sequences, jobs).qmax, strict=True):
        plot = recurrence_plot(sequences, query, reference, shift)
        expected = naive.plot(sequences[query], sequences[reference], shift, settings)
        np.testing.assert_array_equal(plot, expected)
        path = best_path(plot, settings)
        hits = plot[tuple(path.cells.T)]
        gaps = np.where(np.roll(hits, 1), settings.gap_onset, settings.gap_extension)
        assert path.score == pytest.approx(qmax) == pytest.approx(np.where(hits, 1, -gaps).sum())
        assert set(map(tuple, np.diff(path.cells, axis=0))) <= set(naive.QMAX_STEPS)


def test_plot_is_nearly_that_of_exact_euclidean_distances():
    frames = related_sequences(np.random.default_rng(0), [300, 260])
    centred = [f - f.mean(axis=1, keepdims=True) for f in frames]
    a, b = (naive.stack(f / np.linalg.norm(f, axis=1, keepdims=True), 9) for f in centred)
    nearness = 10 - np.linalg.norm(a[:, None] - b[None], axis=2)
    exact = naive.closest(nearness, 0.095) & naive.closest(nearness.T, 0.095).T
    plot = recurrence_plot(Sequences.pack(frames, Settings()), 0, 1, 0)
    assert (plot & exact).sum() > 0.97 * plot.sum()
    assert (plot & exact).sum() > 0.9 * exact.sum()


@pytest.mark.parametrize("penalties", PENALTIES[:4])
@pytest.mark.parametrize(("dmax", "name", "border"), [(False, "serra09", 2), (True, "chen17", 3)])
def test_agrees_with_essentia_on_the_same_plot(penalties, dmax, name, border):
    """Essentia leaves its first rows and columns unscored, so those are emptied for both."""
    essentia = pytest.importorskip("essentia.standard")
    settings = Settings(9, 0.095, *penalties)
    sequences = Sequences.pack(related_sequences(np.random.default_rng(4), [200, 170]), settings)
    plot = recurrence_plot(sequences, 0, 1, naive.likeliest_shift(sequences[0], sequences[1]))
    plot[:border] = plot[:, :border] = False
    oracle = essentia.CoverSongSimilarity(
        alignmentType=name, disOnset=penalties[0], disExtension=penalties[1]
    )
    expected, _ = oracle(plot.astype(np.float32))
    assert expected.max() > 50
    scores = accumulate(plot, settings, dmax=dmax) / settings.points[0]
    np.testing.assert_allclose(scores, expected, atol=1e-2)


@pytest.mark.parametrize("frames", [651, 652, 700])
def test_a_path_whose_score_nears_or_passes_16_bits(frames):
    path = best_path(np.eye(frames, dtype=bool), Settings(gap_onset=0.33, gap_extension=0.33))
    assert path.score == frames
    np.testing.assert_array_equal(path.cells.T, [np.arange(frames)] * 2)
