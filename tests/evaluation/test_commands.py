"""`evaluate` and `mirex` from audio, as a user runs them."""

import json
import re
import shutil
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner

import samesong
from samesong import descriptors
from samesong.cli import main
from samesong.evaluation import tracks
from samesong.matching import paper
from samesong.matching.collection import Collection
from samesong.matching.views import View

ROWS = "hpcp-qmax hpcp-dmax mld-qmax mld-dmax pso hs snf-2 snf-3 snf-4 two-layer tlsfp default"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def work_done(monkeypatch):
    """How often each file is analysed and each view aligned."""
    done, describe, score_band = Counter(), tracks.describe_files, Collection.score_band

    def counted_describe(paths, **options):
        done.update((path.name, path.parent.name) for path in paths)
        return describe(paths, **options)

    def counted_band(collection, view, *rest):
        done[view] += 1
        return score_band(collection, view, *rest)

    monkeypatch.setattr(tracks, "describe_files", counted_describe)
    monkeypatch.setattr(Collection, "score_band", counted_band)
    return done


def test_all_prints_the_whole_table_and_does_each_thing_once(works, work_done):
    result = run("evaluate", works, "--method", "all", "--ablation", "--json")
    document = json.loads(result.stdout)
    assert (result.exit_code, " ".join(document["methods"])) == (0, ROWS)
    for found in document["methods"].values():
        assert (found["map"], found["marr"], found["top10"], found["mr1"]) == (1, 1, 8, 1)
    first = document["methods"]["tlsfp"]["queries"][0]
    assert (first["path"], first["ap"]) == (str(works / "w0" / "a.wav"), 1)
    assert list(document["ablation"])[1:5] == ["snf", "mmm", "diffusion", "mp"]
    assert set(work_done.values()) == {1}


def test_the_cache_redoes_only_what_changed(works, tmp_path, work_done):
    command = ("evaluate", works, "--method", "hpcp-qmax", "--cache", tmp_path / "cache")
    first = run(*command).stdout
    assert re.search(r"hpcp-qmax +1\.000", first)
    work_done.clear()
    assert (run(*command).stdout, work_done) == (first, {})
    shutil.copy(works / "w1" / "a.wav", works / "w0" / "b.wav")
    assert not re.search(r"hpcp-qmax +1\.000", run(*command).stdout)
    assert len(work_done) == 2 and work_done["b.wav", "w0"] == 1


def test_the_cache_keeps_every_methods_descriptors(works, tmp_path, work_done):
    for method in ("hpcp-qmax", "mld-qmax", "hpcp-qmax"):
        work_done.clear()
        samesong.evaluate(works, method, cache=tmp_path / "cache")
    assert work_done == {}


def test_an_edited_descriptor_is_never_taken_from_the_cache(works, tmp_path):
    method, maps = paper.single("own", View((("edited", 1.0),)), "qmax"), []
    for gain in (0, 1):
        descriptors.register("edited", lambda spectrum, gain=gain: gain * spectrum.whitened)
        maps.append(samesong.evaluate(works, method, cache=tmp_path / "cache").methods["own"].map)
    assert maps == [pytest.approx(1 / 7), 1]


def test_missing_and_unreadable_files_are_counted(works):
    (works / "w0" / "bad.mp3").write_text("not audio")
    rows = ["w0,a", "w0,b", "w0,bad", "w1,a", "w1,gone"]
    (works / "set.csv").write_text("\n".join(["work_id,track_id", *rows]))
    result = run("evaluate", works / "set.csv", "--method", "tlsfp")
    assert result.exit_code == 3
    assert re.match("3 tracks of 2 works .*; 1 listed but missing; 1 skipped", result.stdout)
    assert (
        "bad.mp3" in result.stderr
        and f"w1/gone: listed but missing ({works / 'set.csv'}, line 6)" in result.stderr
    )


def test_ones_own_matrix_fuses_with_ours(works, tmp_path):
    assert run("evaluate", works, "--tracks").stdout.split()[1] == str(works / "w0" / "b.wav")
    np.save(tmp_path / "flat.npy", np.ones((8, 8)))
    options = ("--distances", tmp_path / "flat.npy", "--fuse", "hpcp-qmax+flat", "--json")
    found = json.loads(run("evaluate", works, *options).stdout)["methods"]
    maps = {name: accuracy["map"] for name, accuracy in found.items()}
    assert maps == {"hpcp-qmax": 1, "flat": pytest.approx(1 / 7), "hpcp-qmax+flat": 1}


def test_ones_own_method_fuses_by_its_name(works):
    own = paper.single("own", paper.MLD, "dmax")
    found = samesong.evaluate(works, own, distances={"flat": np.ones((8, 8))}, fuse="own+flat")
    assert list(found.methods) == ["own", "flat", "own+flat"]
    assert found.methods["own+flat"].map == 1


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--method", "best"], 2, "choose from"),
        (["--protocol", "80-vs-80"], 1, "needs Covers80's list1.list"),
        (["--fuse", "default+mien"], 1, "cannot fuse default+mien: no method 'mien'"),
        (["--distances", "absent.npy"], 1, "absent.npy: No such file"),
    ],
)
def test_wrong_options_are_refused_before_any_work(works, work_done, options, status, message):
    result = run("evaluate", works, *options)
    assert (result.exit_code, work_done) == (status, {})
    assert message in result.stderr


def test_a_dataset_with_no_covers_is_refused(works):
    result = run("evaluate", works / "w0")
    assert result.exit_code == 1 and "no work has two tracks" in result.stderr


def test_the_report_stands_alone_and_keeps_names_as_text(works, tmp_path):
    pytest.importorskip("matplotlib")
    (works / "w0").rename(works / "<script>x")
    page = tmp_path / "report.html"
    samesong.evaluate(works, "tlsfp", scores={"$\\bad$ <b>": np.eye(8)}, report=page)
    html = page.read_text("utf-8")
    assert "&lt;script&gt;x" in html and "<script" not in html and "<b>" not in html
    assert re.findall(r'(?:src|href)="(\w+):', html) == ["data"] * 5
    assert "kappa=" in html and "Worst queries" in html


def test_mirex_writes_the_exact_format(works, tmp_path):
    (works / "w0" / "bad.mp3").write_text("not audio")
    paths = ["w0/a.wav", "w0/bad.mp3", str(works / "w1/a.wav"), "w0/b.wav", "w1/b.wav"]
    (works / "collection.txt").write_text("\ufeff" + "\r\n".join(paths) + "\r\n\r\n", "utf-8")
    (works / "queries.txt").write_text("w1\\a.wav\nw0/bad.mp3\nw0/a.wav\n")
    lists, output = (works / "collection.txt", works / "queries.txt"), tmp_path / "output.txt"
    assert run("mirex", *lists, tmp_path / "work", output).exit_code == 3
    name, *lines = output.read_text().splitlines()
    assert name.startswith("samesong")
    assert lines[:5] == [f"{number}\t{path}" for number, path in enumerate(paths, start=1)]
    assert lines[5] == "Q/R\t1\t2\t3\t4\t5"
    assert [line.split("\t")[0] for line in lines[6:]] == ["3", "2", "1"]
    distances = np.array([line.split("\t")[1:] for line in lines[6:]], float)
    assert np.isfinite(distances).all() and (distances >= 0).all()
    assert np.argwhere(distances == 0).tolist() == [[0, 2], [1, 1], [2, 0]]
    assert distances[[0, 2]].argsort()[:, [1, -1]].tolist() == [[4, 1], [3, 1]]
    scored = samesong.evaluate(lists[0], distances={"output": output}).methods["output"]
    assert [query.ranks[0] for query in scored.queries] == [1, 3, 1]


def test_mirex_refuses_a_query_outside_the_collection(works, tmp_path):
    (works / "collection.txt").write_text("w0/a.wav\nw0/b.wav\n")
    (works / "queries.txt").write_text("w0/a.wav\nw1/a.wav\n")
    lists = (works / "collection.txt", works / "queries.txt")
    result = run("mirex", *lists, tmp_path / "work", tmp_path / "output.txt")
    assert result.exit_code == 1
    assert "queries.txt, line 2: w1/a.wav is not in the collection" in result.stderr


def test_tlsfp_on_real_covers(shared_data):
    assert samesong.evaluate(shared_data / "covers80", "tlsfp").methods["tlsfp"].map >= 0.83
