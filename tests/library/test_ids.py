import pytest

from samesong import Library
from samesong.library.ingest.id_table import read_ids

ACCENTED = ["caf\u00e9.mp3", "cafe\u0301.mp3"]


@pytest.mark.parametrize("listed", ACCENTED)
@pytest.mark.parametrize("stored", ACCENTED)
def test_an_accent_may_be_written_either_way(tmp_path, listed, stored):
    (tmp_path / stored).touch()
    (tmp_path / "ids.csv").write_text(f"id,path,plays\n007,{listed},3\nTotal,,3\n", "utf-8")
    ((file, name),) = read_ids(tmp_path / "ids.csv").ids.items()
    assert file.samefile(tmp_path / stored) and name == "007"


def test_a_path_that_cannot_be_looked_at_does_not_stop_the_rest(tmp_path, songs):
    (table := tmp_path / "ids.csv").write_text(f"id,path\n7,{'x' * 300}.mp3\n8,{songs}/syne.wav\n")
    added = Library(tmp_path / "library").add(ids=read_ids(table).ids)
    assert added.added == 1
    assert [file.reason for file in added.skipped] == ["cannot be read: File name too long"]
