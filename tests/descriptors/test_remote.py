import pytest

from samesong.audio import RATE
from samesong.errors import AudioError
from tests.sounds import music, write

pytest.importorskip("distributed")


def test_a_worker_reads_a_file_that_only_its_extension_identifies(tmp_path):
    from samesong.descriptors import remote

    song = write(tmp_path / "a.flac", music(), RATE, "flac").read_bytes()
    content = b"ID3\3\0\0\1\0\0\0" + bytes(1 << 21) + song
    assert isinstance(remote._analyse(content, "", ["hpcp"]), AudioError)
    assert remote._analyse(content, ".flac", ["hpcp"]).duration == 8
