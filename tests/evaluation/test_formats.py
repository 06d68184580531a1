import json

import pytest

from samesong.errors import InputError
from samesong.evaluation import read_dataset

MP3S = ["Help/a.mp3", "Help/b.mp3", "Girl/c.mp3", "Girl/d.mp3"]
SHS = ["7/0.mp3", "7_1.m4a", "audio/8-0.flac", "Girl [dQw4w9WgXcQ].webm"]

# The list, the files of its first four tracks, and its text. The fifth track is missing.
LISTS = {
    "acoss": ("set.csv", MP3S, "work_id,track_id\nHelp,a\nHelp,b\nGirl,c\nGirl,d\nGirl,e\n"),
    "paths and works": (
        "set.csv",
        MP3S,
        "path,work\nHelp/a.mp3,1\nHelp/b.mp3,1\nGirl/c.mp3,2\nGirl/d.mp3,2\nGirl/e.mp3,2\n",
    ),
    "SHS100K split": ("SHS100K-TEST", [*SHS[:3], "8/1.mp3"], "7\t0\n7\t1\n8\t0\n8\t1\n8\t2\n"),
    "SHS100K list": (
        "list",
        SHS,
        "".join(
            f"{work}\t{version}\tTitle\tBand\thttps://video.invalid/watch?v={video}\tTrue\n"
            for work, version, video in zip(
                "77888", "01012", ["a", "b", "c", "dQw4w9WgXcQ", "e"], strict=True
            )
        ),
    ),
    "SHS100K 2025": (
        "test.csv",
        ["7/10.mp3", "11.mp3", "ccccccccccc.mp3", SHS[3]],
        "10,7,Help,A,aaaaaaaaaaa\n11,7,Help,B,bbbbbbbbbbb\n12,8,Girl,C,ccccccccccc\n"
        "13,8,Girl,D,dQw4w9WgXcQ\n14,8,Girl,E,eeeeeeeeeee\n",
    ),
    "SecondHandSongs": (
        "shs_dataset_test.txt",
        ["A/A/TRAA.mp3", "A/B/TRAB.mp3", "TRAC.mp3", "TRAD.mp3"],
        "# comment\n%-1,Help\nTRAA<SEP>AR1<SEP>-1\nTRAB<SEP>AR2<SEP>5\n"
        "%-1,Help\nTRAC<SEP>AR1<SEP>-1\nTRAD<SEP>AR3<SEP>6\nTRAE<SEP>AR4<SEP>7\n",
    ),
    "Da-TACOS": (
        "metadata.json",
        ["W_1/P_1.h5", "W_1/P_2.h5", "hpcp/W_2_hpcp/P_3_hpcp.h5", "hpcp/W_2_hpcp/P_4_hpcp.h5"],
        json.dumps({"W_1": {"P_1": {}, "P_2": {}}, "W_2": {"P_3": {}, "P_4": {}, "P_5": {}}}),
    ),
    "MIREX": ("collection.txt", MP3S, "\n".join([*MP3S, "Girl/e.mp3"])),
    "M3U by folder": ("all.m3u", MP3S, "\n".join(["#EXTM3U", *MP3S, "Girl/e.mp3"])),
    "M3U by title": (
        "all.m3u",
        ["x/a.mp3", "y/b.mp3", "x/c.mp3", "y/d.mp3"],
        "#EXTM3U\n#EXTINF:9,A - Help\nx/a.mp3\n#EXTINF:9,B - help\ny/b.mp3\n#EXTINF:9,A - Girl\n"
        "x/c.mp3\n#EXTINF:9,B - Girl\ny/d.mp3\n#EXTINF:9,C - Girl\ny/e.mp3\n",
    ),
}
SAVED = {
    "clean": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "upper case": str.upper,
    "backslashes": lambda text: text if "https" in text else text.replace("/", "\\"),
}


def write(folder, name, text, files=()):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()
    (folder / name).write_bytes(text.encode())
    return folder / name


def groups(dataset, folder):
    """The files of each work, with None for a missing track."""
    found = {}
    for entry in dataset.entries:
        file = entry.files[0].relative_to(folder).as_posix() if entry.files else None
        found.setdefault(entry.work, []).append(file)
    return list(found.values())


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", LISTS)
def test_lists_as_people_save_them(tmp_path, kind, saved):
    name, files, text = LISTS[kind]
    dataset = read_dataset(write(tmp_path, name, SAVED[saved](text), files))
    assert groups(dataset, tmp_path) == [files[:2], [*files[2:], None]]


@pytest.mark.parametrize("delimiter", [";", "\t", ", "])
@pytest.mark.parametrize("kind", ["acoss", "SHS100K split", "SHS100K list", "SHS100K 2025"])
def test_other_delimiters_a_title_and_empty_rows(tmp_path, kind, delimiter):
    name, files, text = LISTS[kind]
    text = f"My list\n{text},\n".replace("\t", ",").replace(",", delimiter)
    dataset = read_dataset(write(tmp_path, name, text, files))
    assert groups(dataset, tmp_path) == [files[:2], [*files[2:], None]]


def test_a_title_above_the_header_and_columns_in_any_order(tmp_path):
    text = "My covers, 2024\n\nTrack ID;Note;Work ID\na;;Help\nb;x;Help\nb;again;Help\n"
    assert groups(read_dataset(write(tmp_path, "set.csv", text, MP3S)), tmp_path) == [MP3S[:2]]


def test_a_last_row_of_totals_is_no_track(tmp_path):
    name, files, text = LISTS["acoss"]
    dataset = read_dataset(write(tmp_path, name, f"{text}Total,5\n", files))
    assert groups(dataset, tmp_path) == [files[:2], [*files[2:], None]]


def test_odd_labels_that_are_meant_are_kept(tmp_path):
    files = ["Help/a.mp3", "Help./b.mp3", "Total/1.mp3", "Total/2.mp3"]
    text = "work_id,track_id\nHelp,a\nHelp.,b\nTotal,1\nTotal,2\n"
    dataset = read_dataset(write(tmp_path, "set.csv", text, files))
    assert groups(dataset, tmp_path) == [files[:1], files[1:2], files[2:]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("set.csv", "work_id,track_id\nHelp,a\n\nHelp\n", "line 4: expected a work in column 1"),
        (
            "set.csv",
            "work,path\nHelp,x/a\nHelp.,x/b\n",
            "line 3: the work 'help.' is nearly 'help'",
        ),
        ("set.csv", "song,file\nHelp,a\n", "line 1: expected the header"),
        ("set.csv", 'work_id,track_id\nHelp,"a\nHelp,b\n', "line 2: unbalanced quotes"),
        ("set.tsv", "My list\n7\t0\n7\tone\n", "line 3: expected the header"),
        ("set.txt", "My list\nHelp/a.mp3\n", "line 1: expected the path of a track"),
        ("set.txt", "TRAA<SEP>AR1<SEP>-1\n", "line 1: a track comes before the first work"),
        ("set.txt", "%1,Help\nTRAA<SEP>AR1\n", "line 2: expected"),
        ("set.json", '{"W_1":\n[', "line 2: not JSON"),
        ("set.json", "[1]", "line 1: expected Da-TACOS"),
        ("set.csv", "w\0o\0r\0k\0", "line 1: not UTF-8"),
        ("set.csv", "\n", "the file is empty"),
        ("set.csv", "work_id,track_id\n", "no tracks"),
    ],
)
def test_a_bad_list_is_refused_with_file_line_and_cause(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}[,:] {message}"):
        read_dataset(write(tmp_path, name, text))


@pytest.mark.parametrize("saved", SAVED)
def test_covers80s_lists_decide(tmp_path, saved):
    write(tmp_path, "list1.list", SAVED[saved]("Help/a\nGirl/c\n"), [*MP3S, "Girl/extra.mp3"])
    write(tmp_path, "list2.list", "Help/b\nGirl/d\n")
    dataset = read_dataset(tmp_path)
    assert groups(dataset, tmp_path) == [MP3S[:2], MP3S[2:]]
    assert [entry.side for entry in dataset.entries] == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("Help/b\n", "list1.list, line 2: no partner"),
        ("Girl/d\nHelp/b\n", "list2.list, line 1: girl is paired with help"),
        ("Covers\nHelp/b\nGirl/d\n", "list2.list, line 1: expected the path"),
    ],
)
def test_covers80s_lists_must_pair(tmp_path, second, message):
    write(tmp_path, "list1.list", "Help/a\nGirl/c\n", MP3S)
    write(tmp_path, "list2.list", second)
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path)


def test_one_folder_per_work(tmp_path):
    files = ["loose.mp3", "Help/a.MP3", "Help/live/b.flac", "Help/._a.mp3", "Help/cover.jpg"]
    write(tmp_path, "notes.txt", "", files)
    (tmp_path / "Help" / "loop").symlink_to(tmp_path)
    (tmp_path / "Help" / "link.mp3").symlink_to(tmp_path / "Help" / "a.MP3")
    assert groups(read_dataset(tmp_path), tmp_path) == [files[:1], files[1:3]]


def test_da_tacos_as_it_unpacks(tmp_path):
    files = [f"subset_{f}/W_1_{f}/P_{n}_{f}.h5" for n in (1, 2) for f in ("crema", "hpcp")]
    write(tmp_path, "notes.txt", "", files)
    expected = [tuple(tmp_path / file for file in pair) for pair in (files[:2], files[2:])]
    assert [entry.files for entry in read_dataset(tmp_path).entries] == expected
    (tmp_path / "da-tacos_metadata").mkdir()
    metadata = write(tmp_path, "da-tacos_metadata/subset_metadata.json", '{"W_1": {"P_2": {}}}')
    for source in (tmp_path, metadata):
        assert [entry.files for entry in read_dataset(source).entries] == expected[1:]


def test_the_files_may_lie_elsewhere(tmp_path):
    name, files, text = LISTS["acoss"]
    (tmp_path / "lists").mkdir()
    table = write(tmp_path, f"lists/{name}", text, [f"audio/{file}" for file in files])
    dataset = read_dataset(table, root=tmp_path / "audio")
    assert groups(dataset, tmp_path / "audio") == [files[:2], [*files[2:], None]]
