import threading
from itertools import count

import pytest

from samesong.audio.ahead import DEPTH, ahead


def test_items_and_then_the_error_arrive_in_order():
    def failing():
        yield from range(20)
        raise KeyError("last")

    seen = []
    with pytest.raises(KeyError, match="last"):
        seen.extend(ahead(failing()))
    assert seen == list(range(20))


def test_an_endless_producer_stays_close_and_stops_with_its_consumer():
    before, numbers = set(threading.enumerate()), count()
    items = ahead(numbers)
    assert [next(items) for _ in range(3)] == [0, 1, 2]
    items.close()
    assert next(numbers) <= 3 + DEPTH
    assert set(threading.enumerate()) <= before
