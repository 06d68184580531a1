import numpy as np
import pytest
from pytest import approx

import samesong
from samesong.errors import InputError

TRACKS = ["x/a.mp3", "x/b.mp3", "y/c.mp3", "y/d.mp3"]
DISTANCES = np.array([[0, 1.5, 2, 3], [2.5, 0, 2, 3], [1, 2, 0, 3], [4, 3, 0.5, 0]])
AP = [1, 1 / 2, 1 / 3, 1]
ROWS = [",".join(map(str, row)) for row in DISTANCES]
TABLES = {
    "bare": "\n".join(ROWS),
    "spaces": "\n".join(ROWS).replace(",", " "),
    "decimal commas": "\ufeff" + "\r\n\r\n".join(ROWS).replace(",", ";").replace(".", ","),
    "a title": "\n".join(["My distances", *ROWS]),
    "numbered columns": "\n".join(["0,1,2,3", *ROWS]),
    "numbered both ways": "\n".join([",0,1,2,3", *(f"{n},{row}" for n, row in enumerate(ROWS))]),
    "named columns": "\n".join([",".join(TRACKS), *ROWS]),
    "named, in another order": "track,D,C,B,A\n"
    + "\n".join(f"{TRACKS[n]},{','.join(ROWS[n].split(',')[::-1])}" for n in (2, 0, 3, 1)),
    "an infinite diagonal": "\n".join(ROWS).replace("0.0", "inf"),
    "MIREX": "Some system, version 2\n"
    + "".join(f"{n + 1}\t/their/disk/{track}\n" for n, track in enumerate(TRACKS))
    + "Q/R\t1\t2\t3\t4\n"
    + "".join(f"{n + 1},{row}\n" for n, row in enumerate(ROWS)).replace(",", "\t"),
}


@pytest.fixture
def dataset(tmp_path):
    (tmp_path / "collection.txt").write_text("\n".join(TRACKS))
    return tmp_path / "collection.txt"


def precisions(dataset, **options):
    [accuracy] = samesong.evaluate(dataset, **options).methods.values()
    return [query.ap for query in accuracy.queries]


def saved(folder, text):
    (folder / "theirs.csv").write_text(text, "utf-8")
    return {"theirs": folder / "theirs.csv"}


@pytest.mark.parametrize("form", TABLES)
def test_tables_are_scored_without_any_audio(dataset, tmp_path, form):
    assert precisions(dataset, distances=saved(tmp_path, TABLES[form])) == approx(AP)


def test_arrays_and_npy_files(dataset, tmp_path):
    np.save(tmp_path / "theirs.npy", DISTANCES)
    assert precisions(dataset, distances={"d": tmp_path / "theirs.npy"}) == approx(AP)
    assert precisions(list("xxyy"), scores={"s": -DISTANCES}) == approx(AP)


@pytest.mark.parametrize("kind", ["embeddings", "distances", "scores"])
def test_ragged_rows_are_refused(kind):
    with pytest.raises(InputError, match=r"mine: .* rows differ in length"):
        samesong.evaluate([1, 1, 2, 2], **{kind: {"mine": [[1, 0], [1], [0, 1], [0, 1]]}})


def test_embeddings_are_compared_by_cosine():
    vectors = [[1, 0], [90, 9], [0, 1], [1, 0.05]]
    assert precisions([1, 1, 2, 2], embeddings={"e": vectors}) == approx([0.5, 0.5, 0.5, 1 / 3])


def test_embeddings_as_pandas_saves_them(dataset, tmp_path):
    text = "path,0,1\nd,1,0.05\nc,0,1\nb,90,9\na,1,0"
    assert precisions(dataset, embeddings=saved(tmp_path, text)) == approx([0.5, 0.5, 0.5, 1 / 3])
    with pytest.raises(InputError, match=r"line 2: '\(0.05\)' is not a number"):
        precisions(dataset, embeddings=saved(tmp_path, text.replace("0.05", "(0.05)")))


def test_mirex_output_may_hold_only_some_queries(dataset, tmp_path):
    partial = saved(tmp_path, "\n".join(TABLES["MIREX"].splitlines()[:-2]))
    assert precisions(dataset, distances=partial) == approx(AP[:2])
    with pytest.raises(InputError, match="theirs cannot be fused"):
        samesong.evaluate(dataset, distances=partial | {"d": DISTANCES}, fuse=["theirs+d"])


def test_a_matrix_of_one_list_against_the_other(tmp_path):
    (tmp_path / "list1.list").write_text("x/a\ny/c\n")
    (tmp_path / "list2.list").write_text("x/b\ny/d\n")
    assert precisions(tmp_path, distances={"d": [[1, 2], [1, 2]]}) == [1, 0.5]
    order = np.ix_([0, 2, 1, 3], [0, 2, 1, 3])
    assert precisions(tmp_path, distances={"d": DISTANCES[order]}, protocol="80-vs-80") == [1, 0.5]


def test_two_weak_embeddings_fuse_into_a_better_one():
    random, works = np.random.default_rng(0), np.arange(120) // 4
    views = {n: random.normal(size=(30, 16))[works] + random.normal(size=(120, 16)) for n in "ab"}
    found = samesong.evaluate(works, embeddings=views, fuse=["a+b"]).methods
    assert found["a+b"].map > max(found["a"].map, found["b"].map) + 0.1


def test_the_graph_stages_lift_the_youtube_covers(shared_data):
    data = np.load(shared_data / "youtubecovers-2dfm.npz")
    views = {"plain": data["vectors"], "log": np.log(data["vectors"])}
    centred = {name: vectors - vectors.mean(axis=0) for name, vectors in views.items()}
    found = samesong.evaluate(data["work"], embeddings=centred, fuse=["plain+log"]).methods
    assert found["plain"].map == approx(0.45, abs=0.005)
    assert found["plain+log"].map >= 0.52


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n".join(ROWS[:3]), "theirs.csv: 3 rows and 4 columns, but .* has 4 tracks"),
        (TABLES["bare"].replace("0.5", "?"), r"theirs.csv, line 4: '\?' is not a number"),
        (TABLES["bare"].replace("1.5", "nan"), "theirs.csv: row 1, column 2 is not a finite"),
        (TABLES["bare"].replace("2.5,", ""), "theirs.csv, line 2: expected 4 cells, not 3"),
        (TABLES["named columns"].replace("y/c", "z/q"), "line 1: 'z/q.mp3' names no track"),
        (TABLES["named columns"].replace("y/c", "x/a"), "line 1: .* a track that came before"),
        (TABLES["MIREX"].replace("\t4\n", "\t5\n"), "line 6: no track is listed under .*5"),
    ],
)
def test_a_bad_table_is_refused(dataset, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        samesong.evaluate(dataset, distances=saved(tmp_path, text))


def test_a_pickle_is_never_loaded(dataset, tmp_path):
    np.save(tmp_path / "theirs.npy", DISTANCES.astype(object))
    with pytest.raises(InputError, match="not a NumPy file of plain numbers"):
        samesong.evaluate(dataset, distances={"d": tmp_path / "theirs.npy"})


def test_labelled_vectors_are_a_dataset_and_have_an_ablation(tmp_path):
    np.savez(tmp_path / "set.npz", work=[5, 5, 7, 7], vectors=[[9, 1], [8, 1], [1, 9], [2, 7]])
    result = samesong.evaluate(tmp_path / "set.npz", ablation=True)
    assert result.methods["vectors"].map == result.ablation["mp"].map == 1
