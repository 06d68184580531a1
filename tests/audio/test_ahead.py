import threading
from itertools import count

import pytest

from samesong.audio.ahead import ahead


def test_items_and_then_the_error_arrive_in_order():
    def failing():
        yield from range(20)
        raise KeyError("last")

    seen = []
    with pytest.raises(KeyError, match="last"):
        seen.extend(ahead(failing(), 5))
    assert seen == list(range(20))


@pytest.mark.parametrize("depth", [0, 5])
def test_an_endless_producer_stays_close_and_stops_with_its_consumer(depth):
    before, numbers = set(threading.enumerate()), count()
    items = ahead(numbers, depth)
    assert [next(items) for _ in range(3)] == [0, 1, 2]
    items.close()
    assert next(numbers) <= 3 + depth
    assert set(threading.enumerate()) <= before
