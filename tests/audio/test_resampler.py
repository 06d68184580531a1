import gc

from av.filter import Graph

from samesong.audio import Audio
from tests.sounds import music, write


def test_no_filter_graph_waits_for_the_collector(tmp_path):
    def graphs():
        return sum(type(found) is Graph for found in gc.get_objects())

    path = write(tmp_path / "a.flac", [music(22050)] * 2, 22050, "flac")
    gc.collect()
    gc.disable()
    try:
        before, blocks = graphs(), iter(Audio(path))
        next(blocks)
        assert graphs() == before + 2  # one makes floats, and one changes the rate
        list(blocks)
        assert graphs() == before
    finally:
        gc.enable()
