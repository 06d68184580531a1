import numpy as np
import pytest

from samesong.descriptors import Chromagram
from samesong.errors import InputError
from tests.naive import descriptors as naive


@pytest.mark.parametrize("steps", [0, 1, 2, 97])
@pytest.mark.parametrize("seconds", [0.1, 0.25, 0.37, 0.5, 1.85])
def test_frames_equal_the_naive_ones(steps, seconds):
    values = np.random.default_rng(steps).integers(0, 256, (steps, 12), np.uint8)
    values[20:40], values[60:80] = 0, 255  # silent, and flat
    found = Chromagram(np.asfortranarray(values), 0.25).pooled(seconds)
    np.testing.assert_allclose(found, naive.pooled(values, 0.25, seconds), atol=1e-5)


@pytest.mark.parametrize("values", [np.zeros((5, 12)), np.zeros((12, 5), "u1"), np.zeros(12, "u1")])
def test_other_values_than_rows_of_twelve_bytes_are_refused(values):
    with pytest.raises(InputError, match=r"uint8 shaped \(steps, 12\), not"):
        Chromagram(values, 0.25)
