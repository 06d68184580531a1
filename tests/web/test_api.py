import io
import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import pytest
from click.testing import CliRunner

from samesong import progress, tunes
from samesong.cli import main

pytest.importorskip("fastapi")

from samesong.web import schemas, workspace


def stems(tracks):
    return [Path(track["path"]).stem for track in tracks]


def described(response, schema):
    """The document, which must have the shape that the OpenAPI description gives it."""
    schema.model_validate_json(response.raise_for_status().content, strict=True, extra="forbid")
    return response.json()


def test_search_gives_the_commands_document(client, cover):
    (match,) = described(client.send_file("/api/search", cover), schemas.Matches)["matches"]
    printed = CliRunner().invoke(main, ["search", str(cover), "--json"]).stdout
    assert json.loads(printed) == {"matches": [match]}
    assert (stems([match]), match["verdict"], match["semitones"]) == (["sleeves"], "version", 2)
    ranked = client.send_file("/api/search", cover, all=True, top=3).json()["matches"]
    assert [match["verdict"] for match in ranked] == ["version", "unrelated", "unrelated"]


def test_searches_at_once_get_their_own_answers(client, songs):
    files = sorted(songs.iterdir()) * 2
    with ThreadPoolExecutor(len(files)) as pool:
        answers = pool.map(lambda file: client.send_file("/api/search", file).json(), files)
    assert [answer["matches"][0]["path"] for answer in answers] == list(map(str, files))


def test_a_song_of_a_setlist_is_compared_in_the_recordings_own_time(client, medley):
    setlist = described(client.send_file("/api/locate", medley), schemas.Setlist)["segments"]
    assert stems(setlist) == ["sleeves", "syne"]
    upload = described(client.send_file("/api/uploads", medley), schemas.Upload)
    asked = {"query": upload["id"], "reference": setlist[1]["id"], "start": 85, "end": 135}
    pair = described(client.get("/api/comparison", params=asked), schemas.Comparison)
    assert pair["match"]["spans"][0]["query"] == pytest.approx([90, 135], abs=3)
    assert np.median(np.diff(pair["paths"][0])) == pytest.approx(-90, abs=0.2)
    assert pair["plot"]["query"] == pytest.approx([85, 135], abs=3)


def test_paths_pair_the_same_moments(client, cover, songs):
    upload = client.send_file("/api/uploads", cover).json()
    asked = {"query": upload["id"], "reference": str(songs / "sleeves.wav")}
    query, reference = np.transpose(client.get("/api/comparison", params=asked).json()["paths"][0])
    assert np.ptp(query) > 30
    assert np.percentile(abs(reference - 1.2 * query), 90) < 0.2


def test_an_upload_that_the_library_has_is_its_track(client, songs):
    track = client.send_file("/api/uploads", songs / "syne.wav").json()
    assert track["path"] == str(songs / "syne.wav")


def test_a_damaged_upload_is_searched_with_a_warning(client, cover):
    cut_off = {"file": ("a.wma", cover.read_bytes()[: cover.stat().st_size * 2 // 3])}
    upload = described(client.post("/api/uploads", files=cut_off), schemas.Upload)
    assert "damaged" in upload["warning"]
    found = schemas.Findings.model_validate(client.finish("search", track=upload["id"])["result"])
    assert Path(found.matches[0].track.path).stem == "sleeves"


def test_only_the_latest_uploads_keep_their_ids(client, cover, monkeypatch):
    monkeypatch.setattr(workspace, "KEPT_UPLOADS", 1)
    ids = [client.send_file("/api/uploads", cover).json()["id"] for _ in range(2)]
    assert [client.get("/api/track", params={"id": id}).status_code for id in ids] == [404, 200]


def test_tracks_are_filtered_and_paged(client, stocked, songs):
    def listed(**asked):
        page = described(client.get("/api/tracks", params=asked), schemas.Tracks)
        return stems(page["tracks"]), page["total"]

    assert listed(offset=1, limit=2) == (["joy-b", "sleeves"], 4)
    assert listed(words="WAV joy-", offset=1) == (["joy-b"], 2)
    assert listed(words="%") == ([], 0)
    stocked.remove(songs / "joy-a.wav")
    assert listed(words="joy-") == (["joy-b"], 1)


def test_adding_and_grouping(start, connect, songs, tmp_path):
    client = connect(start())
    assert described(client.get("/api/library"), schemas.Status)["tracks"] == 0
    folder = shutil.copytree(songs, tmp_path / "music")
    (folder / "notes.mp3").write_text("no sound")
    job = client.finish("add", path=str(folder))
    schemas.Job.model_validate(job)
    assert (job["result"]["added"], stems(job["result"]["skipped"])) == (4, ["notes"])
    assert client.get("/api/groups").json()["stale"]
    assert described(client.get("/api/pending"), schemas.Pending) == {"pairs": 6}
    assert client.finish("group")["result"] == {"groups": 1}
    found = described(client.get("/api/groups", params={"words": "JOY-B"}), schemas.Groups)
    assert [stems(group["tracks"]) for group in found["groups"]] == [["joy-a", "joy-b"]]
    assert not found["stale"]
    assert client.get("/api/groups", params={"words": "syne"}).json()["total"] == 0


def test_a_job_reports_progress_and_can_be_cancelled(client, stocked, monkeypatch):
    begun, go_on = threading.Event(), threading.Event()

    def groups():
        with progress.task("Comparing", 5) as advance:
            advance(2)
            begun.set()
            go_on.wait(60)
            advance(3)

    monkeypatch.setattr(stocked, "groups", groups)
    name = client.post("/api/jobs/group").json()["id"]
    assert begun.wait(60)
    (job,) = described(client.get("/api/jobs"), schemas.Jobs)["jobs"]
    assert (job["label"], job["done"], job["total"]) == ("Comparing", 2, 5)
    client.delete(f"/api/jobs/{name}")
    go_on.set()
    assert "no such file" in client.finish("add", path=str(stocked.folder / "absent"))["error"]
    assert client.get(f"/api/jobs/{name}").json()["state"] == "cancelled"


def test_decisions_bind_groups_everywhere(client, stocked, songs):
    pair = [str(songs / "joy-a.wav"), str(songs / "joy-b.wav")]
    client.put("/api/decisions", json={"tracks": pair, "decision": "rejected"})
    assert not stocked.groups()
    (listed,) = described(client.get("/api/decisions"), schemas.Decisions)["decisions"]
    assert listed["decision"] == "rejected"
    for asked, total in (({"words": "syne"}, 0), ({"words": "joy-b", "offset": 1}, 1)):
        assert client.get("/api/decisions", params=asked).json() == {
            "decisions": [],
            "total": total,
        }
    client.put("/api/decisions", json={"tracks": pair, "decision": None})
    assert len(stocked.groups()) == 1


def test_a_decision_on_an_upload_holds_when_it_is_sent_again_or_added(
    client, stocked, songs, cover
):
    pair = [client.send_file("/api/uploads", cover).json()["id"], str(songs / "sleeves.wav")]
    client.put("/api/decisions", json={"tracks": pair, "decision": "rejected"})
    assert client.send_file("/api/search", cover).json() == {"matches": []}
    stocked.add(cover)
    assert [len(group.tracks) for group in stocked.groups()] == [2]
    assert stocked.decision(cover, pair[1]) is False


def test_any_format_plays_and_can_be_sought(client, stocked, cover, monkeypatch):
    monkeypatch.setattr(workspace, "KEPT_COPIES", 1)
    stocked.add(cover)
    served = client.get("/api/audio", params={"id": str(cover)}).content
    with av.open(io.BytesIO(served)) as file:
        assert file.format.name == "flac"
        assert file.duration / av.time_base == pytest.approx(36, abs=0.2)
    assert client.send_file("/api/audio", cover).content == served
    client.get("/api/audio", params={"id": stocked.tracks("syne")[0].id}).raise_for_status()
    part = client.get("/api/audio", params={"id": str(cover)}, headers={"Range": "bytes=99-199"})
    assert (part.status_code, part.content) == (206, served[99:200])


def test_a_name_that_is_not_utf8(client, stocked, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.wav")
    stocked.add(tunes.write_wav(path, *tunes.perform("korobeiniki", seconds=5)))
    (track,) = client.get("/api/tracks", params={"words": f"{tmp_path}/caf"}).json()["tracks"]
    assert track["path"] == str(path)
    assert client.get("/api/audio", params={"id": track["id"]}).status_code == 200


def test_json_may_name_a_path_that_is_not_utf8(client, songs, tmp_path):
    path = tunes.write_wav(tmp_path / os.fsdecode(b"caf\xe9.wav"), *tunes.perform("korobeiniki"))
    job = send_json(client, "POST", "/api/jobs/add", {"path": str(path)}).json()
    while job["state"] == "running":
        job = client.get(f"/api/jobs/{job['id']}").json()
    assert job["result"]["added"] == 1
    ruling = {"tracks": [str(path), str(songs / "syne.wav")], "decision": "rejected"}
    assert send_json(client, "PUT", "/api/decisions", ruling).json() == ruling


def send_json(client, method, route, body):
    """With surrogates escaped, which httpx would refuse to encode."""
    headers = {"Content-Type": "application/json"}
    return client.request(method, route, content=json.dumps(body), headers=headers)


def test_what_would_be_mangled_or_ignored_is_refused(client, songs):
    syne, sound = str(songs / "syne.wav"), ("a.wav", (songs / "syne.wav").read_bytes())
    for method, route, body, cause in [
        ("POST", "jobs/add", {"path": "/music/\ud800"}, "\\ud800"),
        ("POST", "jobs/add", {"path": "/music/a\0b"}, "NUL"),
        ("POST", "jobs/locate", {"track": "\udc00"}, "\\udc00"),
        ("PUT", "decisions", {"tracks": [syne, "\ud83d"], "decision": None}, "\\ud83d"),
        ("PUT", "decisions", {"tracks": [syne, syne], "decision": "\ud83d"}, "decision"),
        ("POST", "jobs/search", {"track": syne, "tpo": 3}, "tpo"),
        ("POST", "jobs/search", {"track": syne, "\ud800": 3}, "body"),
        ("POST", "jobs/group", {"path": "/music"}, "path"),
    ]:
        response = send_json(client, method, f"/api/{route}", body)
        assert (response.status_code, cause in response.json()["detail"]) == (422, True), body
    for response, cause in [
        (client.get("/api/tracks?words=a%00"), "NUL"),
        (client.get("/api/track?id=%ED%A0%80"), "UTF-8"),
        (client.get("/api/tracks?limit=1&limit=2"), "twice"),
        (client.post("/api/search", files=[("file", sound), ("file", sound)]), "one field"),
        (client.post("/api/search", files={"file": sound}, data={"top": "1"}), "top"),
    ]:
        assert (response.status_code, cause in response.json()["detail"]) == (422, True), cause


def test_bad_requests_are_told_why(client, songs):
    syne = str(songs / "syne.wav")
    pair = {"query": syne, "reference": syne}
    for response, status, cause in [
        (client.post("/api/search", files={"file": ("a.mp3", b"text")}), 422, "a.mp3: not audio"),
        (
            client.post("/api/audio", files={"file": ("b.mp3", b"")}),
            422,
            "b.mp3: the file is empty",
        ),
        (client.post("/api/search"), 422, "file: Field required"),
        (client.get("/api/tracks", params={"limit": 0}), 422, "limit"),
        (client.get("/api/comparison", params=pair | {"start": 999}), 422, "at least 3 seconds"),
        (client.get("/api/track", params={"id": "a\0b"}), 422, "NUL"),
        (client.get("/api/jobs/none"), 404, "no such job"),
        (client.post("/api/jobs/add", json={"path": "Music"}), 422, "give the full path"),
        (
            client.put("/api/decisions", json={"tracks": [syne, syne], "decision": "rejected"}),
            422,
            "one recording",
        ),
    ]:
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), cause


def test_every_route_is_described_and_in_the_manual(client):
    manual = (Path(__file__).parents[2] / "docs" / "web.md").read_text()
    paths = client.get("/api/openapi.json").json()["paths"]
    assert "multipart/form-data" in paths["/api/search"]["post"]["requestBody"]["content"]
    for path, methods in paths.items():
        for method, operation in methods.items():
            assert operation["description"]
            assert f"`{method.upper()} {path}`" in manual
